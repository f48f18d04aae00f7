package teaext

import "syscall"

// endWithParent keeps tea from posting, or waiting for ever, after this process was killed.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
