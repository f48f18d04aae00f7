package teatest

import (
	"os/exec"
	"os/user"
)

// isolate is never reached: Start skips on Windows.
func isolate(*exec.Cmd, *user.User) {}
