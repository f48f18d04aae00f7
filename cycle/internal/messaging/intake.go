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

// intake is the comments that one member has yet to deal with.
type intake struct {
	*member
	arrivals map[int][]bus.ParsedComment
	// notOptedIn holds the comments that name the agent, from logins that are not opted in.
	notOptedIn []bus.ParsedComment
	// queue lists the items that have arrivals or are to be read again.
	queue []int
}

// takeIn turns the comments that arrived, and the threads that are to be read
// again, into events. Trouble with one item never holds up another. The error is
// for running out of time or steps.
func (g *group) takeIn(ctx context.Context) error {
	var intakes []*intake
	for _, m := range g.members {
		in := newIntake(m, g)
		in.reportNotOptedIn(ctx)
		intakes = append(intakes, in)
	}

	for {
		intakes = slices.DeleteFunc(intakes, func(in *intake) bool { return len(in.queue) == 0 || in.broken() })
		if len(intakes) == 0 {
			return nil
		}
		chunks := make([][]*reading, len(intakes))
		for i, in := range intakes {
			var err error
			if chunks[i], err = in.nextChunk(ctx, g); err != nil {
				return err
			}
		}

		answered := g.fetcher.lookups.size()
		err := inspect(ctx, g.fetcher, slices.Concat(chunks...))
		g.catchUp.madeProgress = g.catchUp.madeProgress || g.fetcher.lookups.size() > answered
		if err != nil && ctx.Err() != nil {
			return err
		}
		for i, in := range intakes {
			in.applyChunk(ctx, g, chunks[i], err)
		}
	}
}

// newIntake screens the comments and summaries that are new to a member.
func newIntake(m *member, g *group) *intake {
	v := m.view()
	in := &intake{member: m, arrivals: map[int][]bus.ParsedComment{}}
	for name, l := range map[string]*listing[forge.Comment]{commentFeed: &g.catchUp.Comments, inlineFeed: &g.catchUp.Inline} {
		if l.Done {
			in.screen(l.rows(), v.Cursors.At(name).Since.Truncate(time.Second))
		}
	}
	for number := range m.summariesDue {
		in.screen(g.catchUp.Summaries[number].Rows, v.Items.At(store.ItemKey(number)).ReviewsFrom)
	}
	if feed := &g.catchUp.Items; feed.Done {
		in.screenDescriptions(feed.rows())
	}

	in.queue = slices.Collect(maps.Keys(in.arrivals))
	if slices.ContainsFunc(g.feeds(), func(f feed) bool { return f.Done }) { // or the forge is down
		for key := range v.Rescans.All() {
			in.queue = append(in.queue, store.ItemNumber(key))
		}
	}
	slices.Sort(in.queue)
	in.queue = slices.Compact(in.queue)
	return in
}

// screen adds to the arrivals the comments that changed since a cursor, unless they were seen as they are.
func (in *intake) screen(comments []forge.Comment, since time.Time) {
	v := in.view()
	for _, c := range comments {
		if c.UpdatedAt.Before(since) && !in.isRewrittenSummary(c) {
			continue
		}
		sighting, before := in.screenComment(c), v.Seen.At(c.Key())
		unchanged := before.Hash == sighting.Hash && before.Updated.Equal(c.UpdatedAt)
		if !unchanged {
			in.addArrival(sighting)
		}
	}
}

// addArrival takes in a new or changed comment, unless it is prose that cannot be a message.
func (in *intake) addArrival(seen bus.ParsedComment) {
	c, v := seen.Comment, in.view()
	switch {
	case seen.Verdict != bus.Prose, v.Messages.Has(c.Key()), seen.ByPerson && !in.predatesOptIn(c):
		seen.Fresh = true
		in.arrivals[c.Number] = append(in.arrivals[c.Number], seen)
	case !in.self.People.Has(c.Author) && !c.Bot && in.self.IsNamedIn(seen):
		in.notOptedIn = append(in.notOptedIn, seen)
	}
}

// nextChunk gathers items from the queue until they have enough messages for a chunk.
func (in *intake) nextChunk(ctx context.Context, g *group) (chunk []*reading, err error) {
	for size := 0; size < chunkSize && len(in.queue) > 0; in.queue = in.queue[1:] {
		number := in.queue[0]
		r, err := in.gather(ctx, g, number)
		switch {
		case err != nil && (ctx.Err() != nil || errors.Is(err, errPaused)):
			return nil, err
		case forge.Is(err, forge.NotFound) && !in.justPosted(in.arrivals[number]):
			chunk = append(chunk, &reading{owner: in.Messenger, number: number}) // deleted or transferred
		case forge.Is(err, forge.NotFound):
			in.hold(in.arrivals[number])
		case err != nil:
			in.hold(in.arrivals[number])
			in.report(fmt.Errorf("#%d: %w", number, err))
		case r != nil:
			r.demoteIgnored()
			chunk = append(chunk, r)
			size += r.trustedCount()
		}
	}
	return chunk, nil
}

// justPosted reports whether the forge may not show some of the comments only because its reads lag.
func (m *member) justPosted(sightings []bus.ParsedComment) bool {
	return slices.ContainsFunc(sightings, func(seen bus.ParsedComment) bool {
		return m.forgeNow.Sub(seen.Comment.UpdatedAt) < m.agent.Profile.Overlap
	})
}

