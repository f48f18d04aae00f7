package overview

import (
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Transcript is an issue or pull request with its conversation. Its texts come from the forge unchanged, and
// are not limited in length.
type Transcript struct {
	Repo   string `json:"repo"`
	Number int    `json:"number"`
	Title  string `json:"title"`
	// State is open, closed or merged.
	State forge.PullState `json:"state"`
	URL   string          `json:"url"`
	// Unverified is set if there is no roster, so that anyone with write access is trusted.
	Unverified  bool                `json:"unverified,omitempty"`
	Description TranscriptComment   `json:"description"`
	Comments    []TranscriptComment `json:"comments,omitempty"`
	// Omitted counts the older comments that are left out.
	Omitted int `json:"omitted,omitempty"`
	// OpenRequests are those whose sender is still waiting, whether or not their comment is left out.
	OpenRequests        []TranscriptRequest `json:"open_requests,omitempty"`
	OmittedOpenRequests int                 `json:"omitted_open_requests,omitempty"`
	// Pull is nil for an issue, and for a pull request of which only the comments could be read.
	// PullUnavailable then says why.
	Pull            *TranscriptPull `json:"pull,omitempty"`
	PullUnavailable string          `json:"pull_unavailable,omitempty"`
}

// Trust is the level of trust in the sender that a comment names. It is empty for a comment that names none.
type Trust string

// The levels of trust.
const (
	Trusted Trust = "trusted"
	// Unverified means that this machine's settings do not list the sender as trusted.
	Unverified Trust = "unverified"
	// Untrusted and Malformed comments have no text and no sender, and affect no request.
	Untrusted Trust = "untrusted"
	Malformed Trust = "malformed"
)

// TranscriptComment is a comment of any kind, with its routing if it is a message.
type TranscriptComment struct {
	URL    string     `json:"url"`
	Kind   forge.Kind `json:"kind"`
	Time   time.Time  `json:"time"`
	Author string     `json:"author"`
	Trust  Trust      `json:"trust,omitempty"`
	// From is the agent or person that it is from. An agent's plain comment has From, but no To or Type.
	From string `json:"from,omitempty"`
	// To has several ids where a person names several agents.
	To   []string      `json:"to,omitempty"`
	Type agentmsg.Type `json:"type,omitempty"`
	Role agentmsg.Role `json:"role,omitempty"`
	// Re is the URL of the comment on this item that it answers.
	Re string `json:"re,omitempty"`
	// ClaimsToBe is the sender in an untrusted header, and Reason says why a header does not count.
	ClaimsToBe string `json:"claims_to_be,omitempty"`
	Reason     string `json:"reason,omitempty"`
	// Editor is another login that has edited it, if the forge was asked and reports that.
	Editor string       `json:"editor,omitempty"`
	Path   string       `json:"path,omitempty"`
	Line   int          `json:"line,omitempty"`
	Flags  []event.Flag `json:"flags,omitempty"`
	Body   string       `json:"body,omitempty"`
	// Requests holds the state for each recipient, if the comment is a request or handoff.
	Requests []TranscriptRequest `json:"requests,omitempty"`
}

// Has reports whether the comment has a flag.
func (c TranscriptComment) Has(flag event.Flag) bool { return slices.Contains(c.Flags, flag) }

// The flags that a transcript's comments have beside those of events.
const (
	// FlagHidden marks a comment that someone has hidden on the forge. Its text is left out.
	FlagHidden event.Flag = "hidden"
	// FlagRepeat marks the second copy of a request whose post was retried.
	FlagRepeat    event.Flag = "repeat"
	FlagResolved  event.Flag = "resolved"
	FlagAbandoned event.Flag = "abandoned"
)

// TranscriptRequest is the state of a request for one recipient.
type TranscriptRequest struct {
	// From and URL are set only in the list of open requests.
	From  string       `json:"from,omitempty"`
	To    string       `json:"to"`
	State RequestState `json:"state"`
	Open  bool         `json:"open"`
	By    string       `json:"by,omitempty"`
	Until time.Time    `json:"until,omitzero"`
	URL   string       `json:"url,omitempty"`
}

// KeepNewest returns the transcript with at most limit comments, and counts the others as omitted.
func (t Transcript) KeepNewest(limit int) Transcript {
	t.Comments = keepLast(t.Comments, limit, &t.Omitted)
	return t
}

// CutLists returns the transcript with at most limit entries in each list, except the list of comments.
func (t Transcript) CutLists(limit int) Transcript {
	t.OpenRequests = keepLast(t.OpenRequests, limit, &t.OmittedOpenRequests)
	if t.Pull != nil {
		t.Pull = new(t.Pull.cutLists(limit))
	}
	return t
}

// keepLast returns the last rows, and adds the number of the others to omitted.
func keepLast[T any](rows []T, limit int, omitted *int) []T {
	dropped := max(len(rows)-limit, 0)
	*omitted += dropped
	return rows[dropped:]
}

// keepFirst returns the first rows, and adds the number of the others to omitted.
func keepFirst[T any](rows []T, limit int, omitted *int) []T {
	dropped := max(len(rows)-limit, 0)
	*omitted += dropped
	return rows[:len(rows)-dropped]
}
