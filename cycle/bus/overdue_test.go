package bus

import (
	"testing"
	"time"

	"gh-monitor/cycle/event"
)

// In these tests every message was read at noon, and a recipient has an hour to answer.
func TestIsOverdue(t *testing.T) {
	ask, job := request(1, me, lead), request(1, me, everyone).exclusive()

	for _, c := range []struct {
		name string
		// thread starts with the request.
		thread []fixture
		after  time.Duration
		want   bool
	}{
		{"in time", []fixture{ask}, 59 * time.Minute, false},
		{"late", []fixture{ask}, time.Hour, true},
		{"within the estimate", []fixture{ask, ask.working(2, lead, 3*time.Hour)}, 2 * time.Hour, false},
		{"past the estimate", []fixture{ask, ask.working(2, lead, 3*time.Hour)}, 3 * time.Hour, true},
		{"a later estimate counts", []fixture{ask, ask.working(2, lead, 9*time.Hour), ask.working(3, lead, time.Hour)}, 2 * time.Hour, true},
		{"an estimate from someone who was not asked", []fixture{ask, ask.working(2, other, 3*time.Hour)}, time.Hour, true},
		{"the estimate of one who has left", []fixture{job, job.working(2, lead, 9*time.Hour), job.abandon(3, lead)}, time.Hour, true},
		{"the sender owes an answer", []fixture{ask, ask.question(2, lead)}, 9 * time.Hour, false},
		{"the sender knows that it is abandoned", []fixture{ask, ask.abandon(2, lead)}, 9 * time.Hour, false},
		{"claimed", []fixture{job, job.claim(2, lead)}, time.Hour, true},
	} {
		got := threadOf(c.thread...).IsOverdue(c.thread[0].stored(), time.Hour, Clocks{Local: noon.Add(c.after)})
		equal(t, c.name, got, c.want)
	}
}

func TestAnEstimateCountsFromItsPostingThoughItWasReadLate(t *testing.T) {
	work := request(1, me, lead).working(2, lead, time.Hour).stored()
	equal(t, "before", Clocks{Local: work.Noted, Forge: work.Posted.Add(time.Minute)}.Elapsed(work, work.ETA), false)
	equal(t, "after", Clocks{Local: work.Noted, Forge: work.Until()}.Elapsed(work, work.ETA), true)
}

func TestPickupByMarks(t *testing.T) {
	for _, c := range []struct {
		name, to string
		logins   []string
		want     event.Progress
	}{
		{"no 👀", lead, nil, event.NeverPickedUp},
		{"the recipient's", lead, []string{loginOf(lead)}, event.Seen},
		{"another agent's", lead, []string{loginOf(other)}, event.NeverPickedUp},
		{"any agent's", everyone, []string{loginOf(other)}, event.Seen},
		{"a stranger's", everyone, []string{"stranger"}, event.NeverPickedUp},
		{"anyone's, if the recipient's login is unknown", "newcomer", []string{"stranger"}, event.Seen},
	} {
		equal(t, c.name, self.PickupByMarks(request(1, me, c.to).stored(), c.logins).Progress, c.want)
	}
}
