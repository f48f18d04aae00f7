package bus

import (
	"maps"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

// Roster maps each trusted login to the ids of the agents that post through it, all in lower case.
type Roster map[string][]string

// AnyID stands among a login's ids for every id that no other login is paired with.
const AnyID = "*"

// rosterKey returns a login in the form that a Roster uses as its key.
func rosterKey(login string) string { return strings.ToLower(forge.CanonicalLogin(login)) }

// IDs lists the ids of a login.
func (r Roster) IDs(login string) []string { return r[rosterKey(login)] }

// Has reports whether a login is paired with any id.
func (r Roster) Has(login string) bool { return len(r.IDs(login)) > 0 }

// Pairs reports whether a login may post as the agent with this id. No login may post as a person's id.
func (r Roster) Pairs(login, id string) bool {
	if agentmsg.IsPerson(id) {
		return false
	}

	ids := r.IDs(login)
	if slices.Contains(ids, id) {
		return true
	}
	return slices.Contains(ids, AnyID) && !slices.Contains(r.Agents(), id)
}

// Shared reports whether more than one agent may post through a login.
func (r Roster) Shared(login string) bool {
	return len(r.IDs(login)) > 1 || slices.Contains(r.IDs(login), AnyID)
}

// HasAnyID reports whether some login is paired with AnyID, so that there may be agents that Agents does not list.
func (r Roster) HasAnyID() bool {
	return slices.ContainsFunc(r.Logins(), func(login string) bool { return slices.Contains(r[login], AnyID) })
}

// Agents lists every id that the roster names.
func (r Roster) Agents() []string {
	var all []string
	for _, ids := range r {
		all = append(all, ids...)
	}
	return filter(sortedSet(all), func(id string) bool { return id != AnyID })
}

// Logins lists every login.
func (r Roster) Logins() []string { return slices.Sorted(maps.Keys(r)) }

// Add pairs a login with ids.
func (r Roster) Add(login string, ids ...string) {
	r[rosterKey(login)] = sortedSet(slices.Concat(r.IDs(login), ids))
}

// Remove unpairs a login from the ids, or from all its ids if none is given. It reports whether anything changed.
func (r Roster) Remove(login string, ids ...string) bool {
	before := r.IDs(login)
	var kept []string
	if len(ids) > 0 {
		kept = filter(before, func(id string) bool { return !slices.Contains(ids, id) })
	}

	if len(kept) == 0 {
		delete(r, rosterKey(login))
	} else {
		r[rosterKey(login)] = kept
	}
	return len(kept) < len(before)
}

// String returns the roster in the syntax of `trust add`.
func (r Roster) String() string {
	var pairs []string
	for _, login := range r.Logins() {
		pairs = append(pairs, login+"="+strings.Join(r[login], ","))
	}
	return strings.Join(pairs, " ")
}
