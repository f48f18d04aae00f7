package watch

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

const (
	// receiptSlack widens the time of a receipt, for a slow read and for a post that was left to run in the background.
	receiptSlack = 30 * time.Second
	// receiptLifetime is how long a receipt waits for a read to show its post. An edit may show late.
	receiptLifetime = 24 * time.Hour
	// postLifetime is how long a post waits for its receipt, which comes only when the tool has ended.
	postLifetime = time.Hour
	// maxReceipts bounds the receipts of one pull request, and also the posts that wait for one.
	maxReceipts = 100
)

// Receipt is evidence that the agent wrote a comment or review with another tool, such
// as gh. Nothing on the forge distinguishes such a post from a person's on the same login.
// It has one of Comment, Words and Verdict.
type Receipt struct {
	// Repo and Number say where the post went, as far as that is known. Repo needs no host.
	Repo   forge.Repo `json:"-"`
	Number int        `json:"-"`

	// Comment is the post's key. Unless Edit is set, it stands only for the post's first text.
	Comment string `json:"comment,omitempty"`
	Edit    bool   `json:"edit,omitempty"`
	// Words is the DigestWords of its text. That stands for one post, unless Repeated is set.
	Words    string `json:"words,omitempty"`
	Repeated bool   `json:"repeated,omitempty"`
	// Verdict is event.Approved or event.ChangesRequested, for a review with no text.
	Verdict event.Type `json:"verdict,omitempty"`
	// Description is set if the post is a new item's description, which no watch reads.
	Description bool `json:"description,omitempty"`

	// From and To are when the tool ran, on the local clock.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// DigestWords returns a digest of a text that ignores its spacing, which shells and forges change.
func DigestWords(text string) string { return forge.Digest(strings.Fields(text)...) }

// loginPost is a recent comment or review by the agent's login, which the agent or a person wrote.
type loginPost struct {
	Words   string     `json:"words,omitempty"`
	Verdict event.Type `json:"verdict,omitempty"`
	Edited  bool       `json:"edited,omitempty"`
	// Written is when it got this text, and Published when others could read that. Both are on the
	// local clock. A review with no text has no time, so it gets that of the read that first showed it.
	Written   time.Time `json:"written"`
	Published time.Time `json:"published"`
	// Own is set once a receipt has shown that the agent wrote it.
	Own bool `json:"own,omitempty"`
}

// matches reports whether a receipt could be for the post with that key.
func (r Receipt) matches(key string, post loginPost) bool {
	from := r.From.Add(-receiptSlack)
	to := r.To.Add(receiptSlack)
	whileRunning := func(at time.Time) bool { return !at.Before(from) && !at.After(to) }
	inTime := whileRunning(post.Written) || whileRunning(post.Published)

	switch {
	case r.Comment != "":
		coversText := r.Edit || !post.Edited
		hasNoTime := post.Verdict != ""
		return r.Comment == key && coversText && (inTime || hasNoTime)
	case r.Words != "":
		return r.Words == post.Words && inTime
	}
	return r.Verdict != "" && r.Verdict == post.Verdict && !post.Published.Before(r.From)
}

// ShowsPosting reports whether a receipt could be for the posting of a comment, as opposed to
// its edit. words is the DigestWords of the comment, and the receipt's times must be on the forge's clock.
func (r Receipt) ShowsPosting(c forge.Comment, words string) bool {
	if r.Description != (c.Kind == forge.Description) {
		return false
	}
	return r.matches(c.Key(), loginPost{Words: words, Written: c.CreatedAt, Published: c.Published()})
}

// expired reports whether a read at that time was the last that could show a receipt's post.
func (r Receipt) expired(now time.Time) bool {
	if r.Verdict != "" {
		return now.Sub(r.To) > receiptSlack // it would match any later review too
	}
	return now.Sub(r.To) > receiptLifetime
}

// AddReceipts records receipts. It returns the keys of the posts that a read has
// shown already, and that are now known to be the agent's own.
func (t Tracker) AddReceipts(receipts []Receipt) (Tracker, []string) {
	t = t.clone()
	t.Receipts = append(t.Receipts, receipts...)
	own := t.matchReceipts()
	t.Receipts = t.Receipts[max(0, len(t.Receipts)-maxReceipts):]
	return t, own
}

// matchReceipts marks the posts that a receipt matches as the agent's own, removes the receipts
// that this uses up, and returns the posts' keys.
func (t *Tracker) matchReceipts() []string {
	// A post may have one receipt for its key and another for its words. It must use up both, or the
	// second would be left to match a person who writes the same. So it is marked only after the second pass.
	matchedByKey := t.takeKeyReceipts()
	matched := maps.Clone(matchedByKey)

	var remaining []Receipt
	for _, r := range t.Receipts {
		keys := t.matchingPosts(r, matchedByKey)
		if len(keys) == 0 || r.Repeated {
			remaining = append(remaining, r)
		} else {
			keys = keys[:1]
		}

		for _, key := range keys {
			t.markOwn(key)
			matched[key] = true
		}
	}
	t.Receipts = remaining

	for key := range matchedByKey {
		t.markOwn(key)
	}
	return slices.Sorted(maps.Keys(matched))
}

// takeKeyReceipts removes the receipts that match a post by its key, and returns the set of those keys.
func (t *Tracker) takeKeyReceipts() map[string]bool {
	keys := map[string]bool{}
	var remaining []Receipt
	for _, r := range t.Receipts {
		post, seen := t.Posts[r.Comment]
		if seen && !post.Own && r.matches(r.Comment, post) {
			keys[r.Comment] = true
		} else {
			remaining = append(remaining, r)
		}
	}
	t.Receipts = remaining
	return keys
}

// matchingPosts returns the keys of the posts that a receipt matches and that are not yet marked
// as the agent's own. The preferred ones come first, then the nearest in time.
func (t *Tracker) matchingPosts(r Receipt, preferred map[string]bool) []string {
	keys := filter(slices.Sorted(maps.Keys(t.Posts)), func(key string) bool {
		return !t.Posts[key].Own && r.matches(key, t.Posts[key])
	})

	distance := func(key string) time.Duration {
		if preferred[key] {
			return -1
		}
		return t.Posts[key].Written.Sub(r.To).Abs()
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return keys
}

func (t *Tracker) markOwn(key string) {
	post := t.Posts[key]
	post.Own = true
	t.Posts[key] = post
}

// expireReceipts forgets the receipts and posts that are too old to be matched. It is called after each read.
func (t *Tracker) expireReceipts(now time.Time) {
	t.Receipts = slices.DeleteFunc(t.Receipts, func(r Receipt) bool { return r.expired(now) })

	keys := slices.Sorted(maps.Keys(t.Posts))
	slices.SortStableFunc(keys, func(a, b string) int { return t.Posts[b].Published.Compare(t.Posts[a].Published) })
	for rank, key := range keys {
		if rank >= maxReceipts || now.Sub(t.Posts[key].Published) > postLifetime {
			delete(t.Posts, key)
		}
	}
}