// gather decides which of an item's comments count, and adds the rest of the
// thread where they cannot be judged without it. It returns nil if there is nothing to do.
func (in *intake) gather(ctx context.Context, g *group, number int) (*reading, error) {
	key, known := store.ItemKey(number), in.view().Thread(number)
	arrived := in.self.Relevant(known, in.arrivals[number])
	undecided := in.peopleToJudge(number, known)
	if len(arrived)+len(undecided) == 0 && !in.view().Rescans.Has(key) {
		return nil, nil
	}
	item, err := in.itemKind(ctx, number)
	if err == nil && !in.view().Items.Has(key) {
		err = in.update(ctx, func(tx *store.Tx) { in.observe(tx, item) })
		g.catchUp.madeProgress = true
	}
	if err != nil {
		return nil, err
	}

	counts := in.countingRule(number, known)
	r := &reading{owner: in.Messenger, number: number, closed: !in.view().Items.At(key).Open, undecided: undecided}
	r.sightings = slices.DeleteFunc(arrived, func(seen bus.ParsedComment) bool { return !seen.ByPerson && !counts(seen.Comment) })
	rescan, rescanning := in.view().Rescans.Get(key)
	if !rescanning && len(undecided) == 0 && !slices.ContainsFunc(r.sightings, in.predatesFeeds) {
		return r, nil
	}

	comments, current, err := g.readThread(ctx, item)
	if err == nil {
		comments, err = in.withDescription(ctx, number, comments)
	}
	if err != nil {
		return nil, err
	}
	if rescan.Recover {
		r.floor = rescan.Since
	}
	r.addThread(comments, current, func(seen bus.ParsedComment) bool {
		if seen.ByPerson { // the feeds pass over none of these, so only a lost log needs them again
			return rescan.Recover && !in.predatesOptIn(seen.Comment) && in.self.IsNamedIn(seen)
		}
		return rescanning && counts(seen.Comment) && rescanWants(rescan, seen)
	})
	return r, nil
}

// rescanWants reports whether a comment that a rescan finds may become an event.
func rescanWants(rescan store.Rescan, seen bus.ParsedComment) bool {
	trusted := seen.Verdict == bus.Trusted
	inRange := !seen.Comment.UpdatedAt.Before(rescan.Since) && (trusted || !rescan.TrustedOnly)
	mayBeOwed := seen.Message.Type.Asks() || seen.Message.Role == agentmsg.Question
	return inRange || rescan.Recover && trusted && mayBeOwed
}

// countingRule says which comments count on an item: all on one that is watched
// or holds an open request of the agent's, and on a closed one those from before it closed.
func (m *member) countingRule(number int, known bus.Thread) func(forge.Comment) bool {
	row := m.view().Items.At(store.ItemKey(number))
	_, closing := m.closing[number]
	all := row.Watched() || row.InScope && closing || known.Holds(m.agent.ID)
	return func(c forge.Comment) bool {
		beforeClosing := row.InScope && c.CreatedAt.Before(row.CountsUntil)
		// A response that was first read as context has settled its request, and must still be delivered.
		message, read := known.Get(c.Key())
		return all || beforeClosing || read && !message.Routed && message.Type == agentmsg.Response
	}
}

// predatesFeeds reports whether a request is old enough for its answers to have
// gone by already, as one is that comes again because it was edited.
func (m *member) predatesFeeds(seen bus.ParsedComment) bool {
	_, since := commentCursors(m.view())
	isRequest := seen.Verdict == bus.Trusted && seen.Message.Type.Asks()
	// A summary can be read after other agents' answers to it, which were then passed over.
	othersMayAnswer := seen.Comment.Kind == forge.ReviewBody && seen.Message.To == agentmsg.Any
	isNew := !m.view().Messages.Has(seen.Comment.Key())
	return isRequest && isNew && (seen.Comment.CreatedAt.Before(since) || othersMayAnswer)
}

// answerMayBeUnread reports whether a request that bears the agent's 👀 may have
// its answer in a feed or a summary that could not be read.
func (in *intake) answerMayBeUnread(g *group, r *reading) bool {
	partial := slices.ContainsFunc(g.feeds(), func(f feed) bool { return f.name != itemFeed && !f.Done })
	partial = partial || in.summariesMayBeUnread(g, r.number)
	return partial && !r.wholeThread && slices.ContainsFunc(r.sightings, func(seen bus.ParsedComment) bool {
		return seen.Marked && seen.Message.Type.Asks()
	})
}

// applyChunk records the readings in one transaction, and holds back those that
// cannot be judged yet. inspectErr is a failure to ask the forge about them.
func (in *intake) applyChunk(ctx context.Context, g *group, chunk []*reading, inspectErr error) {
	var ready []*reading
	for _, r := range chunk {
		if inspectErr != nil || in.answerMayBeUnread(g, r) {
			in.hold(r.sightings)
			in.hold(r.unverified)
			continue
		}
		in.hold(r.unverified)
		if len(r.unverified) > 0 && !in.justPosted(r.unverified) {
			in.report(fmt.Errorf("#%d: the forge lists %s but does not say who wrote it; the next cycle asks again",
				r.number, r.unverified[0].Comment.URL))
		}
		ready = append(ready, r)
	}
	if len(chunk) > 0 {
		in.report(inspectErr)
	}
	if len(ready) == 0 {
		return
	}

	err := in.record(ctx, ready, func(tx *store.Tx, seqBefore int64) {
		for _, r := range ready {
			if len(r.unverified) == 0 {
				tx.Rescans.Delete(store.ItemKey(r.number))
			}
			if len(r.sightings) > 0 {
				in.touched[r.number] = true
			}
		}
		in.noteAwaitedDone(tx, seqBefore)
	})
	if err == nil {
		g.catchUp.madeProgress = true
		return
	}
	in.report(err)
	for _, r := range ready {
		in.hold(r.sightings)
	}
}
