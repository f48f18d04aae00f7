package teaext

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps tea off the console: some releases query it and wait for its answer.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
