package people

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/settings"
)

// WithPeers returns self with what the machine's other agents know of whom a person's comment is for,
// and the thread does not show. It opens no log unless the sightings show an agent writing to a person.
func WithPeers(a *agent.Agent, self bus.Self, sightings []bus.ParsedComment) bus.Self {
	var askers []string
	shown := map[string]bool{}
	for _, seen := range sightings {
		shown[seen.Comment.Key()] = true
		if agentmsg.IsPerson(seen.Message.To) {
			askers = append(askers, seen.Message.From)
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
