package agent

import (
	"cmp"
	"slices"
)

// ReadsMessages reports whether the agent reads its repository's comment feeds. A derived agent does not
// until it has posted a message or is on the roster, since nobody knows its id before then.
func (a *Agent) ReadsMessages() bool {
	return !a.Identity.Derived() || !a.View().Agent.FirstPosted.IsZero() || slices.Contains(a.Profile.Roster.Agents(), a.ID)
}

// ReadsHome reports whether the agent's own repository is read for anything besides watches: for messages, or
// for the pull request of its branch.
func (a *Agent) ReadsHome() bool {
	return !a.View().Agent.Archived && (a.ReadsMessages() || a.Profile.Feedback)
}

// Dormant reports whether the agent is a derived one that has nothing to read and has
// never had an event. Nothing is requested or written for it.
func (a *Agent) Dormant() bool {
	v := a.View()
	return !a.ReadsMessages() && !a.Profile.Feedback && v.Watches.Len()+v.Links.Len()+v.Events.Len() == 0
}

// Checkout returns the directory in which the agent works, or none.
func (a *Agent) Checkout() string { return cmp.Or(a.Identity.Checkout(), a.View().Agent.SetupCheckout) }
