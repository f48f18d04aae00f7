package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
)

// history is one seeded run. It stands in for a testing.T, so that thousands can run in one test.
type history struct {
	seed   uint64
	random *rand.Rand
	tally  tally
	// trace says what has happened, for whoever repeats a failure.
	trace    []string
	cleanups []func()
}

// failure is the panic with which Fatalf ends a history.
type failure struct{ error }

func newHistory(seed uint64) *history {
	return &history{seed: seed, random: rand.New(rand.NewPCG(seed, 0)), tally: tally{}}
}

// run plays the history, cleans up after it, and returns its first failure.
func (h *history) run(play func(*history)) error {
	err := catchFailure(func() { play(h) })
	for _, cleanup := range slices.Backward(h.cleanups) {
		if cleanupErr := catchFailure(cleanup); err == nil {
			err = cleanupErr
		}
	}
	return err
}

// catchFailure returns the failure or the panic that ends a function, if any.
func catchFailure(f func()) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case failure:
			err = reason.error
		default:
			err = fmt.Errorf("panic: %v\n%s", reason, debug.Stack())
		}
	}()
	f()
	return nil
}

func (h *history) Helper() {}

func (h *history) Cleanup(f func()) { h.cleanups = append(h.cleanups, f) }

func (h *history) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Skipf fails, since a history that is skipped would be counted and show nothing.
func (h *history) Skipf(format string, args ...any) { h.Fatalf(format, args...) }

func (h *history) TempDir() string {
	dir, err := os.MkdirTemp("", "gh-monitor-simulation-")
	if err != nil {
		h.Fatalf("%v", err)
	}
	h.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// roll returns a random number from 0 to n-1.
func (h *history) roll(n int) int { return h.random.IntN(n) }

// oneIn is true once in n times.
func (h *history) oneIn(n int) bool { return h.roll(n) == 0 }

// pick returns a random one of the choices.
func pick[T any](source interface{ roll(int) int }, choices []T) T {
	return choices[source.roll(len(choices))]
}

// filter returns the items that keep accepts, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
