package overview

import (
	"maps"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// Observer decides whose comments count in a repository, for a reader who is not one of its agents. The board
// and the transcript share it, so that they agree.
type Observer struct {
	bus.Self
	// ByAccess is set if there is no roster, so that write access decides who is trusted.
	ByAccess bool
	optedIn  bus.People
	local    Local
}

// NewObserver returns an observer with the roster and people of self, which needs no ID, plus the names that
// the comments show. If there is no roster, the comments must have Outsider set.
func NewObserver(self bus.Self, local Local, comments []forge.Comment) Observer {
	o := Observer{Self: self, ByAccess: len(self.Roster) == 0, optedIn: self.People, local: local}
	o.Roster = bus.Roster{}
	for login, ids := range self.Roster {
		o.Roster.Add(login, ids...)
	}

	if o.ByAccess {
		o.trustWriters(comments)
	}
	o.learnNames(comments)
	return o
}

// Screen is like bus.Self.Screen, but if there is no roster it gives the lack of write access as the reason
// for distrust.
func (o Observer) Screen(c forge.Comment) bus.ParsedComment {
	parsed := o.Self.Screen(c)
	if o.ByAccess && c.Outsider && parsed.Verdict == bus.Untrusted {
		parsed.Reason = "the login has no write access"
	}
	return parsed
}

// Survey finds the requests in a whole thread, using what this machine knows as well.
func (o Observer) Survey(parsedComments []bus.ParsedComment) bus.Survey {
	return o.local.survey(o.Self, parsedComments)
}

// trustWriters trusts every author with write access to post as any agent, and as a person.
func (o *Observer) trustWriters(comments []forge.Comment) {
	for _, c := range comments {
		if c.Outsider {
			continue
		}
		o.Roster.Add(c.Author, bus.AnyID)
		if !c.Bot {
			o.People = o.People.With(c.Author)
		}
	}
}

// learnNames adds the agents and people that trusted messages name anywhere in the repository. That is needed
// because a person may address an agent that has not posted on that item, and may have been opted in on
// another machine.
func (o *Observer) learnNames(comments []forge.Comment) {
	ids := slices.Collect(maps.Keys(o.local.agents))
	for _, c := range comments {
		if parsed := o.Screen(c); parsed.Verdict == bus.Trusted {
			ids = append(ids, parsed.Message.From, parsed.Message.To)
		}
	}

	listed := o.Roster.Agents()
	var unlisted []string
	for _, id := range ids {
		switch {
		case agentmsg.IsPerson(id):
			o.People = o.People.With(agentmsg.PersonLogin(id))
		case id != agentmsg.Any && !slices.Contains(listed, id):
			unlisted = append(unlisted, id)
		}
	}

	// These logins may already post as any id, so listing the ids extends no trust.
	for _, login := range o.Roster.Logins() {
		if slices.Contains(o.Roster.IDs(login), bus.AnyID) {
			o.Roster.Add(login, unlisted...)
		}
	}
}

// Unverified reports whether a sender counts although this machine's settings do not list it as trusted.
func (o Observer) Unverified(sender string) bool {
	if agentmsg.IsPerson(sender) {
		return !o.optedIn.Has(agentmsg.PersonLogin(sender))
	}
	return o.ByAccess
}
