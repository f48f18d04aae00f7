package bus

import (
	"testing"
	"time"
)

func TestStanding(t *testing.T) {
	ask := request(1, lead, me)
	question := ask.question(2, me)
	toAll := request(1, lead, everyone)
	job := toAll.exclusive()

	for _, c := range []struct {
		name string
		// thread starts with the request.
		thread      []fixture
		want        Standing
		senderWaits bool
	}{
		{"no reply", []fixture{ask}, Open, true},
		{"a response", []fixture{ask, ask.reply(2, me)}, Answered, false},
		{"a response from someone who was not asked", []fixture{ask, ask.reply(2, other)}, Open, true},
		{"a status", []fixture{ask, status(2, me, lead)}, Open, true},
		{"a decline", []fixture{ask, ask.decline(2, me)}, Declined, false},
		{"a decline, then a response", []fixture{ask, ask.decline(2, me), ask.reply(3, me)}, Answered, false},
		{"a question", []fixture{ask, question}, Parked, true},
		{"an answered question", []fixture{ask, question, question.reply(3, lead)}, Open, true},
		{"a question that someone else answers", []fixture{ask, question, question.reply(3, other)}, Parked, true},
		{"done from the sender", []fixture{ask, done(2, lead, me)}, Ended, false},
		{"done from the recipient to all", []fixture{ask, done(2, me, everyone)}, Ended, false},
		{"done to someone else", []fixture{ask, done(2, lead, other)}, Open, true},
		{"done before the request", []fixture{request(2, lead, me), done(1, lead, me)}, Open, true},
		{"to all, answered by another", []fixture{toAll, toAll.reply(2, other)}, Taken, false},
		{"to all, declined by the agent", []fixture{toAll, toAll.decline(2, me)}, Declined, true},
		{"claimed by the agent", []fixture{job, job.claim(2, me)}, Open, true},
		{"claimed by another", []fixture{job, job.claim(2, other)}, Taken, true},
		{"claimed and given up", []fixture{job, job.claim(2, other), job.decline(3, other)}, Open, true},
		{"claimed and answered", []fixture{job, job.claim(2, me), job.reply(3, me)}, Answered, false},
		{"answered by hand", []fixture{ask, ask.reply(2, me).byHand()}, Answered, false},
		{"to all, answered by hand by another", []fixture{toAll, toAll.reply(2, other).byHand()}, Open, true},
		{"to all, answered by hand by the agent", []fixture{toAll, toAll.reply(2, me).byHand()}, Answered, true},
		{"claimed, and answered by hand", []fixture{job, job.claim(2, other), job.reply(3, other).byHand()}, Taken, false},
		{"in progress", []fixture{ask, ask.working(2, me, time.Hour)}, Open, true},
		{"abandoned", []fixture{ask, ask.abandon(2, me)}, Abandoned, true},
		{"abandoned, then answered after all", []fixture{ask, ask.abandon(2, me), ask.reply(3, me)}, Answered, false},
		{"abandoned, then cancelled", []fixture{ask, ask.abandon(2, me), ask.cancel(3, lead)}, Abandoned, false},
		{"claimed and abandoned by another", []fixture{job, job.claim(2, other), job.abandon(3, other)}, Open, true},
		{"cancelled", []fixture{ask, ask.cancel(2, lead)}, Withdrawn, false},
		{"cancelled while parked", []fixture{ask, question, ask.cancel(3, lead)}, Withdrawn, false},
		{"cancelled by someone else", []fixture{ask, ask.cancel(2, other)}, Open, true},
		{"claimed and cancelled", []fixture{job, job.claim(2, me), job.cancel(3, lead)}, Withdrawn, false},
		{"exclusive, answered without a claim", []fixture{job, job.reply(2, me)}, Declined, true},
	} {
		thread, request := threadOf(c.thread...), c.thread[0].stored()
		equal(t, c.name, thread.Standing(request, me), c.want)
		equal(t, c.name+": unanswered", thread.Unanswered(request), c.senderWaits)
	}
}

func TestADeletedRequestIsWithdrawn(t *testing.T) {
	ask := request(1, lead, me).stored()
	ask.Deleted = true
	thread := NewThread(ask)
	equal(t, "standing", thread.Standing(ask, me), Withdrawn)
	equal(t, "owed", idsOf(thread.Owed(me)), nil)
}

func TestClaims(t *testing.T) {
	job := request(1, lead, everyone).exclusive()
	direct := request(1, lead, me)

	for _, c := range []struct {
		name string
		// thread starts with the request.
		thread []fixture
		want   []int64
	}{
		{"none", []fixture{job}, nil},
		{"the lowest id first", []fixture{job, job.claim(3, me), job.claim(2, other)}, []int64{2, 3}},
		{"the sender cannot claim", []fixture{job, job.claim(2, lead)}, nil},
		{"a request to one agent cannot be claimed", []fixture{direct, direct.claim(2, me)}, nil},
		{
			"the holder's decline voids all claims until then",
			[]fixture{job, job.claim(2, other), job.claim(3, me), job.decline(4, other), job.claim(5, me)},
			[]int64{5},
		},
		{
			"a loser's decline voids none",
			[]fixture{job, job.claim(2, other), job.claim(3, me), job.decline(4, me)},
			[]int64{2, 3},
		},
	} {
		equal(t, c.name, idsOf(threadOf(c.thread...).Claims(c.thread[0].stored())), c.want)
	}
}
