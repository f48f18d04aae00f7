package watch

import (
	"fmt"

	"gh-monitor/cycle/forge"
)

// unfinished is the runState of a run that is queued or in progress.
const unfinished = "unfinished"

// runState returns a text that differs between attempts at a run whose attempts the forge does not number.
// It leaves out Run.Result, which can turn from "failure" to "cancelled" within one attempt.
func runState(r forge.Run) string {
	if !r.Done {
		return unfinished
	}
	return fmt.Sprintf("stopped=%d failed=%t", r.StoppedAt.Unix(), r.Failed)
}

// attemptKey identifies a finished attempt in its event's id. It is the same for every watch,
// although watches that began at different times may count an unnumbered run differently.
func attemptKey(r forge.Run) string {
	if r.Unnumbered {
		return runState(r)
	}
	return fmt.Sprint(r.Attempt)
}

// numberAttempts sets Attempt in each unnumbered run, and remembers the run's state. A run whose
// state has changed since its last finished attempt is on a new attempt.
func (w *Watch) numberAttempts(runs []forge.Run) {
	if len(runs) == 0 {
		return
	}

	states := map[int64]string{}
	for i, r := range runs {
		if !r.Unnumbered {
			continue
		}
		lastFinished := w.lastFinishedAttempt(r)
		previousState := w.Runs.Endings[r.Number]
		states[r.Number] = runState(r)

		switch {
		case lastFinished == 0:
			// There is no earlier attempt to count from.
		case !r.Done, previousState == unfinished:
			runs[i].Attempt = max(r.Attempt, lastFinished+1)
		case r.StoppedAt.IsZero():
			// A re-run clears the time a moment before it clears the result.
			runs[i].Attempt = lastFinished
			states[r.Number] = previousState
		case previousState == runState(r), previousState == "":
			// With no state, the watch is from a release that kept none, and has reported this attempt already.
			runs[i].Attempt = lastFinished
		default:
			runs[i].Attempt = max(r.Attempt, lastFinished+1)
		}
	}

	// The runs of a workflow's first read are never reported, so their states are not needed.
	if w.Started || w.isOnSingleRun() {
		w.Runs.Endings = states
	}
}

// lastFinishedAttempt returns the last attempt at a run that the watch has seen finished, or zero.
func (w Watch) lastFinishedAttempt(r forge.Run) int {
	if w.isOnSingleRun() {
		return max(w.Runs.Attempt-1, 0)
	}
	return w.Runs.Judged[r.Number]
}
