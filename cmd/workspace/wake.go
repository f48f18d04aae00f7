package workspace

import (
	"errors"
	"fmt"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
)

// checkWakeable refuses a timer whose wake nothing would carry out.
func (w *Workspace) checkWakeable(e *cycle.Engine, forParent bool) (err error) {
	if forParent {
		if e, err = e.ParentEngine(); err != nil {
			return err
		}
	}
	command := func(args ...string) string { return e.Command(e.Agent, args...) }
	switch {
	case !w.Machine.Served():
		return errors.New("--wake needs `gh monitor serve` to be running, and it is not; start it, or leave --wake out and the timer is told at the next cycle")
	case e.Profile.WakeCommand == "" && !harness.CanWake(e):
		return fmt.Errorf("serve has no way to wake %s; run `%s` or set wake_command, or leave --wake out", e.Agent.ID, command("setup", "HARNESS", "--wake"))
	case e.Profile.MaxWakes == 0:
		return fmt.Errorf("max_wakes is 0, so %s is never woken; raise it, or leave --wake out", e.Agent.ID)
	}
	return nil
}
