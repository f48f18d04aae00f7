package harness

import (
	"context"

	"gh-monitor/cycle"
)

// Enlist records that setup was run in a checkout.
//
// Deprecated: Use RecordSetup.
func Enlist(ctx context.Context, e *cycle.Engine, checkout string) error {
	return RecordSetup(ctx, e, checkout)
}

// Enlisted returns the repository for which setup was run in a checkout, or "".
//
// Deprecated: Use SetUpRepo.
func Enlisted(m *cycle.Machine, checkout string) string { return SetUpRepo(m, checkout) }
