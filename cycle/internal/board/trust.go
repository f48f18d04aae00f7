package board

import (
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/overview"
)

// trust decides whose comments and reactions count on one repository's board.
type trust struct{ overview.Observer }

func newTrust(source Source, threads []forge.OpenThread) trust {
	var comments []forge.Comment
	for _, thread := range threads {
		comments = append(comments, thread.Comments...)
	}
	self := bus.Self{Repo: source.Repo, Roster: source.Roster, People: source.People}
	return trust{overview.NewObserver(self, source.Local, comments)}
}

// mayAskUnknownAgent reports whether a person's comment starts with a name that may belong to an agent that
// this machine does not know. That is possible only if the roster does not list every agent.
func (t trust) mayAskUnknownAgent(parsed bus.ParsedComment) bool {
	if !t.Roster.HasAnyID() || !parsed.ByPerson || parsed.Verdict != bus.Prose {
		return false
	}
	mayBeAgent := func(name string) bool { return !t.People.Has(name) }
	return len(agentmsg.ReadOpening(parsed.Comment.Body, mayBeAgent).Agents) > 0
}

// pickedUp reports whether one of the logins that have put a 👀 on a request may be its recipient's.
func (t trust) pickedUp(request bus.Message, logins []string) bool {
	if t.ByAccess {
		return len(logins) > 0 // nothing says which login the recipient uses
	}
	return len(t.PickupByMarks(request, logins).By) > 0
}
