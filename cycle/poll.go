package cycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// degradedAfter is how many reads of a source must fail in a row to be worth telling.
const degradedAfter = 3

// Reach is which sources a cycle reads.
type Reach int

// The reaches.
const (
	// Due reads the sources whose time has come.
	Due Reach = iota
	// All reads every source now, as far as quotas allow.
	All
	// None reads nothing, but still fires timers.
	None
)

// Report is how a cycle went.
type Report struct {
	Delivered int
	// Unread is why some sources could not be read. The others were.
	Unread error
	// Next is when a source or a timer is next due, and Timer when a timer is.
	// They are zero for never.
	Next, Timer time.Time
	// Ended says why there is nothing more to wait for, if so.
	Ended string
}

// Cycle reads, records, marks and, if d has a Hand, delivers. A context that
// ends during the reading still leaves what was read to be delivered. The error
// is for the log or the hand-over; trouble with a forge is in the Report.
func (e *Engine) Cycle(ctx context.Context, reach Reach, d Delivery) (report Report, err error) {
	var visited bool
	err = e.update(ctx, func(s *session) error {
		p := &poll{session: s, reach: reach, sched: s.loadSchedule(), delivering: d.Hand != nil}
		p.run(ctx)
		visited, report.Unread = p.visited, errors.Join(p.problems...)
		if err := s.commit(); err != nil {
			return err
		}
		if p.read {
			s.saveSchedule(p.sched)
		}
		if p.visited {
			s.runEffects(ctx)
		}
		report.Next, report.Timer = s.nextDue(p.sched)
		report.Ended = s.ended()
		if d.Hand == nil || errors.Is(ctx.Err(), context.Canceled) {
			return nil
		}
		report.Delivered, err = s.deliver(d)
		return err
	})
	if err == nil && visited {
		e.tendArchived(ctx, reach)
	}
	return report, err
}

// poll is one round over an agent's sources.
type poll struct {
	*session
	reach      Reach
	sched      schedule
	delivering bool
	started    time.Time
	// read is set once any source has been tried, and visited once home has.
	read, visited bool
	problems      []error
}

func (p *poll) run(ctx context.Context) {
	p.started = p.now()
	p.followRename()
	p.runTimers()
	if p.reach == None {
		return
	}
	sources := p.sources(p.sched)
	if len(sources) > 0 && sources[0].key == homeSource && p.wants(sources[0]) {
		p.visitHome(ctx)
		sources = p.sources(p.sched)
	}
	due := p.duePulls(sources)
	// Another agent may have taken a pull request over since home was visited.
	if !p.visited && anyFeedback(due) {
		p.syncFeedback()
		due = p.duePulls(p.sources(p.sched))
	}
	p.confirmHeads(ctx)
	p.readPulls(ctx, due)
	for _, src := range sources {
		if src.kind == forge.SourceRuns && p.wants(src) && ctx.Err() == nil {
			pace, err := p.readRun(ctx, src)
			p.note(ctx, src.key, pace, err)
		}
	}
	if p.read {
		p.runTimers()
		p.expire()
		p.judgeHealth()
	}
}

// wants reports whether this poll reads a source.
func (p *poll) wants(src source) bool {
	return !src.due.After(p.now()) || p.reach == All && p.affordsEarly(src)
}

func (p *poll) affordsEarly(src source) bool {
	l := p.limit(src)
	return !l.can.Metered || l.left > 0.75
}

func (p *poll) visitHome(ctx context.Context) {
	p.visited = true
	news := busNews{pullsChanged: p.reach == All && p.affordsEarly(source{kind: forge.SourcePulls, repo: p.Repo()})}
	client, err := p.client(p.Repo())
	if err == nil && client.Bus != nil {
		news, err = p.pollBus(ctx)
	}
	p.note(ctx, homeSource, watch.Recent, errors.Join(err, p.followBranch(ctx, news.pullsChanged)))
	p.syncFeedback()
	home := p.sched.Slots[homeSource]
	if client != nil && client.Bus != nil {
		home.RetryAt = forge.RetryAt(err) // messages do not wait for the quota of pull requests
	}
	if home.Quiet++; news.active {
		home.Quiet = 0
	}
	p.sched.Slots[homeSource] = home
}

