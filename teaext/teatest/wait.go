package teatest

import (
	"context"
	"time"

	"gh-monitor/cycle/forge"
)

// await waits until done reports that Gitea has finished something in the background. It fails the test after
// timeout.
func (w *World) await(what string, done func() bool) {
	w.t.Helper()
	if !poll(context.Background(), done) {
		w.t.Fatalf("staging on Gitea: gave up waiting for %s", what)
	}
}

// poll calls done with growing pauses until it returns true. It returns false if ctx ends or timeout passes first.
func poll(ctx context.Context, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var clock forge.SystemClock
	for tries := 1; !done(); tries++ {
		pause := forge.Backoff(tries, 25*time.Millisecond, 250*time.Millisecond)
		if err := clock.Sleep(ctx, pause); err != nil {
			return false
		}
	}
	return true
}

// NextSecond waits for the start of the next second, and returns that time. Gitea's timestamps count whole
// seconds of this machine's clock, so whatever happens next is dated later than everything before.
func (w *World) NextSecond() time.Time {
	w.t.Helper()
	next := time.Now().UTC().Truncate(time.Second).Add(time.Second)
	w.await("the next second", func() bool { return !time.Now().Before(next) })
	return next
}
