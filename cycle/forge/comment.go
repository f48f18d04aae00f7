package forge

import (
	"cmp"
	"regexp"
	"time"
)

// Kind says where on an item a comment was made.
type Kind string

// The kinds of comment.
const (
	Conversation Kind = "conversation" // in the item's main conversation
	Inline       Kind = "inline"       // on a line of the diff
	ReviewBody   Kind = "review"       // the text of a review
	Description  Kind = "description"  // the item's own description
)

// Ref is enough to find a comment again, react to it and answer in its thread.
type Ref struct {
	Number int    `json:"number"`
	Kind   Kind   `json:"kind"`
	ID     int64  `json:"id"`
	URL    string `json:"url"`
	// Place is the adapter's own record of where a reply to the comment goes. The
	// comments of one review thread have the same.
	Place string `json:"place,omitempty"`
}

// Key returns a short text that identifies the comment within its repository. See CommentKey.
func (r Ref) Key() string { return CommentKey(r.URL) }

// Comment is a comment of any kind.
type Comment struct {
	Ref
	NodeID string // the adapter's own second id, if it needs one
	Author string // an App's login ends in [bot]; a deleted account is "ghost"
	Bot    bool
	// Outsider is set when the forge says that the author cannot write here.
	Outsider bool
	Body     string
	// Eyes is the number of 👀 reactions, where listings count them.
	Eyes      int
	Edited    bool // the listing itself shows that the text was changed
	Minimized bool // someone has hidden it; only a Discussion need say so
	CreatedAt time.Time
	// UpdatedAt is the last edit or, if later, the submission of its review.
	UpdatedAt time.Time
	// On is the line of an inline comment. Only a forge with a Bus need say so, and not in OpenThreads.
	On CodeLine `json:",omitzero"`
}

// Published returns when others could first read the comment. One that is part of a
// review may have been a draft until its UpdatedAt.
func (c Comment) Published() time.Time {
	if c.Kind != Conversation && c.Kind != Description && !c.Edited {
		return c.UpdatedAt
	}
	return c.CreatedAt
}

// Authorship says who has edited a comment's text.
type Authorship struct {
	Body    string // the text that Editors applies to, which may be newer than the listing's
	Edited  bool
	Editors []string // everyone who ever edited it, where the forge says
	Draft   bool     // part of a review that is not submitted
}

// Draft is a comment to post.
type Draft struct {
	Number int
	Body   string
	// ReplyTo asks for the thread of that comment. Where the forge cannot do
	// that, the comment goes to the conversation.
	ReplyTo *Ref
}

// commentKeys gives each form of comment URL the letter that its keys start with. The ids
// of different kinds of comment can coincide.
var commentKeys = []struct {
	pattern *regexp.Regexp
	prefix  string
}{
	{prefix: "c", pattern: regexp.MustCompile(`(?:#issuecomment-|/issues/comments/)(\d+)`)},
	{prefix: "r", pattern: regexp.MustCompile(`(?:#discussion_r|#r|/pulls/comments/)(\d+)`)},
	{prefix: "v", pattern: regexp.MustCompile(`#pullrequestreview-(\d+)`)},
	{prefix: "b", pattern: regexp.MustCompile(`#comment-(\d+)`)},
	{prefix: "d", pattern: regexp.MustCompile(`/(\d+)` + descriptionAnchor + `(?:-\d+)?$`)},
}

// CommentKey reduces any URL of a comment to its key, or to "" if the URL names
// none. The repository is ignored, so the key survives a rename.
func CommentKey(url string) string {
	for _, k := range commentKeys {
		if m := k.pattern.FindStringSubmatch(url); m != nil {
			return k.prefix + m[1]
		}
	}
	return ""
}

// OldestFirst orders comments by the time they were created, and then by id. It is for slices.SortFunc.
func OldestFirst(a, b Comment) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}
