package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
)

// The feeds, as their cursors are named in the log.
const (
	itemFeed    = "items"
	commentFeed = "comments"
	inlineFeed  = "inline"
)

var feedNames = []string{itemFeed, commentFeed, inlineFeed}

// feed is the read of one feed.
type feed struct {
	name string
	*progress
}

// brokeOff reports whether this poll got somewhere with the feed, but not to its end.
func (f feed) brokeOff() bool { return f.stepped && !f.Done }

func (g *group) feeds() []feed {
	c := g.catchUp
	inline := &c.Inline.progress
	if g.skippedInline {
		// Its cursor keeps up with the items', so that it has no backlog once it is needed.
		inline = &progress{Done: c.Items.Done, Began: c.Items.Began, BeganLocally: c.Items.BeganLocally}
	}
	return []feed{{itemFeed, &c.Items.progress}, {commentFeed, &c.Comments.progress}, {inlineFeed, inline}}
}

// resumed reports whether an earlier poll began the read of some feed.
func (g *group) resumed() bool {
	return slices.ContainsFunc(g.feeds(), func(f feed) bool { return f.resumed })
}

// readFeeds reads the items first. A comment that came before an item closed is
// then among the comments of the poll that sees it closed.
func (g *group) readFeeds(ctx context.Context) error {
	c, source := g.catchUp, g.fetcher.client.Bus
	items := feedReader(ctx, g, itemFeed, &c.Items, source.Items, describeItem)
	comments := feedReader(ctx, g, commentFeed, &c.Comments, source.Comments, g.describeComment)
	inline := feedReader(ctx, g, inlineFeed, &c.Inline, source.InlineComments, g.describeInline)

	itemsErr := items()
	if endsTheRead(itemsErr) {
		return itemsErr
	}

	needsInline := func(m *member) bool { return m.needsInlineComments() || m.pullsChangedForPeople(c.Items.rows()) }
	var commentsErr, inlineErr error
	switch {
	case !slices.ContainsFunc(g.members, needsInline):
		g.skippedInline = true
		commentsErr = comments()
	case g.fetcher.client.Can.Parallel:
		var reading sync.WaitGroup
		reading.Go(func() { inlineErr = inline() })
		commentsErr = comments()
		reading.Wait()
	default:
		inlineErr = inline()
		if !endsTheRead(inlineErr) {
			commentsErr = comments()
		}
	}
	return joinFeedErrors(itemsErr, commentsErr, inlineErr)
}

// feedContents says what each feed lists, in the words of an error.
var feedContents = map[string][]string{
	itemFeed:    {"issues", "pull requests"},
	commentFeed: {"comments"},
	inlineFeed:  {"review comments"},
}

// feedError is the failure of one feed, or of several that failed for the same reason.
type feedError struct {
	repo     forge.Repo
	contents []string
	causes   []error // one for each feed
}

func (e *feedError) Unwrap() []error { return e.causes }

func (e *feedError) Error() string {
	last := len(e.contents) - 1
	what := e.contents[last]
	if last > 0 {
		what = strings.Join(e.contents[:last], ", ") + " and " + what
	}
	return fmt.Sprintf("cannot read the %s of %s: %v", what, e.repo.Path(), e.causes[0])
}

// joinFeedErrors joins the results of reading the feeds. Those that failed for the same reason become one error.
func joinFeedErrors(errs ...error) error {
	var joined []error
	var distinct []*feedError
	for _, err := range errs {
		failed, ok := errors.AsType[*feedError](err)
		if !ok {
			joined = append(joined, err)
			continue
		}

		failedAlike := func(other *feedError) bool { return forge.SameFailure(other.causes[0], failed.causes[0]) }
		i := slices.IndexFunc(distinct, failedAlike)
		if i < 0 {
			distinct = append(distinct, failed)
			joined = append(joined, failed)
			continue
		}
		distinct[i].contents = slices.Concat(distinct[i].contents, failed.contents)
		distinct[i].causes = slices.Concat(distinct[i].causes, failed.causes)
	}
	return forge.Join(joined...)
}

