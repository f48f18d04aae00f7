package people

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/settings"
)

// WithPeers returns self with what the machine's other agents know about whom a person's comment is for:
// which agents are listening, and which of their questions are already answered. It opens their logs only if
// one of the comments is from an agent to a person.
func WithPeers(a *agent.Agent, self bus.Self, parsedComments []bus.ParsedComment) bus.Self {
	var askers []string
	shown := map[string]bool{}
	for _, parsed := range parsedComments {
		shown[parsed.Comment.Key()] = true
		if agentmsg.IsPerson(parsed.Message.To) {
			askers = append(askers, parsed.Message.From)
		}
	}

	if len(askers) == 0 {
		return self
	}

	peers := a.Peers(func(peer settings.Agent, _ settings.Profile) bool {
		return peer.Repository.Dir == a.Identity.Repository.Dir && (peer.Derived() || slices.Contains(askers, peer.ID))
	})
	for _, peer := range peers {
		if peer.ReadsMessages() && !peer.View().Agent.Archived {
			self.Peers = append(self.Peers, peer.ID)
		}
		for m := range peer.View().Messages.Values() {
			switch {
			case m.AnsweredLocally:
				self.Answered = append(self.Answered, m.Key())
			case agentmsg.IsPerson(m.From) && m.Type == agentmsg.Response && !shown[m.Key()]:
				self.Answered = append(self.Answered, m.Re)
			}
		}
	}
	return self
}
