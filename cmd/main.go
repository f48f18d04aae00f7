// Package cmd implements the command line. It parses arguments, calls the engine in package cycle, prints the
// result and chooses the exit code. Each command has a file of its own, and is listed in commandGroups.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"gh-monitor/cycle/forge"
)

// exitCode is an error that ends the program with that code, and prints nothing. A command returns one
// after it has printed its own explanation.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit status %d", int(code)) }

// The exit codes.
const (
	exitFailure   exitCode = 1
	exitCancelled exitCode = 2
	exitLost      exitCode = 3
	exitLogin     exitCode = 4
	exitPending   exitCode = 8
)

// exitCodeFor returns the exit code for an error that has been printed.
func exitCodeFor(err error) exitCode {
	if forge.Is(err, forge.LoginNeeded) {
		return exitLogin
	}
	return exitFailure
}

// Main runs the program and returns its exit code.
func Main(version string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the program at once, even if it is stuck on a full pipe.
	context.AfterFunc(ctx, stop)
	// Writing to a closed pipe must return an error, so that the events stay undelivered. SIGPIPE would kill silently.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	a := newApp(version)
	defer a.notifier.Close()
	err := a.dispatch(ctx, args)
	a.clearProgress()

	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		return int(exitCancelled)
	}
	a.printError("", err)
	return int(exitCodeFor(err))
}