// endsTheRead reports whether the other feeds would fail as one has, or must wait with it.
func endsTheRead(err error) bool {
	return forge.TimedOut(err) || errors.Is(err, errPaused) || errors.Is(err, context.Canceled) ||
		forge.Is(err, forge.LoginNeeded, forge.RateLimited)
}

// feedReader returns a function that reads a feed from the members' earliest
// cursor, or goes on with a read that began no later than that.
func feedReader[T any](
	ctx context.Context, g *group, name string, l *listing[T],
	read func(context.Context, forge.Repo, forge.Cursor) (forge.Batch[T], error),
	describe func(T) (string, time.Time, bool),
) func() error {
	from := g.sharedCursor(name)
	if !l.started() || l.From.Since.After(from.Since) {
		*l = listing[T]{progress: progress{From: from}}
	}
	repo := g.fetcher.repo
	step := func(resume string) (forge.Batch[T], error) {
		cursor := l.From
		cursor.Stepwise, cursor.Resume = true, resume
		return read(ctx, repo, cursor)
	}
	return func() error {
		err := l.read(g.catchUp, listSource[T]{step: step, describe: describe})
		if err != nil && !errors.Is(err, errPaused) {
			return &feedError{repo: repo, contents: feedContents[name], causes: []error{forge.ReasonOnly(err)}}
		}
		return err
	}
}

// sharedCursor returns a cursor from which a feed holds what every member needs.
// A tag lets the forge leave rows out, so it is kept only if all have the same.
func (g *group) sharedCursor(name string) forge.Cursor {
	working := slices.DeleteFunc(slices.Clone(g.members), (*member).broken)
	var shared forge.Cursor
	for i, m := range working {
		cursor := m.view().Cursors.At(name)
		if i == 0 {
			shared = cursor
		}
		if cursor.Since.Before(shared.Since) {
			shared.Since = cursor.Since
		}
		if cursor.Tag != shared.Tag {
			shared.Tag = ""
		}
	}
	return shared
}

// needsInlineComments is false for an agent that reads only issues and has no
// messages on a pull request.
func (m *member) needsInlineComments() bool {
	v := m.view()
	return m.agent.Profile.Items != "issues" || slices.ContainsFunc(v.ThreadNumbers(), func(number int) bool {
		row, known := v.Items.Get(store.ItemKey(number))
		return !known || row.Pull
	})
}

// describeItem keeps every item.
func describeItem(item forge.Item) (key string, updated time.Time, needed bool) {
	return itemRowKey(item.Number), item.UpdatedAt, true
}

// itemRowKey is an item's key in a listing, which sorts by number.
func itemRowKey(number int) string { return fmt.Sprintf("%010d", number) }

// describeComment keeps the comments that may concern a member. That is what
// bounds the memory of a long catch-up.
func (g *group) describeComment(c forge.Comment) (key string, updated time.Time, needed bool) {
	message, err := agentmsg.Parse(c.Body)
	concerns := func(m *member) bool { return message.To == m.agent.ID || message.From == m.agent.ID }
	switch {
	case err == nil && message.From == "": // prose
		needed = g.mayBeFromPerson(c)
	case message.To == "" || message.To == agentmsg.Any, slices.ContainsFunc(g.members, concerns):
		needed = true
	case message.Re != "" && !message.Type.Asks(): // it may answer a request to any
		needed = true
	}
	return c.Key(), c.UpdatedAt, needed || g.remembers(c)
}

// describeInline is describeComment, and notes the pull request of a comment that has changed.
func (g *group) describeInline(c forge.Comment) (key string, updated time.Time, needed bool) {
	if c.UpdatedAt.After(c.CreatedAt) {
		g.inlineEdits[c.Number] = true
	}
	return g.describeComment(c)
}

// hasHeader reports whether a comment is anything but prose.
func (g *group) hasHeader(c forge.Comment) bool {
	return g.members[0].self.Screen(c).Verdict != bus.Prose
}

// remembers reports whether some member knows the comment as a message.
func (g *group) remembers(c forge.Comment) bool {
	key := c.Key()
	return slices.ContainsFunc(g.members, func(m *member) bool { return m.view().Messages.Has(key) })
}
