package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
)

// A catch-up pauses after this many steps. serve pauses early, to get back to its other agents.
const (
	maxSteps       = 20_000
	maxServedSteps = 50
)

// Result is the result of reading one agent's feeds.
type Result struct {
	schedule.FeedRead
	// Messenger is for running the effects that the read has queued.
	Messenger *Messenger
	// Outage is set if a feed could not be read.
	Outage bool
	// InlineEdits lists the pull requests on which an inline comment may have been edited. The feed shows
	// that at no extra cost, while a read of the pull request may miss it.
	InlineEdits []int
	// ChangedPulls lists the pull requests that the feeds show to have changed.
	ChangedPulls []int
}

// Poll reads a repository's feeds once for all of a task's agents, and applies
// them to each. It returns a result for each of the task's readers.
//
// A poll takes these steps, each a fetch followed by transactions:
//
//  1. On the first poll, and when the scope has changed, take the baseline (baseline.go).
//  2. Read the three feeds (feeds.go), and record the items that changed (items.go).
//  3. Read the summaries of the reviews on the pull requests among those (summaries.go).
//  4. Turn the comments into events, a chunk at a time (queue.go).
//  5. Move the cursors (cursors.go).
//  6. Send reminders (reminders.go), and check the stop condition (stopcondition.go).
func Poll(ctx context.Context, task schedule.Task) []Result {
	results := make([]Result, len(task.Readers))
	pollOnce := func() (readAgain bool) {
		for _, g := range formGroups(task, results) {
			g.run(ctx)
			readAgain = readAgain || g.readAgain
		}
		return readAgain
	}
	readAgain := pollOnce()
	if readAgain && ctx.Err() == nil {
		pollOnce()
	}
	return results
}

// group is a set of agents whose feeds are read together, with one set of requests.
type group struct {
	members []*member
	hosts   schedule.Hosts
	// everything is set in a poll that must show the forge as it is now.
	everything bool
	fetcher    *fetcher
	catchUp    *catchUp
	// inlineEdits collects the numbers for Result.InlineEdits.
	inlineEdits map[int]bool
	// skippedInline is set if no member needed the feed of inline comments.
	skippedInline bool
	// suspended is set if the poll was cut short after some progress, which is saved.
	// readAgain is set if it ran to its end, but did not show the forge as it is now.
	suspended, readAgain bool
}

// member is one agent in a group, with its state during the poll.
type member struct {
	*Messenger
	schedule *schedule.Schedule
	result   *Result
	problems []error

	// tookBaseline is set if the baseline was taken in this poll.
	tookBaseline bool
	// forgeNow is the forge's clock when the read began, as far as it can be believed.
	forgeNow time.Time
	// changedItems holds the items that changed.
	changedItems map[int]bool
	// closing holds the items that just closed, with the time until which their comments count.
	closing map[int]time.Time
	// retryFrom has, for each feed with rows that must be read again, the time of the oldest such row.
	retryFrom map[string]time.Time
	// summariesDue holds the pull requests whose review summaries this poll is to read. summariesToRetry holds
	// those whose summaries could not all be read or processed.
	summariesDue, summariesToRetry map[int]bool
}

// report records a problem for the member's result. A pause is not a problem.
func (m *member) report(err error) {
	if err != nil && !errors.Is(err, errPaused) {
		m.problems = append(m.problems, err)
	}
}

// broken reports whether the agent's log has failed, and so accepts no more writes.
func (m *member) broken() bool { return m.agent.Log.Err() != nil }

// formGroups puts a task's agents into groups that can continue from the same checkpoint.
func formGroups(task schedule.Task, results []Result) (groups []*group) {
	type point struct {
		checkpointID  string
		needsBaseline bool
	}
	byPoint := map[point]*group{}
	for i, r := range task.Readers {
		a := r.Agent
		saved := disk.LoadJSON[checkpoint](checkpointPath(a))
		at := point{checkpointID: saved.ID, needsBaseline: needsBaseline(a)}
		if byPoint[at] == nil {
			byPoint[at] = newGroup(task.Client, r.Poll, saved)
			groups = append(groups, byPoint[at])
		}

		g := byPoint[at]
		results[i].Messenger = New(a)
		g.catchUp.agents = append(g.catchUp.agents, a)
		g.members = append(g.members, &member{
			Messenger:        results[i].Messenger,
			schedule:         r.Schedule,
			result:           &results[i],
			changedItems:     map[int]bool{},
			closing:          map[int]time.Time{},
			retryFrom:        map[string]time.Time{},
			summariesToRetry: map[int]bool{},
		})
	}
	return groups
}

func newGroup(client *forge.Client, first *schedule.Poll, saved checkpoint) *group {
	g := &group{hosts: first.Hosts, everything: first.Everything, fetcher: newFetcher(client, first.Agent.Repo())}
	g.inlineEdits = map[int]bool{}
	g.catchUp = &catchUp{checkpoint: saved, stepsLeft: maxSteps, savedAt: first.Agent.Now()}
	if first.Schedule.Served {
		g.catchUp.stepsLeft = maxServedSteps
	}
	g.fetcher.lookups = &g.catchUp.Lookups
	return g
}

