package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
)

// A review's summary is the text at its top. No feed shows summaries, but submitting a review updates its
// pull request in the feed of items. So each pull request has a cursor of its own, store.Item.ReviewsFrom.
// Its summaries are read when it has changed since that time, or when a watch has seen a newer summary.
//
// One read is not enough. A second review in the same second does not change the pull request's time, and the
// read may lag behind the feed. So the cursor passes a change only with a read that is late enough to show
// everything.

const (
	// summaryBatch is how many pull requests are asked about at a time, where one request can cover many.
	summaryBatch = 25
	// maxTaggedReads is the most pull requests that are read one by one, with conditional requests that cost
	// no quota if nothing has changed.
	maxTaggedReads = 3
)

// summaryList is what one read has shown of a pull request's summaries.
type summaryList struct {
	// Rows are those that may concern an agent.
	Rows []forge.Comment `json:"rows,omitempty"`
	// Newest is the latest change among all of them, kept or not.
	Newest time.Time `json:"newest,omitzero"`
	// Tag is the next store.Item.ReviewsTag.
	Tag string `json:"tag,omitempty"`
}

// reviewsCursor returns the ReviewsFrom for an item that has just changed. It returns zero if no comment on
// the item would count, so that no request is spent on its reviews.
func (m *member) reviewsCursor(v *store.View, number int, row store.Item) time.Time {
	if _, listed := m.fetcher.client.Bus.(forge.ReviewLister); !listed || !row.Pull {
		return time.Time{}
	}
	from := row.ReviewsFrom
	if from.IsZero() {
		from = v.Cursors.At(itemFeed).Since.Truncate(time.Second)
	}
	lastCommentsCount := row.InScope && from.Before(row.CountsUntil)
	mayCount := row.Watched() || lastCommentsCount || len(v.Thread(number).Messages) > 0 || len(m.self.People) > 0
	if mayCount || lastChange(row).Before(from) {
		return from
	}
	return time.Time{}
}

// lastChange returns the latest time at which a pull request may have got a summary.
func lastChange(row store.Item) time.Time { return times.Later(row.Updated, row.Reviewed) }

// summariesPending reports whether a pull request has changed since its cursor.
func summariesPending(row store.Item) bool {
	return !row.ReviewsFrom.IsZero() && !lastChange(row).Before(row.ReviewsFrom)
}

// visibleBefore returns the time before which every write is sure to show in this poll's reads. On a forge
// whose reads lag, it allows the same overlap as the feeds do.
func (m *member) visibleBefore() time.Time {
	lag := m.fetcher.client.Can.ReadLag
	if lag > time.Second {
		lag = max(lag, m.agent.Profile.Overlap)
	}
	return m.forgeNow.Add(-lag).Truncate(time.Second)
}

// dueSummaries returns the pull requests whose summaries the member needs in this poll: those that the feed
// shows as changed, and those whose last change is now old enough for a final read.
func (m *member) dueSummaries(g *group) map[int]bool {
	due, visible := map[int]bool{}, m.visibleBefore()
	for key, row := range m.view().Items.Unordered() {
		if !summariesPending(row) {
			continue
		}
		number := store.ItemNumber(key)
		_, shown := g.catchUp.Items.Rows[itemRowKey(number)]
		if shown || lastChange(row).Before(visible) {
			due[number] = true
		}
	}
	return due
}

// readSummaries fetches the summaries that are due, once for all members. A failure on one pull request does
// not hold up the others. It returns an error only if the poll runs out of time or steps.
func (g *group) readSummaries(ctx context.Context) error {
	c := g.catchUp
	lister, ok := g.fetcher.client.Bus.(forge.ReviewLister)
	if !ok || !c.Items.Done {
		return nil
	}

	// Summaries from an earlier poll are valid only together with that poll's feed of items.
	if !c.Items.resumed || c.Summaries == nil {
		c.Summaries = map[int]summaryList{}
	}

	wanted := map[int]bool{}
	for _, m := range g.members {
		m.summariesDue = m.dueSummaries(g)
		maps.Copy(wanted, m.summariesDue)
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), g.hasSummaries)

	err := g.fetchSummaries(missing, g.chooseSummaryReader(ctx, lister, len(missing)))
	if err != nil && (ctx.Err() != nil || errors.Is(err, errPaused)) {
		return err
	}

	for _, m := range g.members {
		m.retryUnreadSummaries(g, err)
	}
	return nil
}

func (g *group) hasSummaries(number int) bool {
	_, read := g.catchUp.Summaries[number]
	return read
}

// summaryReader is a way of reading summaries, for up to batchSize pull requests at a time.
type summaryReader struct {
	batchSize int
	// read leaves out the pull requests that it could not read.
	read func(numbers []int) (map[int]summaryList, error)
}

