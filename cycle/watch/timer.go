package watch

import (
	"fmt"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// TimerSource is the source of a timer's events.
const TimerSource = "time"

// lateAfter is how long after its due time a timer is flagged late. A running wait notices it sooner.
const lateAfter = 2 * time.Second

// NewTimer returns a timer. It fails unless due is in the future and within MaxLife.
func NewTimer(due, now time.Time, note string, wake bool) (Watch, error) {
	switch {
	case !due.After(now):
		return Watch{}, fmt.Errorf("%s is not in the future; use --in 20m or --at %s",
			due.Format(time.RFC3339), ref.ExampleTime(now))
	case due.Sub(now) > MaxLife:
		return Watch{}, fmt.Errorf("%s is more than %s ahead; use a nearer time, such as --in 3d",
			due.Format(time.RFC3339), ref.Duration(MaxLife))
	}
	return Watch{Kind: Timer, Due: due.UTC(), Expires: due.Add(ref.Day).UTC(), Note: note, Wake: wake}, nil
}

// Fire returns the event of a timer that is due. If the timer has expired, the event says that it was dropped.
func (w Watch) Fire(now time.Time) event.Event {
	if now.After(w.Expires) {
		return w.End(TimerSource, "", "gh monitor did not run within a day of its due time", now).With(event.FlagDropped)
	}

	e := event.Event{
		ID:      forge.Digest("fired", w.ID),
		Type:    event.TimeFired,
		Time:    w.Due,
		Body:    w.Note,
		Summary: "the timer set for " + w.Due.Format(time.RFC3339) + " is due",
	}
	if now.Sub(w.Due) > lateAfter {
		e = e.With(event.FlagLate)
	}
	return w.annotate(e, TimerSource, true)
}
