//go:build !windows

package usercmd

import (
	"context"
	"os/exec"
	"syscall"
)

// shell returns a command that runs a line with sh. It gets its own process group, so that ending it ends its
// children too.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}
