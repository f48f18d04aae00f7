package watch

import (
	"fmt"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// waitReasons says, by Run.Result, why an unfinished run will not go on by itself.
var waitReasons = map[string]string{
	"paused": "it waits for someone to start a manual step, or to resume it",
	"halted": "the usual cause is a lack of build minutes; its page says what it needs",
}

// waitingNotices returns a notice for each run that waits for a person, once for each attempt and cause.
// Such a run may never finish. The notices do not end the watch, whatever it waits for.
func (w *Watch) waitingNotices(runs []forge.Run, source string, now time.Time) (notices []Notice) {
	if len(runs) == 0 {
		return nil // nothing has changed
	}

	reported := map[string]bool{}
	for _, r := range runs {
		if r.Done || !w.follows(r) {
			continue
		}
		for cause := range waitReasons {
			id := forge.Digest(w.Repo.Host, w.Runs.RepoID, "run", r.ID, fmt.Sprint(r.Attempt), cause)
			switch {
			case w.Runs.Waiting[id]:
				reported[id] = true
			case r.Result == cause:
				reported[id] = true
				e := w.annotate(w.waitingEvent(id, r, now), source, false)
				notices = append(notices, Notice{Event: e, Run: &r})
			}
		}
	}

	w.Runs.Waiting = reported
	return notices
}

// follows reports whether the watch would report an unfinished run's end.
func (w Watch) follows(r forge.Run) bool {
	if w.isOnSingleRun() {
		return r.Attempt >= w.Runs.Attempt
	}
	return r.Number > w.Runs.After && w.includesRun(r)
}

func (w Watch) waitingEvent(id string, r forge.Run, now time.Time) event.Event {
	e := w.runEvent(event.CIStuck, r, now)
	e.ID = id
	e.Reason = waitReasons[r.Result]
	e.Summary = fmt.Sprintf("%s is %s; still watching", w.runLabel(r), r.Result)
	return e
}
