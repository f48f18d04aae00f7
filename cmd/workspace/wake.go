package workspace

import (
	"errors"

	"gh-monitor/cycle"
)

// checkWakeable refuses a timer whose wake nothing would carry out.
func (w *Workspace) checkWakeable(_ *cycle.Engine, _ bool) error {
	return errors.New("--wake needs `gh monitor serve` to be running, and it is not; leave --wake out, and the timer is told at the next cycle")
}
