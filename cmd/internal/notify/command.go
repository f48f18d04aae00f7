// Package notify runs notify_command for the entries of the user's inbox. serve
// does that for every agent. While it is not running, a Notifier does it in
// whichever process raises an entry.
package notify

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gh-monitor/cmd/internal/usercmd"
	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

const (
	// timeout is how long the command may run.
	timeout = time.Minute
	// maxSummary is how many characters of an entry's text are in the environment.
	maxSummary = 300
)

// Start starts the agent's notify_command for one or more entries, and returns a
// channel that gets its result. What it prints goes to output, or nowhere if that is nil.
func Start(ctx context.Context, e *cycle.Engine, entries []cycle.Entry, output *os.File) <-chan error {
	result := make(chan error, 1)
	input, err := inputFile(entries)
	if err != nil {
		result <- fmt.Errorf("cannot write its input: %w", err)
		return result
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	cmd := usercmd.New(ctx, e, e.Profile.NotifyCommand, len(entries), output)
	cmd.Stdin = input
	cmd.Env = append(cmd.Env, "GH_MONITOR_SUMMARY="+summary(e.Repo(), entries))
	err = cmd.Start()
	go func() {
		if err == nil {
			err = cmd.Wait()
		}
		cancel()
		closeAndRemove(input)
		result <- err
	}()
	return result
}

// inputFile returns a temporary file with the entries as JSON Lines. Unlike a pipe,
// it can still be read whole after this process has ended.
func inputFile(entries []cycle.Entry) (*os.File, error) {
	var lines strings.Builder
	for _, entry := range entries {
		line, err := render.JSON(entry)
		if err != nil {
			return nil, err
		}
		lines.WriteString(line)
	}

	file, err := os.CreateTemp("", "gh-monitor-notify-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // Windows refuses while it is open, so closeAndRemove tries again

	_, err = file.WriteString(lines.String())
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		closeAndRemove(file)
		return nil, err
	}
	return file, nil
}

func closeAndRemove(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// summary returns the text of the first entry on one line, and counts the others.
// It begins with the repository, so it is never taken for an option, and has no
// double quote, so it cannot end a quoted string in a script.
func summary(repo forge.Repo, entries []cycle.Entry) string {
	text := repo.Path() + ": " + entries[0].Summary
	if note := entries[0].Note; note != "" {
		text += " — " + note
	}
	text = event.Clip(strings.ReplaceAll(render.OneLine(text), `"`, `'`), maxSummary)
	if len(entries) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(entries)-1)
	}
	return text
}
