//go:build unix

package teatest

import (
	"os"
	"os/exec"
	"os/user"
	"syscall"
)

// isolate gives cmd a process group of its own and, under root, another user.
func isolate(cmd *exec.Cmd, as *user.User) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		uid, gid := numericIDs(as)
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
}
