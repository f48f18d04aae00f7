package overview

import (
	"maps"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// Onlooker decides whose comments count in one repository, so that a board and a transcript agree.
type Onlooker struct {
	bus.Self
	// ByAccess is set where there is no roster, and write access stands in for it.
	ByAccess bool
	optedIn  bus.People
	local    Local
}

// NewOnlooker starts from the roster and people of self, which needs no ID, and adds what the comments show.
// If there is no roster, the comments must have Outsider set.
func NewOnlooker(self bus.Self, local Local, comments []forge.Comment) Onlooker {
	o := Onlooker{Self: self, ByAccess: len(self.Roster) == 0, optedIn: self.People, local: local}
	o.Roster = bus.Roster{}
	for login, ids := range self.Roster {
		o.Roster.Add(login, ids...)
	}

	if o.ByAccess {
		o.admitWriters(comments)
	}
	o.learnNames(comments)
	return o
}

// Screen is bus.Self.Screen, but gives no roster as its reason where there is none.
func (o Onlooker) Screen(c forge.Comment) bus.ParsedComment {
	seen := o.Self.Screen(c)
	if o.ByAccess && c.Outsider && seen.Verdict == bus.Untrusted {
		seen.Reason = "the login has no write access"
	}
	return seen
}

// Survey reads the sightings of a whole thread, with what this machine knows beyond them.
func (o Onlooker) Survey(sightings []bus.ParsedComment) bus.Survey {
	return o.local.survey(o.Self, sightings)
}

// admitWriters lets everyone with write access speak as any agent, and as a person.
func (o *Onlooker) admitWriters(comments []forge.Comment) {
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

// learnNames adds the agents and people that trusted messages name anywhere in the repository. A person
// may address an agent that has not spoken on that item, and may have been opted in on another machine.
func (o *Onlooker) learnNames(comments []forge.Comment) {
	ids := slices.Collect(maps.Keys(o.local.agents))
	for _, c := range comments {
		if seen := o.Screen(c); seen.Verdict == bus.Trusted {
			ids = append(ids, seen.Message.From, seen.Message.To)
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
	// These logins may speak as those ids already, so naming them trusts nobody further.
	for _, login := range o.Roster.Logins() {
		if slices.Contains(o.Roster.IDs(login), bus.AnyID) {
			o.Roster.Add(login, unlisted...)
		}
	}
}

// Unverified reports whether a sender counts although no setting of this machine vouches for it.
func (o Onlooker) Unverified(sender string) bool {
	if agentmsg.IsPerson(sender) {
		return !o.optedIn.Has(agentmsg.PersonLogin(sender))
	}
	return o.ByAccess
}
