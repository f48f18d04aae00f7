package messaging

import (
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/settings"
)

// A derived agent is one that is named after its worktree, with no init. A repository may have a dozen of
// them, so each gets only the messages that are addressed to it. Otherwise one comment would wake them all.

// lookBackBeforeFirstPost is how long before its first message a derived agent's look-back begins.
const lookBackBeforeFirstPost = 5 * time.Minute

// lookBackStart returns the start of the look-back: the time from which the agent reads the feeds when it has
// no cursor.
func lookBackStart(a *agent.Agent, forgeNow time.Time) time.Time {
	floor := forgeNow.Add(-a.Profile.Since)
	firstPosted := a.View().Agent.FirstPosted
	if !a.Identity.Derived() || firstPosted.IsZero() {
		return floor
	}
	return times.Later(floor, times.Earlier(firstPosted, forgeNow).Add(-lookBackBeforeFirstPost))
}

// ignores reports whether the agent is a derived one and the message is another's broadcast. A broadcast that
// the agent has asked for, as with claim, is not ignored from then on.
func (m *Messenger) ignores(message bus.Message) bool {
	broadcast := message.To == agentmsg.Any && message.From != m.agent.ID && message.Type != agentmsg.Response
	return broadcast && m.agent.Identity.Derived() && !m.view().Messages.At(message.Key()).Routed
}

// markIgnoredAsContext marks the broadcasts that the agent ignores as context, so that they do not become events.
func (r *itemRead) markIgnoredAsContext() {
	for i, parsed := range r.comments {
		if parsed.Verdict == bus.Trusted && r.owner.ignores(parsed.Note(time.Time{})) {
			r.comments[i].Fresh = false
		}
	}
}

// withoutRejectedHeaders drops the notices of untrusted and malformed headers for a derived agent that is not
// on the roster.
func (m *Messenger) withoutRejectedHeaders(notices []bus.Notice) []bus.Notice {
	if !m.agent.Identity.Derived() || m.self.Roster.Pairs(m.self.Login, m.agent.ID) {
		return notices
	}
	return slices.DeleteFunc(notices, func(n bus.Notice) bool {
		return n.Event.Type == event.Untrusted || n.Event.Type == event.Malformed
	})
}

// derivedPeers lists the repository's other agents on this machine that are derived.
func derivedPeers(a *agent.Agent) (ids []string) {
	peers := a.Peers(func(peer settings.Agent, _ settings.Profile) bool {
		return peer.Repository.Dir == a.Identity.Repository.Dir && peer.Derived()
	})
	for _, peer := range peers {
		ids = append(ids, peer.ID)
	}
	return ids
}