// note records how the read of a source went.
func (p *poll) note(ctx context.Context, key string, pace watch.Pace, err error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	sl := p.sched.Slots[key]
	sl.Last, sl.Ended, sl.RetryAt = p.started, p.now(), forge.RetryAt(err)
	if err == nil {
		sl.Pace, sl.Failures, sl.Error = pace, 0, ""
	} else {
		sl.Failures, sl.Error = sl.Failures+1, event.Clip(err.Error(), 500)
		if !slices.ContainsFunc(p.problems, func(told error) bool { return told.Error() == err.Error() }) {
			p.problems = append(p.problems, err)
		}
	}
	p.sched.Slots[key], p.read = sl, true
}

// checkReserve refuses a read that would eat into the user's share of a quota.
func (s *session) checkReserve(src source) error {
	l := s.limit(src)
	if l.left > reserve {
		return nil
	}
	err := forge.Errorf(forge.RateLimited, "watches resume when it resets", "only %d of %d is left of the %s quota on %s, which is kept for your own use",
		l.quota.Remaining, l.quota.Limit, l.quota.Name, src.repo.Host)
	err.RetryAt = l.quota.Reset
	return err
}

// judgeHealth tells once that reading has been failing, and once that it works again.
func (p *poll) judgeHealth() {
	live := map[string]bool{}
	for _, src := range p.sources(p.sched) {
		live[src.key] = true
	}
	maps.DeleteFunc(p.sched.Slots, func(key string, _ slot) bool { return !live[key] })
	var worst slot
	for _, key := range slices.Sorted(maps.Keys(p.sched.Slots)) {
		if sl := p.sched.Slots[key]; sl.Failures > worst.Failures {
			worst = sl
		}
	}
	e := event.Event{Time: p.now(), Repo: p.Repo().String(), Audience: event.Agent}
	switch told := p.agent.Degraded; {
	case p.agent.Archived:
	case told == "" && worst.Failures >= degradedAfter:
		e.ID, e.Type, e.Reason = forge.Digest("degraded", p.Agent.Dir(), e.Time.String()), event.Degraded, worst.Error
		e.Summary = fmt.Sprintf("the last %d reads failed, so events may come late; none is lost", worst.Failures)
		p.raise(e, mark{Due: true, User: true})
		p.agent.Degraded = e.ID
	case told != "" && worst.Failures == 0:
		e.ID, e.Type, e.Summary = forge.Digest("recovered", told), event.Recovered, "reads work again"
		p.raise(e, mark{Due: true})
		if _, live := p.marks.get(told); live {
			p.marks.edit(told, func(m *mark) { m.User = false })
		}
		p.agent.Degraded = ""
	}
}

func (p *poll) runTimers() {
	for id, w := range p.watches.all() {
		if w.Kind == watch.Timer && !w.Due.After(p.now()) {
			p.raise(w.Fire(p.now()), mark{Due: true})
			p.watches.drop(id)
		}
	}
}

// expire ends a watch after the first read past its time, since what came true
// before the end still deserves to be told.
func (p *poll) expire() {
	for id, w := range p.watches.all() {
		if w.Kind == watch.Plain && !p.sched.Slots[p.sourceKey(w)].Last.Before(w.Expires) {
			p.raise(w.End(p.sourceName(w.Repo), p.urlOf(w), "it expired", p.now()), mark{Due: true})
			p.watches.drop(id)
		}
	}
}

// soonest takes zero for never.
func soonest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (s *state) nextTimer() (due time.Time) {
	for _, w := range s.watches.rows {
		due = soonest(due, w.Due)
	}
	return due
}

func (s *session) nextDue(sched schedule) (next, timer time.Time) {
	for _, src := range s.sources(sched) {
		next = soonest(next, later(src.due, s.now()))
	}
	timer = s.nextTimer()
	return soonest(next, timer), timer
}
