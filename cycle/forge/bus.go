package forge

import (
	"context"
	"regexp"
	"strings"
	"time"
)

// Threads reads and writes the conversation of one issue or pull request.
type Threads interface {
	Item(ctx context.Context, repo Repo, number int) (Item, error)
	// Thread reads afresh every published conversation and inline comment.
	// Comments deleted or edited during the read never hide another.
	Thread(ctx context.Context, repo Repo, item Item) ([]Comment, error)
	// Post makes one attempt and returns the comment as stored. Unless the error
	// is of class Unavailable, a failure means that nothing was posted.
	Post(ctx context.Context, repo Repo, draft Draft) (Comment, error)
}

// Bus is what a forge needs beyond Threads to carry messages.
type Bus interface {
	Feeds
	// OpenItems lists open issues and pull requests: all of them, or the limit
	// most recently active.
	OpenItems(ctx context.Context, repo Repo, limit int) ([]Item, error)
	// Verify reports who wrote the text of each comment, by key. A comment that
	// the forge no longer shows, or does not show yet, is left out.
	Verify(ctx context.Context, repo Repo, comments []Comment) (map[string]Authorship, error)
	// Marked reports, by key, which comments have a 👀 from this login.
	Marked(ctx context.Context, repo Repo, comments []Comment) (map[string]bool, error)
	// Mark adds the 👀. Repeating it is harmless.
	Mark(ctx context.Context, repo Repo, comment Ref) error
	// AddLabel creates the label if the repository lacks it.
	AddLabel(ctx context.Context, repo Repo, number int, label string) error
	// RemoveLabel succeeds if the label is already off.
	RemoveLabel(ctx context.Context, repo Repo, number int, label string) error
	// Exists reports whether ref (a branch or commit) exists and, when path is
	// not empty, holds that file or directory. An empty ref is the default branch.
	Exists(ctx context.Context, repo Repo, ref, path string) (bool, error)
}

// Feeds are the three repository-wide lists of changes. Each is independent of
// the others, and when nothing has changed costs one request at most.
type Feeds interface {
	// Items lists issues and pull requests, open or closed.
	Items(ctx context.Context, repo Repo, from Cursor) (Batch[Item], error)
	// Comments lists conversation comments.
	Comments(ctx context.Context, repo Repo, from Cursor) (Batch[Comment], error)
	// InlineComments lists published review comments. One that was drafted long
	// ago and submitted since the cursor is included.
	InlineComments(ctx context.Context, repo Repo, from Cursor) (Batch[Comment], error)
}

// Cursor is where a feed resumes.
type Cursor struct {
	// Since is inclusive, and the overlap is already taken off.
	Since time.Time `json:"since"`
	// Tag is the Tag of the last batch that was recorded whole, or empty.
	Tag string `json:"tag,omitempty"`
	// Stepwise lets the adapter return a part of the feed, about one request's
	// worth, and say in Batch.Resume how to go on.
	Stepwise bool `json:"-"`
	// Resume is the Resume of the previous step of a read from the same Since,
	// or empty for the first step.
	Resume string `json:"resume,omitempty"`
}

// Batch is every row updated at or after a cursor's Since, each once. It may
// leave out rows that the batch behind the cursor's Tag held unchanged.
type Batch[T any] struct {
	Rows []T
	// Now is the forge's clock when the read began.
	Now time.Time
	// Tag is the adapter's own note for the next read. It stays the same while
	// nothing changes, and holds no secret.
	Tag string
	// Resume is set when this is one step of a longer read, and holds the position
	// of the next step. Any process may take that step, at any later time.
	//
	// Together the steps hold every row that was there at the first step's Now. A
	// row may come in several steps, and then the last one counts. Only a read
	// that ends with its first step has a Tag. A row that is edited meanwhile may
	// be left to the next read, which starts from the first step's Now.
	Resume string
}

// Item is an issue or a pull request.
type Item struct {
	Number    int
	Pull      bool
	Open      bool
	Title     string
	Body      string // the description
	Author    string
	Outsider  bool // as in Comment
	URL       string
	Labels    []string
	CreatedAt time.Time
	UpdatedAt time.Time
	ClosedAt  time.Time
}

// Description returns the item's description as its first comment. No forge lists the time
// of a description's last edit, so UpdatedAt is the item's, which moves with any activity.
func (i Item) Description() Comment {
	return Comment{
		Ref:    Ref{Number: i.Number, Kind: Description, ID: int64(i.Number), URL: i.URL + descriptionAnchor},
		Author: i.Author, Outsider: i.Outsider, Body: i.Body, CreatedAt: i.CreatedAt, UpdatedAt: i.UpdatedAt,
	}
}

// descriptionAnchor makes an item's URL name its description. The forges' own anchors add an id to it.
const descriptionAnchor = "#issue"

// NamesDescription reports whether a URL is that of an item's description.
func NamesDescription(url string) bool { return strings.HasPrefix(CommentKey(url), "d") }

// Kind is where a comment stands.
type Kind string

// The kinds of comment.
const (
	Conversation Kind = "conversation"
	Inline       Kind = "inline"
	ReviewBody   Kind = "review"
	Description  Kind = "description"
)

// Ref is enough to find a comment again, react to it and answer in its thread.
type Ref struct {
	Number int    `json:"number"`
	Kind   Kind   `json:"kind"`
	ID     int64  `json:"id"`
	URL    string `json:"url"`
	// Place is the adapter's own note on where a reply to the comment goes. The
	// comments of one review thread have the same.
	Place string `json:"place,omitempty"`
}

// Key tells a comment from every other in its repository.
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
	Minimized bool // someone has hidden it; only a Talk need say so
	CreatedAt time.Time
	// UpdatedAt is the last edit or, if later, the submission of its review.
	UpdatedAt time.Time
	// On is the line of an inline comment. Only a forge with a Bus need say so, and not in OpenThreads.
	On CodeLine `json:",omitzero"`
}

// Published is when others could first read the comment. One that is part of a
// review may have been a draft until its UpdatedAt.
func (c Comment) Published() time.Time {
	if c.Kind != Conversation && c.Kind != Description && !c.Edited {
		return c.UpdatedAt
	}
	return c.CreatedAt
}

// Authorship is who stands behind a comment's text.
type Authorship struct {
	Body    string // the text that Editors speaks of, which may be newer than the listing's
	Edited  bool
	Editors []string // everyone who ever edited it, where the forge tells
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

var commentKeys = []struct {
	pattern *regexp.Regexp
	prefix  string
}{
	{regexp.MustCompile(`(?:#issuecomment-|/issues/comments/)(\d+)`), "c"},
	{regexp.MustCompile(`(?:#discussion_r|#r|/pulls/comments/)(\d+)`), "r"},
	{regexp.MustCompile(`#pullrequestreview-(\d+)`), "v"},
	{regexp.MustCompile(`#comment-(\d+)`), "b"},
	{regexp.MustCompile(`/(\d+)` + descriptionAnchor + `(?:-\d+)?$`), "d"},
}

// CommentKey reduces any URL of a comment to its key, or to "" if the URL names
// none. The repository is ignored, so the key survives a rename.
func CommentKey(url string) string {
	if id, isPlain := plainConversationID(url); isPlain {
		return "c" + id
	}
	for _, k := range commentKeys {
		if m := k.pattern.FindStringSubmatch(url); m != nil {
			return k.prefix + m[1]
		}
	}
	return ""
}
