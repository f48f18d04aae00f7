//go:build !windows

package cmd

import (
	"context"
	"os"
	"time"
)

// startedBy is read before anything else, so that an early death is not missed.
var startedBy = os.Getppid()

// awaitParent returns when the parent process has died, or ctx has ended.
func awaitParent(ctx context.Context) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for os.Getppid() == startedBy {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
