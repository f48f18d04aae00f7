package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// peakBytes returns the peak resident memory of a process that has ended.
func peakBytes(state *os.ProcessState) int {
	return int(state.SysUsage().(*syscall.Rusage).Maxrss) << 10
}

// openFiles counts the file descriptors of this process.
func openFiles(b *bench) int {
	files, err := os.ReadDir("/proc/self/fd")
	b.must(err)
	return len(files)
}

// onTerminal returns what a program writes to a terminal that is its stderr.
func onTerminal(b *bench, cmd *exec.Cmd) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	b.must(err)
	defer screen.Close()
	b.must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	b.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	b.must(err)

	cmd.Stderr = terminal
	err = cmd.Start()
	terminal.Close()
	b.must(err)

	shown, _ := io.ReadAll(screen) // it ends in an error, once the program has
	b.must(cmd.Wait())
	return string(shown)
}
