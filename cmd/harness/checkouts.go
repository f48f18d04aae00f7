package harness

import (
	"context"
	"path/filepath"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
)

// checkouts maps each checkout in which setup was run to its repository. It names no agent, so that a later
// init can bind any agent there.
type checkouts map[string]string

func checkoutsPath(m *cycle.Machine) string { return filepath.Join(m.StateDir, ".checkouts.json") }

// RecordSetup records that setup was run in a checkout, so that hooks serve it even if init has bound no agent to it.
func RecordSetup(ctx context.Context, e *cycle.Engine, checkout string) error {
	return disk.UpdateJSON(ctx, checkoutsPath(e.Machine), disk.Durable, func(all *checkouts) error {
		if *all == nil {
			*all = checkouts{}
		}
		(*all)[checkout] = e.Repo().String()
		return nil
	})
}

// SetUpRepo returns the repository for which setup was run in a checkout, or "".
func SetUpRepo(m *cycle.Machine, checkout string) string {
	return disk.LoadJSON[checkouts](checkoutsPath(m))[checkout]
}

// SetUpCheckouts returns the repository of every checkout in which setup was run.
func SetUpCheckouts(m *cycle.Machine) map[string]string {
	return disk.LoadJSON[checkouts](checkoutsPath(m))
}
