package storytest

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// boundByModes makes file modes hold for the programs that start runs, though
// they run as root. The right is given up by one thread, which ends with the call.
func boundByModes(start func()) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0)
		if err == nil {
			start()
		}
		done <- err
	}()
	return <-done
}