// run polls for the group, and fills in each member's result.
func (g *group) run(ctx context.Context) {
	seqBefore := map[*member]int64{}
	for _, m := range g.members {
		seqBefore[m] = m.view().Agent.Seq
	}

	host := g.fetcher.repo.Host
	err := g.hosts[host]
	if err == nil {
		err = g.fetchAndApply(ctx)
	}

	for _, m := range g.members {
		m.report(err)
		r := m.result
		r.Err = errors.Join(m.problems...)
		r.CatchingUp = g.suspended || g.readAgain
		r.Outage = err != nil && !errors.Is(err, errPaused)
		if r.CatchingUp && ctx.Err() != nil {
			r.Err = fmt.Errorf("still catching up on %s; what was read is kept, and the next cycle goes on: %w",
				g.fetcher.repo.Path(), ctx.Err())
		}
		g.hosts.Observe(host, r.Err)
		r.InlineEdits = slices.AppendSeq(r.InlineEdits, maps.Keys(g.inlineEdits))
		r.HadActivity = r.HadActivity || m.view().Agent.Seq != seqBefore[m]
		for number := range m.changedItems {
			if m.view().Items.At(store.ItemKey(number)).Pull {
				r.PullsChanged = true
				r.ChangedPulls = append(r.ChangedPulls, number)
			}
		}
	}
}

// fetchAndApply takes the steps that Poll lists. It returns an error only if that concerns all members.
func (g *group) fetchAndApply(ctx context.Context) error {
	for _, m := range g.members {
		if err := m.connectThrough(ctx, g.fetcher); err != nil {
			return err
		}
		m.recordOptIns(ctx)
	}

	if err := g.takeBaseline(ctx); err != nil {
		return g.suspend(err)
	}

	feedErr := g.readFeeds(ctx)
	if forge.TimedOut(feedErr) {
		g.fetcher.timeout = feedErr
	}

	// Apply nothing while a feed is half read: a request may have its answer in the other half.
	if ctx.Err() != nil || slices.ContainsFunc(g.feeds(), feed.brokeOff) {
		return g.suspend(cmp.Or(feedErr, ctx.Err()))
	}

	movedCursor := g.repairFutureTimes(ctx)
	if movedCursor {
		g.readAgain = feedErr == nil
		return errors.Join(feedErr, g.catchUp.discard())
	}

	for _, m := range g.members {
		m.applyItems(ctx, g)
	}

	if err := g.readSummaries(ctx); err != nil {
		return g.suspend(err)
	}
	if err := g.processComments(ctx); err != nil {
		return g.suspend(err)
	}

	outdated := g.outdated()
	for _, m := range g.members {
		// Reminders and the stop condition conclude that something has not happened, which only a complete
		// and current read can show.
		complete := m.moveCursors(ctx, g)
		if complete && !outdated {
			m.report(m.remind(ctx))
			m.report(m.checkAllClosed(ctx))
		}
	}

	g.readAgain = outdated && feedErr == nil
	return errors.Join(feedErr, g.catchUp.finish())
}

// outdated reports whether this poll finished a read that began too long ago. Such a read shows the forge as
// it was then, so a new one must follow.
func (g *group) outdated() bool {
	a := g.members[0].agent
	return slices.ContainsFunc(g.feeds(), func(f feed) bool {
		return f.resumed && (g.everything || a.Now().Sub(f.BeganLocally).Abs() > a.Profile.Interval)
	})
}

// suspend ends a poll that was cut short, and saves what it has fetched.
func (g *group) suspend(cause error) error {
	if !g.catchUp.madeProgress {
		return cause
	}
	if err := g.catchUp.save(); err != nil {
		return err
	}
	g.suspended = true
	return cause
}

// readThread reads an item's thread in steps. It reports whether the comments
// are current, which they are not if an earlier poll read some of them.
func (g *group) readThread(ctx context.Context, item forge.Item) (comments []forge.Comment, current bool, err error) {
	f, c := g.fetcher, g.catchUp
	if comments, ok := f.threads[item.Number]; ok {
		return comments, true, nil
	}

	lister, stepwise := f.client.Bus.(forge.StepLister)
	if !stepwise {
		comments, err = f.thread(ctx, item)
		return comments, true, err
	}

	if c.Threads == nil {
		c.Threads = map[int]*listing[forge.Comment]{}
	}

	l := cmp.Or(c.Threads[item.Number], &listing[forge.Comment]{})
	c.Threads[item.Number] = l
	err = l.read(c, listSource[forge.Comment]{
		step: func(resume string) (forge.Batch[forge.Comment], error) {
			return unlessTimedOut(f, func() (forge.Batch[forge.Comment], error) {
				return f.threadStep(ctx, lister, item, resume)
			})
		},
		describe: func(comment forge.Comment) (string, time.Time, bool) {
			needed := g.hasHeader(comment) || g.remembers(comment) || g.mayBeFromPerson(comment)
			return comment.Key(), comment.UpdatedAt, needed
		},
	})
	if err == nil && !l.resumed {
		f.threads[item.Number] = l.rows()
	}
	return l.rows(), !l.resumed, err
}
