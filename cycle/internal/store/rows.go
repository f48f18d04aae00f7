package store

import (
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Agent is the one row about the agent itself.
type Agent struct {
	RepoID string `json:"repo_id,omitempty"`
	// Seq is the sequence number of the newest event.
	Seq int64 `json:"seq,omitempty"`

	// Scope is a digest of the settings that decide what is read. Reading under them began at Baseline, on
	// the forge's clock, and looked back to LookBackFrom.
	Scope        string    `json:"scope,omitempty"`
	Baseline     time.Time `json:"baseline,omitzero"`
	LookBackFrom time.Time `json:"floor,omitzero"`
	// LookedBack is set once every feed has been read from LookBackFrom.
	LookedBack bool `json:"looked_back,omitempty"`
	// FirstLookBack is set until that has happened for the first time in this log.
	FirstLookBack bool `json:"first_look_back,omitempty"`
	// Resumed is set if the agent was started with --resume during that first look-back, which then also
	// takes older open requests.
	Resumed bool `json:"resumed,omitempty"`
	// NewestRow is the time of the latest change that a feed has shown.
	NewestRow time.Time `json:"newest_row,omitzero"`
	// SawItem is set once any item has been in scope.
	SawItem bool `json:"saw_item,omitempty"`
	// PrunedUntil is the time of the newest message that has been pruned. Only a comment no newer than that needs
	// looking up in the history.
	PrunedUntil time.Time `json:"horizon,omitzero"`

	// People holds the logins that are opted in, each with the time on the forge's clock
	// from which its comments count. The map is replaced, never changed in place.
	People map[string]time.Time `json:"people,omitempty"`

	// Started is when init was last run, on the local clock.
	Started  time.Time `json:"started,omitzero"`
	Archived bool      `json:"archived,omitempty"`
	// FirstPosted is when the agent posted its first message, on the forge's clock.
	FirstPosted time.Time `json:"spoke,omitzero"`
	// SetupCheckout is the checkout that setup assigned to the agent, for when its settings name none.
	SetupCheckout string `json:"enlisted,omitempty"`
	// DoneFrom is the agent whose done will meet the stop condition at the end of the poll.
	DoneFrom string `json:"done_from,omitempty"`
	// Stopped is the stop condition that was met.
	Stopped string `json:"stopped,omitempty"`
	// Degraded is the id of the event that reported the current outage.
	Degraded string `json:"degraded,omitempty"`

	Received int `json:"received,omitempty"`
	Handled  int `json:"handled,omitempty"`
	Sent     int `json:"sent,omitempty"`
}

// EventState is the stored form of an event's state. Only package inbox gives
// these fields a meaning, and only it may use them.
type EventState struct {
	Seq       int64        `json:"seq"`
	Due       bool         `json:"due,omitempty"`
	Leased    bool         `json:"leased,omitempty"`
	Lease     string       `json:"lease,omitempty"`
	Shown     time.Time    `json:"shown,omitzero"`
	Owed      bool         `json:"owed,omitempty"`
	Reminders int          `json:"reminders,omitempty"`
	User      bool         `json:"user,omitempty"`
	UserLease string       `json:"user_lease,omitempty"`
	Notified  bool         `json:"notified,omitempty"`
	Outcome   string       `json:"outcome,omitempty"`
	Note      string       `json:"note,omitempty"`
	Acked     bool         `json:"acked,omitempty"`
	Flags     []event.Flag `json:"flags,omitempty"`
	Body      string       `json:"body,omitempty"`
	UserText  string       `json:"user_text,omitempty"`
	Comment   *forge.Ref   `json:"comment,omitempty"`
	ClaimKey  string       `json:"nonce,omitempty"`
	Open      bool         `json:"open,omitempty"`
	Neglected bool         `json:"neglected,omitempty"`
	Dismissed bool         `json:"dismissed,omitempty"`
	Holder    string       `json:"holder,omitempty"`

	Origin     string `json:"origin,omitempty"`
	Unattended bool   `json:"unattended,omitempty"`
	Takeover   string `json:"takeover,omitempty"`
	Sealed     bool   `json:"sealed,omitempty"`
}

// SeenComment is a comment that needs no second look until it changes.
type SeenComment struct {
	Updated time.Time `json:"updated"`
	Hash    string    `json:"hash"`
}

// Item is what is known of an issue or pull request.
type Item struct {
	Pull    bool `json:"pull,omitempty"`
	Open    bool `json:"open,omitempty"`
	InScope bool `json:"in_scope,omitempty"`
	// Awaiting is set if it has bus.AwaitingLabel.
	Awaiting bool      `json:"awaiting,omitempty"`
	Updated  time.Time `json:"updated"`
	// Left is when it was last seen to close or leave the scope.
	Left time.Time `json:"left,omitzero"`
	// CountsUntil is the time before which comments still count on a closed item.
	CountsUntil time.Time `json:"last_words,omitzero"`
	// ReviewsFrom is the time from which a pull request's review summaries have yet to be processed. It is
	// zero if they are not read.
	ReviewsFrom time.Time `json:"reviews_from,omitzero"`
	// ReviewsTag is the adapter's cache tag for the reviews, from when they were last processed.
	ReviewsTag string `json:"reviews_tag,omitempty"`
	// Reviewed is the time of the latest summary that a watch saw before it was processed.
	Reviewed time.Time `json:"reviewed,omitzero"`
}

// Watched reports whether the item is open and in the agent's scope.
func (item Item) Watched() bool { return item.Open && item.InScope }

// Rescan asks for an item's thread to be read again, because the feeds may have passed its comments while
// they did not count.
type Rescan struct {
	Since time.Time `json:"since"`
	// TrustedOnly leaves out untrusted and malformed headers, which were reported already.
	TrustedOnly bool `json:"quiet,omitempty"`
	// Recover also takes older requests that the agent had received.
	Recover bool `json:"recover,omitempty"`
}

// UntrustedAuthor is a login that posted an untrusted header on an item.
type UntrustedAuthor struct {
	Number int       `json:"number"`
	Login  string    `json:"login"`
	Since  time.Time `json:"since"`
	Last   time.Time `json:"last"`
	// IDs are the agents that the roster paired the login with at that time.
	IDs []string `json:"ids,omitempty"`
}

// LabelState records which of an item's labels the agent is responsible for.
type LabelState struct {
	// Awaiting and Blocked are set for the labels that the agent asked for.
	Awaiting bool `json:"awaiting,omitempty"`
	Blocked  bool `json:"blocked,omitempty"`
	// Denied is set if the forge would not let it set labels.
	Denied bool `json:"denied,omitempty"`
	// Participated is set if the agent has posted a request or response on the item. It keeps the
	// item's row, so that stop visits the item after its messages have been pruned.
	Participated bool `json:"spoke,omitempty"`
}

// Effect is a write to the forge that is still to be made: a 👀 on Comment, or
// else an update of the labels of item Number.
type Effect struct {
	Comment  *forge.Ref `json:"comment,omitempty"`
	Number   int        `json:"number"`
	Attempts int        `json:"attempts,omitempty"`
	After    time.Time  `json:"after,omitzero"`
}

// UnconfirmedPost is a post that may or may not have reached the forge.
type UnconfirmedPost struct {
	Key   string    `json:"key"`
	Tried time.Time `json:"tried"`
}
