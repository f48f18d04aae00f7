package watch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// RunMemory is what a watch on a run or a workflow remembers.
type RunMemory struct {
	RepoID string `json:"repo_id"`
	// Tag is the tag of the last read, with which the next is made conditional.
	Tag string `json:"tag,omitempty"`
	URL string `json:"url,omitempty"`
	// Active is set while a watched run is in progress.
	Active bool `json:"active,omitempty"`
	// Attempt is the first attempt at a single run that has not been seen finished.
	Attempt int `json:"attempt,omitempty"`
	// A workflow's run is watched if its number is above After and it was created
	// no earlier than Since, by the forge's clock.
	After int64     `json:"after,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Judged has the last finished attempt at each run above After.
	Judged map[int64]int `json:"judged,omitempty"`
	// Endings has each run's state at the last read, by its number, where the forge does not number attempts.
	Endings map[int64]string `json:"endings,omitempty"`
	// Waiting has the ids of the events that have reported an unfinished run as waiting for a person.
	Waiting map[string]bool `json:"waiting,omitempty"`
}

const (
	// rerunWindow is how many finished runs a kept watch still follows for re-runs.
	rerunWindow = 20
	// listLag is how long a lower run number may take to appear in the list.
	listLag = 2 * time.Minute
)

// Query returns the read that the watch needs next. The branch is filtered here, not
// by the forge, so that runs on other branches move After too.
func (w Watch) Query() forge.RunQuery {
	q := forge.RunQuery{RunTarget: w.Run, After: w.Runs.After, Tag: w.Runs.Tag}
	q.Branch = ""
	if !w.Started {
		q.After = -1
	}
	return q
}

// InProgress lists the unfinished runs on the watch's branch.
func (w Watch) InProgress(runs []forge.Run) []forge.Run {
	return filter(runs, func(r forge.Run) bool { return !r.Done && w.onBranch(r) })
}

// onBranch reports whether a run is on the watch's branch. A fork's branch of the same name is not.
func (w Watch) onBranch(r forge.Run) bool {
	return w.Run.Branch == "" || (r.Branch == w.Run.Branch && !r.FromFork)
}

// includesRun reports whether a workflow's run is on the watch's branch and no older than the watch.
func (w Watch) includesRun(r forge.Run) bool {
	predatesWatch := !r.CreatedAt.IsZero() && r.CreatedAt.Before(w.Runs.Since)
	return w.onBranch(r) && !predatesWatch
}

// isOnSingleRun reports whether the watch is on one run, as opposed to a workflow.
func (w Watch) isOnSingleRun() bool { return w.Run.Run > 0 }

// StepRun applies a read of runs to a watch on a run or a workflow.
// It returns the events, and the watch if it continues.
func StepRun(w Watch, read forge.Batch[forge.Run], rules Rules, now time.Time) Outcome {
	finished := w.recordRuns(read)
	endsAtFirstResult := !w.Keep || w.Run.Attempt > 0

	var out Outcome
	for _, r := range finished {
		eventType, wanted := w.eventTypeFor(r)
		if !wanted {
			if endsAtFirstResult && w.isOnSingleRun() {
				ended := w.End(rules.Source, r.URL, "the run finished without failing", now)
				return Outcome{Notices: []Notice{{Event: ended}}}
			}
			continue
		}

		e := w.annotate(w.runEvent(eventType, r, now), rules.Source, endsAtFirstResult)
		out.Notices = append(out.Notices, Notice{Event: e, Run: &r})
		if endsAtFirstResult {
			return out
		}
	}

	out.Notices = append(out.Notices, w.waitingNotices(read.Rows, rules.Source, now)...)
	out.Live = []Watch{w}
	return out
}

// recordRuns updates the watch from a read, and returns the attempts that have finished since the last one.
func (w *Watch) recordRuns(read forge.Batch[forge.Run]) (finished []forge.Run) {
	runs := slices.SortedFunc(slices.Values(read.Rows), func(a, b forge.Run) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Attempt, b.Attempt))
	})
	w.numberAttempts(runs)

	switch {
	case w.isOnSingleRun():
		finished = w.followRun(runs)
	case !w.Started:
		// A workflow's first read only sets the point from which runs are watched.
		w.Runs.Since = read.Now
		if len(runs) > 0 {
			w.Runs.After = runs[len(runs)-1].Number
		}
	case len(runs) > 0 || read.Tag != w.Runs.Tag:
		finished = w.followWorkflow(runs, read.Now)
	}

	w.Runs.Tag = read.Tag
	w.Misses = 0
	w.Started = true
	return finished
}

// followRun records the attempts at a single run, and returns those that have newly finished.
func (w *Watch) followRun(attempts []forge.Run) (finished []forge.Run) {
	for _, r := range attempts {
		if r.Attempt < w.Runs.Attempt {
			continue
		}

		w.Runs.URL = r.URL
		w.Runs.Active = isActive(r)
		w.Runs.Attempt = r.Attempt
		if r.Done {
			w.Runs.Attempt++
			finished = append(finished, r)
		}
	}
	return finished
}

// followWorkflow records a workflow's runs, which must be sorted, and returns those that have newly finished.
func (w *Watch) followWorkflow(runs []forge.Run, forgeNow time.Time) (finished []forge.Run) {
	runs = filter(runs, func(r forge.Run) bool { return r.Number > w.Runs.After })

	lastFinished := map[int64]int{}
	w.Runs.Active = false
	for _, r := range filter(runs, w.includesRun) {
		lastFinished[r.Number] = w.Runs.Judged[r.Number]
		if r.Done && r.Attempt > lastFinished[r.Number] {
			lastFinished[r.Number] = r.Attempt
			finished = append(finished, r)
		}
		if isActive(r) {
			w.Runs.Active = true
		}
	}

	for _, r := range runs[:w.countRetiredRuns(runs, forgeNow)] {
		w.Runs.After = r.Number
		delete(lastFinished, r.Number)
	}
	w.Runs.Judged = lastFinished
	return finished
}

// countRetiredRuns returns how many of the oldest runs need not be read again.
func (w Watch) countRetiredRuns(runs []forge.Run, forgeNow time.Time) int {
	count := 0
	for _, r := range runs {
		awaited := !r.Done && w.includesRun(r)
		if awaited || forgeNow.Sub(r.CreatedAt) <= listLag {
			break
		}
		count++
	}

	if w.Keep {
		count = min(count, max(0, len(runs)-rerunWindow))
	}
	return count
}

// isActive reports whether a run is unfinished and not waiting for a person, which may take days.
func isActive(r forge.Run) bool {
	return !r.Done && waitReasons[r.Result] == ""
}

// eventTypeFor returns the event type for a finished run, and whether the watch waits for it.
func (w Watch) eventTypeFor(r forge.Run) (event.Type, bool) {
	if r.Failed && slices.Contains(w.On, event.RunFailed) {
		return event.RunFailed, true
	}
	return event.RunCompleted, slices.Contains(w.On, event.RunCompleted)
}

// resultWord matches the results that are safe to put in a summary, which must hold no free text from the forge.
var resultWord = regexp.MustCompile(`^[a-z_]{1,24}$`)

func (w Watch) runEvent(t event.Type, r forge.Run, now time.Time) event.Event {
	result := r.Result
	if !resultWord.MatchString(result) {
		result = "unknown"
	}

	return event.Event{
		ID:      forge.Digest(w.Repo.Host, w.Runs.RepoID, "run", r.ID, attemptKey(r)),
		Type:    t,
		Time:    now,
		URL:     r.URL,
		SHA:     r.SHA,
		Summary: fmt.Sprintf("%s finished: %s", w.runLabel(r), result),
		Details: event.Details{Run: r.Number, Attempt: r.Attempt, Result: result, Workflow: r.Name, Branch: r.Branch},
	}
}

// AddFailedJobs lists a run's failed jobs in its event, and counts the cancelled ones apart.
func AddFailedJobs(e *event.Event, jobs []forge.Check) {
	e.Details.Checks = listChecks(e, cancelledLast(jobs))
	for _, job := range jobs {
		if job.Cancelled {
			e.Details.Cancelled++
		}
	}
}