// chooseSummaryReader returns the cheapest way to read the summaries of count pull requests. A few are read
// one by one with conditional requests, which are usually free because most changes are not reviews.
func (g *group) chooseSummaryReader(ctx context.Context, lister forge.ReviewLister, count int) summaryReader {
	repo := g.fetcher.repo
	if tagger, tags := lister.(forge.ReviewTagger); tags && count <= maxTaggedReads {
		return summaryReader{batchSize: 1, read: func(numbers []int) (map[int]summaryList, error) {
			number := numbers[0]
			batch, err := tagger.SummariesSince(ctx, repo, number, g.sharedReviewsTag(number))
			if err != nil {
				return nil, err
			}
			list := g.filterSummaries(batch.Rows)
			list.Tag = batch.Tag
			return map[int]summaryList{number: list}, nil
		}}
	}

	size := summaryBatch
	if g.fetcher.client.Can.Parallel {
		size = smallLookupBatch
	}
	return summaryReader{batchSize: size, read: func(numbers []int) (map[int]summaryList, error) {
		found, err := lister.ReviewSummaries(ctx, repo, numbers)
		lists := map[int]summaryList{}
		for number, summaries := range found {
			lists[number] = g.filterSummaries(summaries)
		}
		return lists, err
	}}
}

// fetchSummaries adds the summaries of some pull requests to the checkpoint. Each batch counts as one step.
func (g *group) fetchSummaries(numbers []int, reader summaryReader) (firstErr error) {
	left := len(numbers)
	for batch := range slices.Chunk(numbers, reader.batchSize) {
		left -= len(batch)
		found, err := unlessTimedOut(g.fetcher, func() (map[int]summaryList, error) { return reader.read(batch) })
		maps.Copy(g.catchUp.Summaries, found)
		if len(found) > 0 {
			err = cmp.Or(g.catchUp.tookStep(left == 0), err)
		}
		if endsTheRead(err) {
			return err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// sharedReviewsTag returns the tag of a pull request's reviews if every member that needs them has the same one.
func (g *group) sharedReviewsTag(number int) string {
	var tags []string
	for _, m := range g.members {
		if m.summariesDue[number] {
			tags = append(tags, m.view().Items.At(store.ItemKey(number)).ReviewsTag)
		}
	}
	tags = slices.Compact(tags)
	if len(tags) != 1 {
		return ""
	}
	return tags[0]
}

// filterSummaries keeps the summaries that may concern a member, by the same rule as for comments.
func (g *group) filterSummaries(summaries []forge.Comment) (list summaryList) {
	for _, summary := range summaries {
		_, updated, needed := g.describeComment(summary)
		list.Newest = times.Later(list.Newest, updated)
		if needed {
			list.Rows = append(list.Rows, summary)
		}
	}
	return list
}

// isRewrittenSummary reports whether a summary that is a message has been edited. It compares hashes, since
// the forge may not update a summary's time.
func (m *member) isRewrittenSummary(c forge.Comment) bool {
	if c.Kind != forge.ReviewBody {
		return false
	}
	message, known := m.view().Messages.Get(c.Key())
	return known && message.Hash != m.parseComment(c).Hash
}

// retryUnreadSummaries leaves the pull requests that could not be read to the next poll, and reports why.
func (m *member) retryUnreadSummaries(g *group, cause error) {
	unread := slices.DeleteFunc(slices.Sorted(maps.Keys(m.summariesDue)), g.hasSummaries)
	for _, number := range unread {
		m.retrySummariesLater(number)
	}
	if len(unread) > 0 && cause != nil {
		m.report(fmt.Errorf("the reviews of #%d: %w", unread[0], cause))
	}
}

// retrySummariesLater keeps a pull request's cursor where it is, and makes the next poll read the pull request
// again.
func (m *member) retrySummariesLater(number int) {
	m.summariesToRetry[number] = true
	m.retryFrom[itemFeed] = times.Earlier(m.retryFrom[itemFeed], m.view().Items.At(store.ItemKey(number)).Updated)
}

// summariesMayBeUnread reports whether an item may have summaries that this poll failed to read.
func (m *member) summariesMayBeUnread(g *group, number int) bool {
	followed := !m.view().Items.At(store.ItemKey(number)).ReviewsFrom.IsZero()
	feedFailed := followed && !g.catchUp.Items.Done
	readFailed := m.summariesDue[number] && !g.hasSummaries(number)
	return feedFailed || readFailed
}

// moveReviewCursors moves the cursor of each pull request whose summaries were read and dealt with.
func (m *member) moveReviewCursors(tx *store.Tx, g *group) {
	visible := m.visibleBefore()
	for number := range m.summariesDue {
		if m.summariesToRetry[number] {
			continue
		}
		tx.Items.Edit(store.ItemKey(number), func(row *store.Item) {
			next := times.Earlier(visible, lastChange(*row)) // which leaves it pending
			newest := times.Later(lastChange(*row), g.catchUp.Summaries[number].Newest)
			if newest.Before(visible) {
				next = newest.Add(time.Second)
			}
			row.ReviewsFrom = times.Later(row.ReviewsFrom, next)
			row.ReviewsTag = g.catchUp.Summaries[number].Tag
		})
	}
}

// oldestPendingSummary returns the time from which a summary may come again, or zero if none is pending.
func oldestPendingSummary(v *store.View) (oldest time.Time) {
	for row := range v.Items.Values() {
		if summariesPending(row) {
			oldest = times.Earlier(oldest, row.ReviewsFrom)
		}
	}
	return oldest
}
