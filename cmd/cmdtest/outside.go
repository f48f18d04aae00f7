package cmdtest

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"gh-monitor/cycle/forge/forgetest"
)

// Outside lets a program that is not a test stage a World. It returns what would
// have failed or skipped the test, after cleaning up.
func Outside(work func(forgetest.TB)) error {
	var o outside
	o.run(func() { work(&o) })
	for _, cleanup := range slices.Backward(o.cleanups) {
		o.run(cleanup)
	}
	return o.err
}

type outside struct {
	cleanups []func()
	err      error
}

// run gives f a goroutine for Fatalf to end.
func (o *outside) run(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

func (o *outside) Helper()                          {}
func (o *outside) Cleanup(f func())                 { o.cleanups = append(o.cleanups, f) }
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
