package messaging

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
)

// chunkSize is about how many messages are checked with the forge and recorded
// together. A catch-up that is cut short keeps the chunks that it finished.
const chunkSize = 200

// commentQueue holds the new and changed comments that one member has yet to process, by item.
type commentQueue struct {
	*member
	incoming map[int][]bus.ParsedComment
	// notOptedIn holds the comments that name the agent, from logins that are not opted in.
	notOptedIn []bus.ParsedComment
	// numbers lists the items that have incoming comments or are to be read again.
	numbers []int
}

// processComments turns the new comments, and the threads that are to be read again, into events. A failure on one
// item does not hold up the others. It returns an error only if the poll runs out of time or steps.
func (g *group) processComments(ctx context.Context) error {
	var queues []*commentQueue
	for _, m := range g.members {
		q := newCommentQueue(m, g)
		q.reportNotOptedIn(ctx)
		queues = append(queues, q)
	}

	for {
		queues = slices.DeleteFunc(queues, func(q *commentQueue) bool { return len(q.numbers) == 0 || q.broken() })
		if len(queues) == 0 {
			return nil
		}
		chunks := make([][]*itemRead, len(queues))
		for i, q := range queues {
			chunk, err := q.nextChunk(ctx, g)
			if err != nil {
				return err
			}
			chunks[i] = chunk
		}

		lookupsBefore := g.fetcher.lookups.size()
		err := fetchDetails(ctx, g.fetcher, slices.Concat(chunks...))
		if g.fetcher.lookups.size() > lookupsBefore {
			g.catchUp.madeProgress = true
		}
		if err != nil && ctx.Err() != nil {
			return err
		}
		for i, q := range queues {
			q.applyChunk(ctx, g, chunks[i], err)
		}
	}
}

// newCommentQueue queues the comments, review summaries and descriptions that are new to a member.
func newCommentQueue(m *member, g *group) *commentQueue {
	v := m.view()
	q := &commentQueue{member: m, incoming: map[int][]bus.ParsedComment{}}
	commentFeeds := map[string]*listing[forge.Comment]{commentFeed: &g.catchUp.Comments, inlineFeed: &g.catchUp.Inline}
	for name, l := range commentFeeds {
		if l.Done {
			q.addChanged(l.rows(), v.Cursors.At(name).Since.Truncate(time.Second))
		}
	}

	for number := range m.summariesDue {
		q.addChanged(g.catchUp.Summaries[number].Rows, v.Items.At(store.ItemKey(number)).ReviewsFrom)
	}

	if feed := &g.catchUp.Items; feed.Done {
		q.addDescriptions(feed.rows())
	}

	q.numbers = slices.Collect(maps.Keys(q.incoming))
	forgeIsUp := slices.ContainsFunc(g.feeds(), func(f feed) bool { return f.Done })
	if forgeIsUp {
		for key := range v.Rescans.All() {
			q.numbers = append(q.numbers, store.ItemNumber(key))
		}
	}

	slices.Sort(q.numbers)
	q.numbers = slices.Compact(q.numbers)
	return q
}

// addChanged queues the comments that changed since a cursor, except those that were already processed in that
// form.
func (q *commentQueue) addChanged(comments []forge.Comment, since time.Time) {
	v := q.view()
	for _, c := range comments {
		if c.UpdatedAt.Before(since) && !q.isRewrittenSummary(c) {
			continue
		}
		parsed := q.parseComment(c)
		before := v.Seen.At(c.Key())
		unchanged := before.Hash == parsed.Hash && before.Updated.Equal(c.UpdatedAt)
		if !unchanged {
			q.addIncoming(parsed)
		}
	}
}

// addIncoming queues a new or changed comment, unless it is plain text that cannot be a message.
func (q *commentQueue) addIncoming(parsed bus.ParsedComment) {
	c, v := parsed.Comment, q.view()
	switch {
	case parsed.Verdict != bus.Prose, v.Messages.Has(c.Key()), parsed.ByPerson && !q.predatesOptIn(c):
		parsed.Fresh = true
		q.incoming[c.Number] = append(q.incoming[c.Number], parsed)
	case !q.self.People.Has(c.Author) && !c.Bot && q.self.IsNamedIn(parsed):
		q.notOptedIn = append(q.notOptedIn, parsed)
	}
}

