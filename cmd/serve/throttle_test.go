package serve

import (
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

// pollWhenDue makes the pending poll at its earliest time, and returns that time.
func pollWhenDue(t *testing.T, th *throttle, now time.Time) time.Time {
	t.Helper()
	th.resetIfClockMovedBack(now)
	if !th.pending() {
		t.Fatal("no poll is pending")
	}
	at := th.nextPoll(now)
	th.recordPoll(at)
	return at
}

func TestTheThrottleAllowsABurstAndThenKeepsItsPace(t *testing.T) {
	th := newThrottle(meteredRateLimit)
	now := noon
	var got []time.Duration
	for range 5 {
		th.recordDelivery(now, 0)
		now = pollWhenDue(t, th, now)
		got = append(got, now.Sub(noon))
	}

	want := []time.Duration{0, minPollGap, 2 * minPollGap, 5 * time.Minute, 10 * time.Minute}
	if !slices.Equal(got, want) {
		t.Errorf("polled after %v, want %v", got, want)
	}
	if th.idle(now.Add(14*time.Minute)) || !th.idle(now.Add(16*time.Minute)) {
		t.Error("the throttle must be kept until its burst is earned back, and no longer")
	}
}

func TestTheThrottleSurvivesAClockSetBack(t *testing.T) {
	const readLag = 30 * time.Second
	th := newThrottle(meteredRateLimit)
	now := noon
	for range meteredRateLimit.burst {
		th.recordDelivery(now, readLag)
		now = pollWhenDue(t, th, now)
	}
	th.recordDelivery(now, readLag)

	earlier := noon.Add(-time.Hour)
	if at := pollWhenDue(t, th, earlier); !at.Equal(earlier) {
		t.Errorf("the waiting delivery is polled at %v, want %v", at, earlier)
	}
	if at := pollWhenDue(t, th, earlier); at.Sub(earlier) != readLag {
		t.Errorf("the follow-up comes after %v, want %v", at.Sub(earlier), readLag)
	}
	if th.pending() {
		t.Error("a third poll is pending")
	}
}
