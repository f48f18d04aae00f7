//go:build unix && !linux

package teaext

import "syscall"

// endWithParent can do nothing here: an orphaned tea ends with its request.
func endWithParent(*syscall.SysProcAttr) {}
