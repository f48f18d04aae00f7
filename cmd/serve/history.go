package serve

import (
	"path/filepath"
	"slices"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
)

// The bounds on the delay before a failed command is tried again.
const (
	minRetryDelay = 5 * time.Second
	maxRetryDelay = 15 * time.Minute
)

// history is what serve remembers of an agent across a restart.
type history struct {
	// Wakes are the times of the last hour's wake attempts, oldest first.
	Wakes  []time.Time `json:"wakes,omitempty"`
	Wake   backoff     `json:"wake,omitzero"`
	Notify backoff     `json:"notify,omitzero"`
	// Timers are the ids of the timers with a wake that have not been delivered.
	Timers []string `json:"timers,omitempty"`
}

// backoff counts the consecutive failures of one command, and has the time of the last.
type backoff struct {
	Failures int       `json:"failures"`
	Last     time.Time `json:"last"`
}

func (b backoff) withFailure(now time.Time) backoff {
	return backoff{Failures: b.Failures + 1, Last: now}
}

func (b backoff) delay() time.Duration {
	return forge.Backoff(b.Failures, minRetryDelay, maxRetryDelay)
}

// nextAttempt returns the earliest time to try again, or the zero time if there is no need to wait. It
// ignores a failure in the future, which is what a clock that was set back leaves.
func (b backoff) nextAttempt(now time.Time) time.Time {
	if b.Failures == 0 || b.Last.After(now) {
		return time.Time{}
	}
	return b.Last.Add(b.delay())
}

// recentWakes returns the wakes that still count against max_wakes.
func (h history) recentWakes(now time.Time) []time.Time {
	return forge.Window{Period: time.Hour}.Recent(h.Wakes, now)
}

// nextWakeAllowed returns when the hourly limit next allows a wake, or the zero time if it allows one now.
func (h history) nextWakeAllowed(now time.Time, maxWakes int) time.Time {
	return forge.Window{Limit: maxWakes, Period: time.Hour}.FullUntil(h.Wakes, now)
}

// lastWake returns the time of the latest wake, or the zero time if there is none.
func (h history) lastWake() time.Time {
	if len(h.Wakes) == 0 {
		return time.Time{}
	}
	return slices.MaxFunc(h.Wakes, time.Time.Compare)
}

func historyPath(e *cycle.Engine) string { return filepath.Join(e.Dir(), "serve.json") }

// loadHistory reads the agent's history. A missing or damaged file gives an empty one.
func loadHistory(e *cycle.Engine) history { return disk.LoadJSON[history](historyPath(e)) }

// save writes the history. It needs no lock, since only one serve runs on a machine.
func (h history) save(e *cycle.Engine) error { return disk.SaveJSON(historyPath(e), h, e.Sync) }
