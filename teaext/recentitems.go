package teaext

import (
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// recentItemsTTL is how long the other feeds may rely on a call of Items.
const recentItemsTTL = 2 * time.Second

// recentItems is what a call of Items for a pinned repository leaves for one call of
// each other feed.
//
// An empty feed does not show which repository it came from, so Items spends a second
// request on checking the name. An idle cycle still costs three: Comments relies on
// that check, and InlineComments on the list of items.
type recentItems struct {
	storedAt time.Time  // on the local clock
	name     forge.Repo // the name that led to the pinned repository
	since    time.Time
	// list is nil unless that one call read the whole list.
	list *page[issue]
}

// recentKey names the call that may use a recentItems.
type recentKey struct {
	repo string
	feed string
}

// The feeds that follow Items.
const (
	commentFeed = "comments"
	inlineFeed  = "review comments"
)

// storeRecent keeps the result of Items for the other two feeds, if the repository is pinned.
func (c *client) storeRecent(repo forge.Repo, recent recentItems) {
	if c.target(repo).id == "" {
		return
	}
	recent.storedAt = c.env.Clock.Now()
	c.recent.Store(recentKey{repo: repo.Key(), feed: commentFeed}, recent)
	c.recent.Store(recentKey{repo: repo.Key(), feed: inlineFeed}, recent)
}

// takeRecent returns what Items has just left for a feed, or the zero value, and forgets it.
func (c *client) takeRecent(repo forge.Repo, feed string) recentItems {
	value, _ := c.recent.LoadAndDelete(recentKey{repo: repo.Key(), feed: feed})
	recent, _ := value.(recentItems)
	if c.env.Clock.Now().Sub(recent.storedAt).Abs() > recentItemsTTL {
		return recentItems{}
	}
	return recent
}

// verifiedName reports whether Items found the pinned repository under the target's name.
func (r recentItems) verifiedName(target repoTarget) bool {
	return r.name.Key() == target.name.Key()
}

// changedSince returns every item that changed since then, if the list has them all.
func (r recentItems) changedSince(since time.Time) (page[issue], bool) {
	if r.list == nil || r.since.Unix() > since.Unix() {
		return page[issue]{}, false
	}
	changed := *r.list
	changed.rows = slices.DeleteFunc(slices.Clone(changed.rows), func(i issue) bool {
		return i.UpdatedAt.Unix() < since.Unix()
	})
	return changed, true
}