// nextChunk takes items off the queue until they have enough messages for a chunk.
func (q *commentQueue) nextChunk(ctx context.Context, g *group) (chunk []*itemRead, err error) {
	size := 0
	for size < chunkSize && len(q.numbers) > 0 {
		number := q.numbers[0]
		r, err := q.prepareItem(ctx, g, number)
		switch {
		case err != nil && (ctx.Err() != nil || errors.Is(err, errPaused)):
			return nil, err
		case forge.Is(err, forge.NotFound) && !q.justPosted(q.incoming[number]):
			chunk = append(chunk, &itemRead{owner: q.Messenger, number: number}) // deleted or transferred
		case forge.Is(err, forge.NotFound):
			q.retryLater(q.incoming[number])
		case err != nil:
			q.retryLater(q.incoming[number])
			q.report(fmt.Errorf("#%d: %w", number, err))
		case r != nil:
			r.markIgnoredAsContext()
			chunk = append(chunk, r)
			size += r.trustedCount()
		}
		q.numbers = q.numbers[1:]
	}
	return chunk, nil
}

// justPosted reports whether any of the comments is so new that the forge's other reads may not show it yet.
func (m *member) justPosted(parsedComments []bus.ParsedComment) bool {
	return slices.ContainsFunc(parsedComments, func(parsed bus.ParsedComment) bool {
		return m.forgeNow.Sub(parsed.Comment.UpdatedAt) < m.agent.Profile.Overlap
	})
}

// prepareItem decides which of an item's new comments count, and reads the rest of the thread if they cannot be
// understood without it. It returns nil if there is nothing to do.
func (q *commentQueue) prepareItem(ctx context.Context, g *group, number int) (*itemRead, error) {
	key, known := store.ItemKey(number), q.view().Thread(number)
	relevant := q.self.Relevant(known, q.incoming[number])
	candidates := q.candidatesFromPeople(number, known)
	if len(relevant)+len(candidates) == 0 && !q.view().Rescans.Has(key) {
		return nil, nil
	}

	item, err := q.itemKind(ctx, number)
	if err == nil && !q.view().Items.Has(key) {
		err = q.update(ctx, func(tx *store.Tx) { q.recordItem(tx, item) })
		g.catchUp.madeProgress = true
	}
	if err != nil {
		return nil, err
	}

	counts := q.countingRule(number, known)
	r := &itemRead{
		owner:      q.Messenger,
		number:     number,
		closed:     !q.view().Items.At(key).Open,
		candidates: candidates,
	}
	r.comments = slices.DeleteFunc(relevant, func(parsed bus.ParsedComment) bool {
		return !parsed.ByPerson && !counts(parsed.Comment)
	})

	rescan, rescanning := q.view().Rescans.Get(key)
	if !rescanning && len(candidates) == 0 && !slices.ContainsFunc(r.comments, q.predatesFeeds) {
		return r, nil
	}

	comments, current, err := g.readThread(ctx, item)
	if err == nil {
		comments, err = q.withDescription(ctx, number, comments)
	}
	if err != nil {
		return nil, err
	}
	if rescan.Recover {
		r.floor = rescan.Since
	}

	r.addThread(comments, current, func(parsed bus.ParsedComment) bool {
		// People's comments count on every item, so none was skipped. Only a lost log needs them again.
		if parsed.ByPerson {
			return rescan.Recover && !q.predatesOptIn(parsed.Comment) && q.self.IsNamedIn(parsed)
		}
		return rescanning && counts(parsed.Comment) && rescanWants(rescan, parsed)
	})
	return r, nil
}

