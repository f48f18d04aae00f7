package usercmd

import (
	"context"
	"os/exec"
	"syscall"
)

// shell returns a command that runs a line with cmd. The line is passed as it is, because cmd does not
// understand Go's quoting.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + line + `"`}
	return cmd
}
