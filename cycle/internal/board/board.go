// Package board works out what waits for the user and which agent waits for which, from what the forge shows
// and what this machine's agents follow. It keeps no state and writes nothing.
package board

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/overview"
)

// Board is what is open in some repositories. Titles and texts come from the forge and are data.
type Board struct {
	Repos []string `json:"repos"`
	// ForUser is what waits for a person. A request that is here is not among Requests.
	ForUser  []UserItem `json:"for_user"`
	Requests []Request  `json:"requests"`
	Pulls    []Pull     `json:"pulls"`
	// Gaps says where the lists may be incomplete. They are complete if it is empty.
	Gaps []Gap `json:"gaps"`
}

// Item is the issue or pull request that a row is about.
type Item struct {
	Repo   string `json:"repo"`
	Number int    `json:"number,omitempty"`
	Title  string `json:"title,omitempty"`
	Closed bool   `json:"closed,omitempty"`
}

func (i Item) compare(other Item) int {
	return cmp.Or(cmp.Compare(i.Repo, other.Repo), cmp.Compare(i.Number, other.Number))
}

// UserItem is a request or question to a person, an entry of the user's inbox, or both at once.
type UserItem struct {
	Item
	URL string `json:"url,omitempty"`
	// From is the agent that asks, or in whose inbox the entry is. To is set if the forge shows it as a
	// message to a person.
	From string `json:"from"`
	To   string `json:"to,omitempty"`
	// Text is the message's own words, and Summary says why the entry is in the inbox.
	Text    string    `json:"text,omitempty"`
	Summary string    `json:"summary,omitempty"`
	Since   time.Time `json:"since"`
	// ID, Type and Next are those of the entry, if there is one.
	ID         string     `json:"id,omitempty"`
	Type       event.Type `json:"type,omitempty"`
	Next       string     `json:"next,omitempty"`
	Unverified bool       `json:"unverified,omitempty"`
}

// Request is a request or handoff to an agent whose sender is still waiting.
type Request struct {
	Item
	URL   string                `json:"url"`
	From  string                `json:"from"`
	To    string                `json:"to"`
	Type  string                `json:"type"`
	State overview.RequestState `json:"state"`
	// By is the recipient that the state is about, and Until when that expects to answer.
	By    string    `json:"by,omitempty"`
	Until time.Time `json:"until,omitzero"`
	Since time.Time `json:"since"`
	// Unverified is set if this machine's settings do not list the sender as trusted.
	Unverified bool `json:"unverified,omitempty"`
}

// Pull is an open pull request that an agent follows.
type Pull struct {
	Item
	URL    string `json:"url,omitempty"`
	Holder string `json:"holder"`
	// Followers are this machine's agents that watch it.
	Followers []string             `json:"followers,omitempty"`
	Checks    overview.CheckCounts `json:"checks"`
	Blockers  []overview.Blocker   `json:"blockers"`
	// Unread is set if its state could not be read. Checks and Blockers then mean nothing.
	Unread bool `json:"unread,omitempty"`
	// Unverified is set if the holder comes from a handoff that was trusted without a roster.
	Unverified bool `json:"unverified,omitempty"`
}

// GapKind is the kind of reason that a board may be incomplete.
type GapKind string

// The kinds of gap.
const (
	// Unreadable is a read that failed.
	Unreadable GapKind = "unreadable"
	// OverLimit counts the items beyond the limit.
	OverLimit GapKind = "limit"
	// KnownLocally names items that were not read, although an agent of this machine has an open request there.
	KnownLocally GapKind = "known_locally"
	// LongThreads names items whose older comments were not read.
	LongThreads GapKind = "long_threads"
	// Untrusted names items with a request that is left out, since its author or editor is not trusted.
	Untrusted GapKind = "untrusted"
	// UnknownNames names items on which a person addresses someone who may be an agent that this machine does not know.
	UnknownNames GapKind = "unknown_names"
)

// Gap is a reason that a board may be incomplete.
type Gap struct {
	Repo    string  `json:"repo"`
	Kind    GapKind `json:"kind"`
	Numbers []int   `json:"numbers,omitempty"`
	Count   int     `json:"count,omitempty"`
	Error   string  `json:"error,omitempty"`
	Err     error   `json:"-"`
}

// AddFailure records a read that failed. Failures with the same text become one gap.
func (b *Board) AddFailure(repo string, err error) {
	if !slices.ContainsFunc(b.Gaps, func(gap Gap) bool { return gap.Repo == repo && gap.Error == err.Error() }) {
		b.Gaps = append(b.Gaps, Gap{Repo: repo, Kind: Unreadable, Error: err.Error(), Err: err})
	}
}

// AddEntry adds an entry of the user's inbox. If the forge shows the same message, the two are one row.
func (b *Board) AddEntry(entry UserItem) {
	key := forge.CommentKey(entry.URL)
	i := slices.IndexFunc(b.ForUser, func(row UserItem) bool {
		return row.To != "" && strings.EqualFold(row.Repo, entry.Repo) && forge.CommentKey(row.URL) == key
	})
	if i < 0 {
		b.ForUser = append(b.ForUser, entry)
		return
	}
	if row := &b.ForUser[i]; row.ID == "" {
		row.ID, row.Type, row.Summary, row.Next = entry.ID, entry.Type, entry.Summary, entry.Next
	}
}

// Merge adds another repository's board. A pull request that agents of both follow is listed once.
func (b *Board) Merge(other Board) {
	b.Repos = append(b.Repos, other.Repos...)
	b.ForUser = append(b.ForUser, other.ForUser...)
	b.Requests = append(b.Requests, other.Requests...)
	b.Gaps = append(b.Gaps, other.Gaps...)
	for _, pull := range other.Pulls {
		i := slices.IndexFunc(b.Pulls, func(listed Pull) bool { return listed.compare(pull.Item) == 0 })
		if i < 0 {
			b.Pulls = append(b.Pulls, pull)
			continue
		}
		followers := slices.Concat(b.Pulls[i].Followers, pull.Followers)
		// Only the pull request's own repository knows of its handoffs.
		if slices.Contains(other.Repos, pull.Repo) {
			b.Pulls[i] = pull
		}
		b.Pulls[i].Followers = slices.Compact(slices.Sorted(slices.Values(followers)))
	}
}

// Sort groups the rows by repository. What has waited longest comes first, and pull requests go by number.
func (b *Board) Sort() {
	slices.SortStableFunc(b.ForUser, func(x, y UserItem) int {
		return cmp.Or(cmp.Compare(x.Repo, y.Repo), x.Since.Compare(y.Since))
	})
	slices.SortStableFunc(b.Requests, func(x, y Request) int {
		return cmp.Or(cmp.Compare(x.Repo, y.Repo), x.Since.Compare(y.Since), cmp.Compare(x.Number, y.Number))
	})
	slices.SortFunc(b.Pulls, func(x, y Pull) int { return x.compare(y.Item) })
}