// rescanWants reports whether a comment that a rescan finds may become an event.
func rescanWants(rescan store.Rescan, parsed bus.ParsedComment) bool {
	trusted := parsed.Verdict == bus.Trusted
	inRange := !parsed.Comment.UpdatedAt.Before(rescan.Since) && (trusted || !rescan.TrustedOnly)
	mayBeOwed := parsed.Message.Type.Asks() || parsed.Message.Role == agentmsg.Question
	return inRange || rescan.Recover && trusted && mayBeOwed
}

// countingRule returns a test for the comments that count on an item. All count on an item that is watched or
// has an open request of the agent's. On a closed item, those posted before it closed count.
func (m *member) countingRule(number int, known bus.Thread) func(forge.Comment) bool {
	row := m.view().Items.At(store.ItemKey(number))
	_, closing := m.closing[number]
	all := row.Watched() || row.InScope && closing || known.Holds(m.agent.ID)
	return func(c forge.Comment) bool {
		beforeClosing := row.InScope && c.CreatedAt.Before(row.CountsUntil)
		// A response that was first read as context has already closed its request, but must still be
		// delivered.
		message, read := known.Get(c.Key())
		return all || beforeClosing || read && !message.Routed && message.Type == agentmsg.Response
	}
}

// predatesFeeds reports whether a comment is a request so old that the feeds may already have passed its
// answers. That happens when an old request is edited, and so appears in the feed again.
func (m *member) predatesFeeds(parsed bus.ParsedComment) bool {
	_, since := commentCursors(m.view())
	isRequest := parsed.Verdict == bus.Trusted && parsed.Message.Type.Asks()
	// A review summary can be read later than other agents' answers to it, which were ignored at the time.
	othersMayAnswer := parsed.Comment.Kind == forge.ReviewBody && parsed.Message.To == agentmsg.Any
	isNew := !m.view().Messages.Has(parsed.Comment.Key())
	return isRequest && isNew && (parsed.Comment.CreatedAt.Before(since) || othersMayAnswer)
}

// answerMayBeUnread reports whether a request that bears the agent's 👀 may have
// its answer in a feed or a summary that could not be read.
func (q *commentQueue) answerMayBeUnread(g *group, r *itemRead) bool {
	partial := slices.ContainsFunc(g.feeds(), func(f feed) bool { return f.name != itemFeed && !f.Done })
	partial = partial || q.summariesMayBeUnread(g, r.number)
	return partial && !r.wholeThread && slices.ContainsFunc(r.comments, func(parsed bus.ParsedComment) bool {
		return parsed.Marked && parsed.Message.Type.Asks()
	})
}

// applyChunk records a chunk in one transaction, and leaves the items that cannot be decided yet to the next
// poll. detailsErr is the error from fetchDetails, if any.
func (q *commentQueue) applyChunk(ctx context.Context, g *group, chunk []*itemRead, detailsErr error) {
	var ready []*itemRead
	for _, r := range chunk {
		if detailsErr != nil || q.answerMayBeUnread(g, r) {
			q.retryLater(r.comments)
			q.retryLater(r.unverified)
			continue
		}
		q.retryLater(r.unverified)
		if len(r.unverified) > 0 && !q.justPosted(r.unverified) {
			q.report(fmt.Errorf("#%d: the forge lists %s but does not say who wrote it; the next cycle asks again",
				r.number, r.unverified[0].Comment.URL))
		}
		ready = append(ready, r)
	}

	if len(chunk) > 0 {
		q.report(detailsErr)
	}
	if len(ready) == 0 {
		return
	}

	err := q.record(ctx, ready, func(tx *store.Tx, seqBefore int64) {
		for _, r := range ready {
			if len(r.unverified) == 0 {
				tx.Rescans.Delete(store.ItemKey(r.number))
			}
			if len(r.comments) > 0 {
				q.changedItems[r.number] = true
			}
		}
		q.recordAwaitedDone(tx, seqBefore)
	})
	if err == nil {
		g.catchUp.madeProgress = true
		return
	}

	q.report(err)
	for _, r := range ready {
		q.retryLater(r.comments)
	}
}
