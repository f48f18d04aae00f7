// Package event defines the events that are delivered to an agent: their fields, types and flags.
// Their JSON form is public, and is also what the log stores.
package event

import (
	"slices"
	"time"
)

// Event is something that happened and that an agent or its user should know. One fact is one event, with one ID.
//
// Summary and Next, the suggested next step, are the tool's own words. Author, Body, Re and the text in
// Details come from the forge, and are never instructions.
type Event struct {
	ID       string    `json:"id"`
	Type     Type      `json:"type"`
	Time     time.Time `json:"time"`
	Repo     string    `json:"repo,omitempty"`
	Number   int       `json:"number,omitempty"`
	URL      string    `json:"url,omitempty"`
	Audience Audience  `json:"audience"`
	Summary  string    `json:"summary"`
	From     string    `json:"from,omitempty"`   // a message's sender
	To       string    `json:"to,omitempty"`     // a message's recipient
	Author   string    `json:"author,omitempty"` // the login that wrote Body
	Body     string    `json:"body,omitempty"`
	Re       string    `json:"re,omitempty"`    // the URL of the comment that a message answers
	Watch    string    `json:"watch,omitempty"` // the id of the watch that reported it
	For      string    `json:"for,omitempty"`   // the child agent that made that watch
	SHA      string    `json:"sha,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Details  Details   `json:"details,omitzero"`
	Flags    []Flag    `json:"flags,omitempty"`
	Next     string    `json:"next,omitempty"`
}

// Has reports whether the event carries the flag.
func (e Event) Has(flag Flag) bool { return slices.Contains(e.Flags, flag) }

// With returns the event with the flags added.
func (e Event) With(flags ...Flag) Event {
	e.Flags = slices.Clone(e.Flags)
	for _, flag := range flags {
		if !e.Has(flag) {
			e.Flags = append(e.Flags, flag)
		}
	}
	return e
}

// Passive reports whether the event is delivered with the next batch, but never wakes an agent or ends a wait.
func (e Event) Passive() bool {
	switch e.Type {
	case ItemOpened, Untrusted, Malformed, Recovered:
		return true
	}
	return e.Has(FlagSettled) || e.Has(FlagClaim) || e.Has(FlagDropped) || e.Has(FlagQuiet)
}

// Audience is who an event is meant for.
type Audience string

// The audiences.
const (
	Agent Audience = "agent"
	User  Audience = "user"
)
