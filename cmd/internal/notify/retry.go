package notify

import (
	"path/filepath"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
)

// The pauses after the command has failed.
const (
	firstRetry   = 5 * time.Second
	longestRetry = 15 * time.Minute
)

// failures counts how often in a row an agent's command has failed. It is kept in a file, so that a broken
// command is not run by every hook.
type failures struct {
	// Command is a digest of the command line. A changed one is tried at once.
	Command string    `json:"command"`
	Count   int       `json:"count"`
	Last    time.Time `json:"last"`
}

func failuresPath(e *cycle.Engine) string { return filepath.Join(e.Dir(), "notify.json") }

// loadFailures returns the failures in a row of the agent's present command.
func loadFailures(e *cycle.Engine) failures {
	command := forge.Digest(e.Profile.NotifyCommand)
	if f := disk.LoadJSON[failures](failuresPath(e)); f.Command == command {
		return f
	}
	return failures{Command: command}
}

// save writes the count. It ignores an error, which would only make the next try come sooner.
func (f failures) save(e *cycle.Engine) { _ = disk.SaveJSON(failuresPath(e), f, disk.Volatile) }

// inBackoff reports whether it is too soon to try again. A failure dated in the future, after the clock was
// set back, does not delay the next try.
func (f failures) inBackoff(now time.Time) bool {
	since := now.Sub(f.Last)
	return f.Count > 0 && since >= 0 && since < forge.Backoff(f.Count, firstRetry, longestRetry)
}
