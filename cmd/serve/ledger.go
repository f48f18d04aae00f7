package serve

import (
	"path/filepath"
	"slices"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
)

// The pauses after a command has failed.
const (
	minRetryDelay = 5 * time.Second
	maxRetryDelay = 15 * time.Minute
)

// history is what serve remembers of an agent across a restart.
type history struct {
	// Wakes are the attempts of the last hour, oldest first.
	Wakes  []time.Time `json:"wakes,omitempty"`
	Wake   backoff     `json:"wake,omitzero"`
	Notify backoff     `json:"notify,omitzero"`
	// Timers are the ids of the timers with a wake that have not been delivered.
	Timers []string `json:"timers,omitempty"`
}

// backoff is the back-off of one command.
type backoff struct {
	Failures int       `json:"failures"`
	Last     time.Time `json:"last"`
}

func (r backoff) withFailure(now time.Time) backoff { return backoff{r.Failures + 1, now} }

func (r backoff) delay() time.Duration {
	return forge.Backoff(r.Failures, minRetryDelay, maxRetryDelay)
}

// nextAttempt is when to try again. A failure in the future, which a clock set back leaves, is no bar.
func (r backoff) nextAttempt(now time.Time) time.Time {
	if r.Failures == 0 || r.Last.After(now) {
		return time.Time{}
	}
	return r.Last.Add(r.delay())
}

// recentWakes returns the wakes that still count against max_wakes.
func (l history) recentWakes(now time.Time) []time.Time {
	return forge.Window{Period: time.Hour}.Recent(l.Wakes, now)
}

// nextWakeAllowed returns when a limit of most wakes an hour next allows one, or the zero
// time if it does now.
func (l history) nextWakeAllowed(now time.Time, most int) time.Time {
	return forge.Window{Limit: most, Period: time.Hour}.FullUntil(l.Wakes, now)
}

// lastWake returns the time of the latest wake, or the zero time if there is none.
func (l history) lastWake() time.Time {
	if len(l.Wakes) == 0 {
		return time.Time{}
	}
	return slices.MaxFunc(l.Wakes, time.Time.Compare)
}

func historyPath(e *cycle.Engine) string { return filepath.Join(e.Dir(), "serve.json") }

// loadHistory reads the agent's ledger. A missing or damaged file gives an empty one.
func loadHistory(e *cycle.Engine) history { return disk.LoadJSON[history](historyPath(e)) }

// save needs no lock, since only one serve runs on a machine.
func (l history) save(e *cycle.Engine) error { return disk.SaveJSON(historyPath(e), l, e.Sync) }
