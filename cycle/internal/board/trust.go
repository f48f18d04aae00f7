package board

import (
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/overview"
)

// trust decides whose comments and marks count on one repository's board.
type trust struct{ overview.Onlooker }

func newTrust(source Source, threads []forge.OpenThread) trust {
	var comments []forge.Comment
	for _, thread := range threads {
		comments = append(comments, thread.Comments...)
	}
	self := bus.Self{Repo: source.Repo, Roster: source.Roster, People: source.People}
	return trust{overview.NewOnlooker(self, source.Local, comments)}
}

// mayAskUnknownAgent reports whether a person's comment would be a request if the name that it starts
// with were an agent's. That is open only where the roster does not list every agent.
func (t trust) mayAskUnknownAgent(seen bus.ParsedComment) bool {
	if !t.Roster.HasAnyID() || !seen.ByPerson || seen.Verdict != bus.Prose {
		return false
	}
	mayBeAgent := func(name string) bool { return !t.People.Has(name) }
	return len(agentmsg.ReadOpening(seen.Comment.Body, mayBeAgent).Agents) > 0
}

// pickedUp reports whether one of the logins that have put a 👀 on a request may be its recipient's.
func (t trust) pickedUp(request bus.Message, logins []string) bool {
	if t.ByAccess {
		return len(logins) > 0 // nothing says which login the recipient uses
	}
	return len(t.PickupByMarks(request, logins).By) > 0
}
