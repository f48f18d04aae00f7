package serve

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
)

// The pauses after a command has failed.
const (
	firstRetry   = 5 * time.Second
	longestRetry = 15 * time.Minute
)

// ledger is what serve remembers of an agent across a restart.
type ledger struct {
	// Wakes are the attempts of the last hour, oldest first.
	Wakes  []time.Time `json:"wakes,omitempty"`
	Wake   retry       `json:"wake,omitzero"`
	Notify retry       `json:"notify,omitzero"`
	// Timers are the ids of the timers with a wake that have not been delivered.
	Timers []string `json:"timers,omitempty"`
}

// retry is the back-off of one command.
type retry struct {
	Failures int       `json:"failures"`
	Last     time.Time `json:"last"`
}

func (r retry) failed(now time.Time) retry { return retry{r.Failures + 1, now} }

func (r retry) pause() time.Duration { return forge.Backoff(r.Failures, firstRetry, longestRetry) }

// at is when to try again. A failure in the future, which a clock set back leaves, is no bar.
func (r retry) at(now time.Time) time.Time {
	if r.Failures == 0 || r.Last.After(now) {
		return time.Time{}
	}
	return r.Last.Add(r.pause())
}

func (l ledger) lastHour(now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(l.Wakes), func(at time.Time) bool { return now.Sub(at).Abs() >= time.Hour })
}

// roomAt is when there is room for a wake under a positive cap.
func (l ledger) roomAt(now time.Time, most int) time.Time {
	wakes := l.lastHour(now)
	if len(wakes) < most {
		return time.Time{}
	}
	return wakes[len(wakes)-most].Add(time.Hour)
}

func (l ledger) lastWake() time.Time { return latest(append([]time.Time{{}}, l.Wakes...)...) }

func ledgerPath(e *cycle.Engine) string { return filepath.Join(e.Dir(), "serve.json") }

// loadLedger starts afresh from a missing or damaged file.
func loadLedger(e *cycle.Engine) (l ledger) {
	data, _ := os.ReadFile(ledgerPath(e))
	if json.Unmarshal(data, &l) != nil {
		return ledger{}
	}
	return l
}

func (l ledger) save(e *cycle.Engine) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return disk.Replace(ledgerPath(e), data, disk.FileMode, e.Sync)
}
