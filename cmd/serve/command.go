package serve

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

// grace is how long a command has to end once it is asked to.
const grace = 5 * time.Second

// runCommand runs one of the user's commands in the agent's checkout. Text from
// a forge reaches it on stdin and nowhere else.
func runCommand(ctx context.Context, e *cycle.Engine, line string, events []event.Event, output *os.File) error {
	cmd := shell(ctx, line)
	cmd.Stdin = strings.NewReader(render.Events(render.JSONL, events, render.Style{}))
	cmd.Env = append(os.Environ(), "GH_REPO="+e.Repo().String(), "GH_MONITOR_AGENT="+e.Agent.ID, "GH_MONITOR_EVENT_COUNT="+strconv.Itoa(len(events)))
	cmd.WaitDelay = grace
	// A file, not a pipe: what the command leaves running may go on writing.
	if output != nil {
		cmd.Stdout, cmd.Stderr = output, output
	}
	for _, dir := range slices.Backward(e.Agent.Checkouts) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			cmd.Dir = dir
			break
		}
	}
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil // it succeeded, and left a process that holds its stdin
}
