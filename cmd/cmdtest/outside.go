package cmdtest

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"gh-monitor/cycle/forge/forgetest"
)

// Outside runs work with a forgetest.TB, so that a program that is not a test can use a World. It then runs
// the cleanups, and returns the first failure or skip as an error.
func Outside(work func(forgetest.TB)) error {
	var o outside
	o.run(func() { work(&o) })
	for _, cleanup := range slices.Backward(o.cleanups) {
		o.run(cleanup)
	}
	return o.err
}

// outside implements forgetest.TB for Outside.
type outside struct {
	cleanups []func()
	err      error
}

// run calls f on a goroutine of its own and waits for it, so that Fatalf can end f without ending the caller.
func (o *outside) run(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

func (o *outside) Helper() {}

func (o *outside) Cleanup(f func()) { o.cleanups = append(o.cleanups, f) }

func (o *outside) Skipf(format string, args ...any) { o.Fatalf(format, args...) }

func (o *outside) Fatalf(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
	runtime.Goexit()
}

func (o *outside) TempDir() string {
	dir, err := os.MkdirTemp("", "gh-monitor-")
	if err != nil {
		o.Fatalf("%v", err)
	}
	o.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
