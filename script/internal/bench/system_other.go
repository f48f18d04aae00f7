//go:build !linux

package main

import (
	"os"
	"os/exec"
)

func peakBytes(*os.ProcessState) int { return 0 }

func openFiles(b *bench) int {
	b.Fatalf("open files are counted on Linux only")
	return 0
}

func onTerminal(b *bench, _ *exec.Cmd) string {
	b.Fatalf("a terminal is simulated on Linux only")
	return ""
}
