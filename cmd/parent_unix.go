//go:build !windows

package cmd

import (
	"context"
	"os"
	"time"
)

// originalParent is the id of the parent process. It is read at start-up, so that an early death is not missed.
var originalParent = os.Getppid()

// awaitParent returns when the parent process has died, or ctx has ended.
func awaitParent(ctx context.Context) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for os.Getppid() == originalParent {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
