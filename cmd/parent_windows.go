package cmd

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

// awaitParent returns when the parent process has died, or ctx has ended.
// Windows gives an orphan no new parent, so this waits on the process itself.
func awaitParent(ctx context.Context) {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	if err != nil {
		<-ctx.Done()
		return
	}
	defer func() { _ = windows.CloseHandle(parent) }()
	for ctx.Err() == nil {
		if state, _ := windows.WaitForSingleObject(parent, 250); state == windows.WAIT_OBJECT_0 {
			return
		}
	}
}
