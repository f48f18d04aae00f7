package cycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// seenRow is a comment that needs no second look until it changes.
type seenRow struct {
	Updated time.Time `json:"updated"`
	Hash    string    `json:"hash"`
}

// The feeds, as cursors are named in the log.
const (
	itemFeed    = "items"
	commentFeed = "comments"
	inlineFeed  = "inline"
)

// feedRead is how the read of one feed went.
type feedRead struct {
	name string
	from forge.Cursor
	now  time.Time
	tag  string
	rows int
	err  error
	// held keeps the cursor back: a row could not be dealt with yet.
	held bool
}

func readFeed[T any](ctx context.Context, s *session, name string, read func(context.Context, forge.Repo, forge.Cursor) (forge.Batch[T], error)) ([]T, *feedRead) {
	from := s.cursors.at(name)
	batch, err := read(ctx, s.Repo(), from)
	if err != nil {
		return nil, &feedRead{name: name, from: from, err: fmt.Errorf("the %s feed of %s: %w", name, s.Repo().Path(), err)}
	}
	return batch.Rows, &feedRead{name: name, from: from, now: batch.Now, tag: batch.Tag, rows: len(batch.Rows)}
}

// busPoll is one read of the bus.
type busPoll struct {
	*session
	first bool // the baseline was taken in this poll
	feeds map[forge.Kind]*feedRead
	list  *feedRead // of items
	// forgeNow is the forge's clock at the start.
	forgeNow time.Time
	// touched are the items that changed, and closing those that just closed.
	touched, closing map[int]bool
	problems         []error
}

// busNews is what a poll of the bus means for the rest of a cycle.
type busNews struct {
	active       bool
	pullsChanged bool
}

func (s *session) pollBus(ctx context.Context) (busNews, error) {
	if err := s.connect(ctx); err != nil {
		return busNews{}, err
	}
	p := &busPoll{session: s, touched: map[int]bool{}, closing: map[int]bool{}}
	if err := p.begin(ctx); err != nil {
		return busNews{}, err
	}
	before := s.agent.Seq
	arrivals := p.read(ctx)
	s.outage = slices.ContainsFunc(p.reads(), func(f *feedRead) bool { return f.err != nil })
	p.rescanTrusted()
	p.takeIn(ctx, arrivals)
	p.checkLabels()
	p.checkDone(before)
	if p.advance() {
		s.agent.LookedBack = true
		p.problems = append(p.problems, p.chase(ctx), p.checkAllClosed(ctx))
	}
	news := busNews{active: s.agent.Seq != before}
	for number := range p.touched {
		news.pullsChanged = news.pullsChanged || s.items.at(itemKey(number)).Pull
	}
	return news, errors.Join(p.problems...)
}

// read takes the items first: a comment that came before an item closed is then
// always among the comments of the poll that sees it closed.
func (p *busPoll) read(ctx context.Context) map[int][]bus.Sighting {
	var items []forge.Item
	items, p.list = readFeed(ctx, p.session, itemFeed, p.forge.Bus.Items)
	p.problems = append(p.problems, p.list.err)
	if forge.Is(p.list.err, forge.LoginNeeded, forge.RateLimited) {
		return nil // the other feeds would say the same
	}
	var comments, inline []forge.Comment
	var conversation, review *feedRead
	var both sync.WaitGroup
	readInline := func() { inline, review = readFeed(ctx, p.session, inlineFeed, p.forge.Bus.InlineComments) }
	switch {
	case p.Profile.Items == "issues" && !p.holdsPull():
		review = &feedRead{name: inlineFeed, from: p.cursors.at(inlineFeed), now: p.list.now, held: p.list.err != nil}
	case p.forge.Can.Parallel:
		both.Go(readInline)
	default:
		readInline()
	}
	comments, conversation = readFeed(ctx, p.session, commentFeed, p.forge.Bus.Comments)
	both.Wait()
	p.feeds = map[forge.Kind]*feedRead{forge.Conversation: conversation, forge.Inline: review}
	p.problems = append(p.problems, conversation.err, review.err)
	for _, f := range p.reads() {
		if !f.now.IsZero() && (p.forgeNow.IsZero() || f.now.Before(p.forgeNow)) {
			p.forgeNow = f.now
		}
	}
	for _, item := range items {
		p.observe(item)
	}
	return p.unseen(slices.Concat(comments, inline))
}

// holdsPull reports whether the agent has messages on a pull request.
func (p *busPoll) holdsPull() bool {
	for number := range p.index() {
		if row, known := p.items.get(itemKey(number)); !known || row.Pull {
			return true
		}
	}
	return false
}

func (p *busPoll) reads() []*feedRead {
	return append(slices.Collect(maps.Values(p.feeds)), p.list)
}

// unseen screens the comments that the skip set does not cover, by item.
func (p *busPoll) unseen(comments []forge.Comment) map[int][]bus.Sighting {
	arrivals := map[int][]bus.Sighting{}
	for _, c := range comments {
		seen := p.self.Screen(c)
		_, known := p.messages.get(c.Key())
		if row := p.seen.at(c.Key()); (seen.Verdict != bus.Prose || known) && (row.Hash != seen.Hash || !row.Updated.Equal(c.UpdatedAt)) {
			seen.Fresh = true
			arrivals[c.Number] = append(arrivals[c.Number], seen)
		}
	}
	return arrivals
}

// hold keeps back the feeds that these comments came from, so that they come again.
func (p *busPoll) hold(sightings []bus.Sighting) {
	for _, seen := range sightings {
		if f, ok := p.feeds[seen.Comment.Kind]; ok && seen.Fresh {
			f.held = true
		}
	}
}

// advance moves the cursor of each feed that was read whole, and reports whether
// all were. While nothing changes the cursors stay, and nothing is written.
func (p *busPoll) advance() (whole bool) {
	since := p.forgeNow.Add(-p.Profile.Overlap)
	var done []*feedRead
	stirred := !p.agent.LookedBack
	for _, f := range p.reads() {
		if f.err == nil && !f.held {
			done = append(done, f)
			stirred = stirred || f.rows > 0 || f.tag != f.from.Tag || !f.from.Since.Equal(p.list.from.Since)
		}
	}
	for _, row := range p.seen.rows {
		stirred = stirred || row.Updated.Before(since) // moving lets the skip set shrink
	}
	for _, f := range done {
		if stirred {
			p.cursors.put(f.name, forge.Cursor{Since: later(since, p.agent.Floor), Tag: f.tag})
		}
	}
	if whole = len(done) == 3; !whole {
		for number := range p.closing {
			p.items.edit(itemKey(number), func(row *itemRow) { row.LastWords = later(row.LastWords, p.forgeNow.Add(time.Second)) })
		}
	}
	return whole
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// commentsSince is the time from which a comment may come again, and the time
// from which both feeds will show every comment.
func (s *state) commentsSince() (earliest, latest time.Time) {
	a, b := s.cursors.at(commentFeed).Since, s.cursors.at(inlineFeed).Since
	if a.After(b) {
		return b, a
	}
	return a, b
}
