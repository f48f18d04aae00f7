package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/watch"
)

// Poll is one agent's part in one pass over the sources. It collects how each read went.
type Poll struct {
	Agent    *agent.Agent
	Schedule *Schedule
	// Everything reads sources before they are due, as far as quotas allow.
	Everything bool
	// Hosts is shared by all the polls of one pass.
	Hosts Hosts
	// Tried is set once any source has been tried.
	Tried bool
	// Changed holds the keys of the pull requests that a feed has shown to have changed in this pass.
	Changed map[string]bool

	started  time.Time
	early    map[string]bool
	problems []error
}

// NewPoll begins a poll.
func NewPoll(a *agent.Agent) *Poll {
	return &Poll{
		Agent: a, Schedule: Load(a), Hosts: Hosts{}, Changed: map[string]bool{},
		started: a.Now(), early: map[string]bool{},
	}
}

// ReadEarly has the poll read a source even if it is not due.
func (p *Poll) ReadEarly(key string) { p.early[key] = true }

// RecheckDiscussion has the next read of a pull request include its comments, even if they seem unchanged.
func (p *Poll) RecheckDiscussion(key string) {
	p.Schedule.Edit(key, func(status *Status) { status.Recheck = true })
}

// Wants reports whether the poll would read a source for its own sake.
func (p *Poll) Wants(src Source) bool {
	early := p.Everything || p.early[src.Key]
	return !src.Due.After(p.Agent.Now()) || early && src.Allowance.AffordsEarlyRead()
}

// Record notes how the read of a source went. A cancelled read says nothing about the source.
func (p *Poll) Record(ctx context.Context, src Source, pace watch.Pace, err error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	p.Tried = true
	p.Report(err)
	p.Hosts.Observe(src.Repo.Host, err)
	p.Schedule.Edit(src.Key, func(status *Status) {
		status.Last, status.Ended = p.started, p.Agent.Now()
		status.RetryAt, status.CatchingUp = forge.RetryAt(err), false
		if err == nil {
			status.Pace, status.Failures, status.Error = pace, 0, ""
			status.Recheck = false
		} else {
			status.Failures++
			status.Error = event.ClipError(err, 500)
		}
	})
}

// FeedRead is how the read of the feeds of an agent's own repository went.
type FeedRead struct {
	Err error
	// HadActivity is set if it added events, and PullsChanged if a pull request changed.
	HadActivity, PullsChanged bool
	// CatchingUp is set if it made progress, which is kept, and has more to read.
	CatchingUp bool
}

// RecordHome is Record for the agent's own repository. otherErr is for what was
// read beside the feeds.
func (p *Poll) RecordHome(ctx context.Context, src Source, read FeedRead, otherErr error) {
	before := p.Schedule.Statuses[Home]
	p.Record(ctx, src, watch.Recent, forge.Join(read.Err, otherErr))
	p.Schedule.Edit(Home, func(status *Status) {
		if src.Allowance.can.NoBus == "" && p.Agent.ReadsMessages() {
			status.RetryAt = forge.RetryAt(read.Err) // messages do not wait for the quota of pull requests
		}
		if read.HadActivity {
			status.IdlePolls = 0
		} else {
			status.IdlePolls++
		}

		switch {
		case read.CatchingUp && (read.Err == nil || ctx.Err() != nil):
			// Running out of time or steps is neither a failure nor proof of health.
			status.CatchingUp = true
			status.Failures, status.Error = before.Failures, before.Error
		case read.Err == nil:
			status.UpToDate = p.started
		}
	})
}

// Report adds to the poll's problems, unless err is nil or among them.
func (p *Poll) Report(err error) {
	same := func(known error) bool { return known.Error() == err.Error() }
	if err != nil && !slices.ContainsFunc(p.problems, same) {
		p.problems = append(p.problems, err)
	}
}

// Err returns why some sources could not be read.
func (p *Poll) Err() error { return forge.Join(p.problems...) }

// Hosts holds the time-out of each host that has not answered in this pass.
// Trying such a host again would only cost another wait.
type Hosts map[string]error

// Observe remembers a host if err is a time-out.
func (h Hosts) Observe(host string, err error) {
	if forge.TimedOut(err) && h[host] == nil {
		h[host] = err
	}
}

// Reader is an agent that has a source.
type Reader struct {
	*Poll
	Source Source
}

// Task is one thing to fetch, and the agents that its result is applied to.
type Task struct {
	// Client is nil if there is none for the host, and Err then says why.
	Client  *forge.Client
	Err     error
	Readers []Reader
}

// Blocked returns why the task must not be tried now, if so.
func (t Task) Blocked() error {
	first := t.Readers[0]
	if t.Err != nil {
		return t.Err
	}
	if err := first.Hosts[first.Source.Repo.Host]; err != nil {
		return err
	}
	return AllowanceFor(first.Agent, first.Source.Kind, first.Source.Repo).CheckReserve()
}

// Fail records an error for all of the task's readers.
func (t Task) Fail(ctx context.Context, err error) {
	for _, r := range t.Readers {
		r.Record(ctx, r.Source, watch.Recent, err)
	}
}

// Plan lists the sources of one kind to fetch now. One that is due for any agent
// is fetched for all that have it under the same login.
//
// Where pull requests are read in batches, one that is half way to being due
// joins a due one of its own pace or a slower one, so that each pace ends up as
// one sweep and a quick pull request does not drag a slow one along.
func Plan(polls []*Poll, kind forge.Source) []Task {
	tasks := allTasks(polls, kind)

	slowestDue := map[*forge.Client]time.Duration{}
	for _, task := range tasks {
		for _, r := range task.Readers {
			if r.Wants(r.Source) {
				slowestDue[task.Client] = max(slowestDue[task.Client], r.Source.Interval)
			}
		}
	}
	return slices.DeleteFunc(tasks, func(task Task) bool {
		return !slices.ContainsFunc(task.Readers, func(r Reader) bool {
			src, now := r.Source, r.Agent.Now()
			halfDue := now.Sub(src.Status.Last) >= src.Due.Sub(now)
			joinsBatch := kind == forge.SourcePulls && src.Allowance.batched() && src.Interval <= slowestDue[task.Client]
			return r.Wants(src) || halfDue && joinsBatch
		})
	})
}

// allTasks groups the polls' sources by what they ask of which client. It leaves
// out those that have a rate limit to wait out.
func allTasks(polls []*Poll, kind forge.Source) (tasks []Task) {
	type question struct {
		client  *forge.Client
		subject string
	}
	index := map[question]int{}
	for _, p := range polls {
		for _, src := range p.Schedule.Sources() {
			limited := src.Status.RetryAt.After(p.Agent.Now())
			if src.Kind != kind || p.Agent.Log.Err() != nil || limited && !p.Wants(src) {
				continue
			}
			client, err := p.Agent.Client(src.Repo.Host)
			q := question{client, src.subject()}
			i, known := index[q]
			if !known {
				i = len(tasks)
				index[q] = i
				tasks = append(tasks, Task{Client: client, Err: err})
			}
			tasks[i].Readers = append(tasks[i].Readers, Reader{Poll: p, Source: src})
		}
	}
	return tasks
}

// subject is the same for the sources of different agents that one read can serve.
func (src Source) subject() string {
	if src.Kind == forge.SourceRuns {
		query := src.Watches[0].Query()
		return fmt.Sprint(src.Repo.Key(), query.RunTarget, query.After)
	}
	return src.Repo.Key() + " " + src.Key
}
