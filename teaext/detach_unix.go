//go:build unix

package teaext

import (
	"os/exec"
	"syscall"
)

// detach gives tea a session of its own: some releases query the terminal and
// wait for its answer. Stopping it stops its group, in case it is a wrapper.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
