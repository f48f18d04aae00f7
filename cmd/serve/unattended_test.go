package serve

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/harness"
)

func TestOnlyAResumedRunLeavesItsEventsOpen(t *testing.T) {
	for state, open := range map[harness.State]int{harness.Idle: 0, harness.Exited: 1} {
		t.Run(string(state), func(t *testing.T) {
			r, a := newIdleFixture(t)
			r.setState("worker", state)
			r.setTimer(a, time.Minute, true)
			r.runFor(10 * time.Minute)

			load, err := a.Workload()
			a.Must(err)
			equal(t, "wakes", len(strings.Fields(r.wakes())), 1)
			equal(t, "open items", load.Open, open)
		})
	}
}
