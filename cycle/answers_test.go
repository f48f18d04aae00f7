package cycle_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// meanwhileClock has something happen during its first sleep.
type meanwhileClock struct {
	forge.Clock
	happen func()
}

func (c *meanwhileClock) Sleep(ctx context.Context, d time.Duration) error {
	if happen := c.happen; happen != nil {
		c.happen = nil
		happen()
	}
	return c.Clock.Sleep(ctx, d)
}

// meanwhile has something happen once the next wait is under way.
func (s *fixture) meanwhile(happen func()) { s.machine.Clock = &meanwhileClock{s.local, happen} }

// await has builder wait for answers.
func (s *fixture) await(limit time.Duration, requests ...string) cycle.Answers {
	s.Helper()
	answers, err := s.builder.AwaitAnswers(ctx, cycle.AnswerWait{Requests: requests, Until: s.local.Now().Add(limit)})
	s.builder.Must(err)
	return answers
}

// expectAnswers delivers answers to builder and checks them.
func (s *fixture) expectAnswers(answers cycle.Answers, want string) (events []event.Event) {
	s.Helper()
	s.builder.Must(s.builder.DeliverAnswers(ctx, answers, cycletest.Into(&events).Hand))
	s.equal("answers", cycletest.Brief(events), want)
	return events
}

// answeredBy checks that a wait for a request ends with these events, and leaves nothing pending.
func (s *fixture) answeredBy(request, want string) cycle.Answers {
	s.Helper()
	answers := s.await(time.Second, request)
	s.equal("pending", len(answers.Pending), 0)
	s.expectAnswers(answers, want)
	return answers
}

func (s *fixture) stillPending(request string) {
	s.Helper()
	answers := s.await(time.Second, request)
	s.equal("pending", strings.Join(answers.Pending, " "), request)
	s.expectAnswers(answers, "")
}

var awaited = cycle.Outgoing{To: "reviewer", Awaited: true}

func TestAWaitForAnAnswerTakesNothingElse(t *testing.T) {
	onBoth(t, func(s *fixture) {
		other := s.send(s.builder, cycle.Outgoing{To: "reviewer", Body: "Another matter."})
		request := s.send(s.builder, awaited)
		s.meanwhile(func() {
			s.equal("counts as a waiter", s.builder.Awaited(), false)
			s.reply(s.reviewer, other.URL, "")
			s.send(s.reviewer, cycle.Outgoing{To: "builder"})
			s.reply(s.reviewer, request.URL, "")
		})

		start := s.local.Now()
		answers := s.await(time.Hour, request.URL)
		s.equal("ended at the next read", s.local.Now().Sub(start) < 2*s.builder.Profile.Interval, true)
		s.equal("re", s.expectAnswers(answers, "message.response")[0].Re, request.URL)
		s.equal("re of the other", s.expectDelivery(s.builder, "message.response message.request")[0].Re, other.URL)
	})
}

func TestADeclineAndAnAcceptanceAreAnswers(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		request := s.send(s.builder, awaited)
		s.reply(s.reviewer, request.URL, agentmsg.Decline)
		s.answeredBy(request.URL, "message.response[declined]")

		handoff := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff, Awaited: true})
		s.reply(s.reviewer, handoff.URL, agentmsg.Accept)
		s.answeredBy(handoff.URL, "message.response[accepted]")
	})
}

func TestAQuestionEndsTheWaitUntilItIsAnswered(t *testing.T) {
	onBoth(t, func(s *fixture) {
		request := s.send(s.builder, awaited)
		s.reply(s.reviewer, request.URL, agentmsg.Question)
		answers := s.answeredBy(request.URL, "message.response[question]")
		s.equal("questioned", strings.Join(answers.Questioned, " "), request.URL)

		s.reply(s.builder, answers.Events[0], "")
		s.stillPending(request.URL)
		s.reply(s.reviewer, request.URL, "")
		s.answeredBy(request.URL, "message.response")
	})
}

func TestAClaimOrAWorkingStatusIsNoAnswer(t *testing.T) {
	onBoth(t, func(s *fixture) {
		request := s.send(s.builder, cycle.Outgoing{To: agentmsg.Any, Exclusive: true, Awaited: true})
		s.claims(s.reviewer, request.URL, cycle.Won)
		s.reply(s.reviewer, request.URL, agentmsg.Working)
		s.stillPending(request.URL)

		s.reply(s.reviewer, request.URL, "")
		s.answeredBy(request.URL, "message.response")
		s.expectDelivery(s.builder, "message.status[claim] message.status[quiet]")
	})
}

func TestARequestToAnyIsDeclinedOnlyOnceAllHaveDeclined(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		request := s.send(s.builder, cycle.Outgoing{To: agentmsg.Any, Awaited: true})
		s.reply(s.reviewer, request.URL, agentmsg.Decline)
		s.stillPending(request.URL)
		s.reply(tester, request.URL, agentmsg.Decline)
		s.answeredBy(request.URL, "message.response[declined] message.response[declined]")
	})
}

func TestABystandersResponseIsNoAnswer(t *testing.T) {
	s := onGitHub(t)
	s.machine.Agent("tester", forgetest.Reviewer)
	request := s.send(s.builder, awaited)
	s.Comment(forgetest.Reviewer, s.item, byHand("tester", "builder", agentmsg.Response, request.URL))
	s.stillPending(request.URL)
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, request.URL))
	s.answeredBy(request.URL, "message.response[handwritten]")
}

func TestAWaitForSeveralRecipients(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		ask := func(body string) []string {
			o := cycle.Outgoing{Number: s.item, Type: agentmsg.Request, Body: body, Awaited: true}
			urls, err := s.builder.SendEach(ctx, o, []string{"reviewer", "tester"})
			s.builder.Must(err)
			return urls
		}

		requests := ask("Is it ready?")
		s.reply(s.reviewer, requests[0], "")
		start := s.local.Now()
		answers := s.await(3*time.Minute, requests...)
		s.equal("waited", s.local.Now().Sub(start), 3*time.Minute)
		s.equal("pending", strings.Join(answers.Pending, " "), requests[1])
		s.expectAnswers(answers, "message.response")

		requests = ask("Is it safe?")
		s.reply(tester, requests[1], agentmsg.Question)
		start = s.local.Now()
		answers = s.await(time.Hour, requests...)
		s.equal("a question waits for nobody", s.local.Now().Sub(start) < 3*time.Minute, true)
		s.expectAnswers(answers, "message.response[question]")
	})
}

func TestAWaitEndsWhenNoAnswerWillCome(t *testing.T) {
	for name, c := range map[string]struct {
		end            func(*fixture, forge.Ref)
		events, reason string
	}{
		"cancelled": {end: func(s *fixture, request forge.Ref) { s.cancel(request.URL, "") }, reason: "was cancelled"},
		"abandoned": {end: func(s *fixture, _ forge.Ref) { s.stop(s.reviewer) }, events: "request.abandoned", reason: "has stopped"},
		"done": {reason: "a done", end: func(s *fixture, _ forge.Ref) {
			s.send(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Done, Force: true})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(s *fixture) {
				request, _ := s.ask()
				s.meanwhile(func() { c.end(s, request) })
				answers := s.await(5*time.Minute, request.URL)
				s.expectContains(strings.Join(answers.Unanswerable, ""), c.reason)
				s.expectAnswers(answers, c.events)
			})
		})
	}
}

func TestADeletedRequestIsPostedAnewAndItsWaitEnds(t *testing.T) {
	s := onGitHub(t)
	request := s.send(s.builder, awaited)
	s.expectDelivery(s.builder, "")
	s.Delete(request)
	s.send(s.builder, awaited)
	s.equal("comments", len(s.Bodies(s.item)), 1)

	s.advance(s.builder.Profile.Overdue)
	s.expectContains(s.answeredBy(request.URL, "message.withdrawn").Unanswerable[0], "deleted")
}

func TestAnAnswerThatAnotherRouteTookIsAReplay(t *testing.T) {
	onBoth(t, func(s *fixture) {
		request := s.send(s.builder, awaited)
		s.meanwhile(func() {
			s.reply(s.reviewer, request.URL, "")
			s.expectDelivery(s.builder, "message.response")
		})
		s.answeredBy(request.URL, "message.response[replay]")
		s.expectDelivery(s.builder, "")
	})
}

func TestAnAnswerThatAnotherRouteHoldsIsLeftToIt(t *testing.T) {
	s := onGitHub(t)
	request := s.send(s.builder, awaited)
	s.reply(s.reviewer, request.URL, "")
	answers := s.await(time.Second, request.URL)

	failure := errors.New("the wake failed")
	_, err := s.builder.Deliver(ctx, cycle.Delivery{Hand: func([]event.Event) (int, error) {
		s.expectAnswers(answers, "message.response[replay]")
		return 0, failure
	}})
	s.equal("error", err, failure)
	s.expectDelivery(s.builder, "message.response")
}

func TestAnAnswerIsNotLostToAFailedHandOverOrAnInterruption(t *testing.T) {
	s := onGitHub(t)
	request := s.send(s.builder, awaited)
	interrupted, interrupt := context.WithCancel(ctx)
	s.meanwhile(func() {
		s.reply(s.reviewer, request.URL, "")
		interrupt()
	})
	_, err := s.builder.AwaitAnswers(interrupted, cycle.AnswerWait{Requests: []string{request.URL}})
	s.equal("error", err, context.Canceled)

	closed := errors.New("the output is closed")
	err = s.builder.DeliverAnswers(ctx, s.await(time.Second, request.URL), func([]event.Event) (int, error) { return 1, closed })
	s.equal("error", err, closed)
	s.answeredBy(request.URL, "message.response")
	s.expectDelivery(s.builder, "")
}

func TestTheSameAwaitedRequestIsPostedOnceUntilItsAnswerIsDelivered(t *testing.T) {
	onBoth(t, func(s *fixture) {
		request := s.send(s.builder, awaited)
		s.equal("while it is open", s.send(s.builder, awaited), request)
		s.expectContains(s.machine.Warnings(), "not posted again")

		s.reply(s.reviewer, request.URL, "")
		answers := s.await(time.Second, request.URL)
		s.equal("while its answer waits", s.send(s.builder, awaited), request)
		s.expectAnswers(answers, "message.response")

		second := s.send(s.builder, awaited)
		s.equal("a second round is new", second != request, true)
		s.cancel(second.URL, "")
		s.equal("so is one after a cancellation", s.send(s.builder, awaited) != second, true)
	})
}

func TestARetryOfAnUnconfirmedPostFindsItsAnswer(t *testing.T) {
	onBoth(t, func(s *fixture) {
		var url string
		_, err := s.trySend(s.builder, cycle.Outgoing{To: "reviewer", Report: func(posted string) error {
			url = posted
			return errors.New("the output is closed")
		}})
		s.refused("closed")("", err)
		s.reply(s.reviewer, url, "")
		s.expectDelivery(s.builder, "message.response")

		s.equal("url", s.send(s.builder, awaited).URL, url)
		s.answeredBy(url, "message.response[replay]")
	})
}

func TestAnAnswerIsFoundAfterItsRequestIsForgotten(t *testing.T) {
	s := onGitHub(t)
	request := s.send(s.builder, awaited)
	s.reply(s.reviewer, request.URL, "")
	s.expectDelivery(s.builder, "message.response")
	for range 2 {
		s.advance(time.Hour)
		s.Comment(forgetest.Owner, s.item, "The feed moves on.")
		s.expectDelivery(s.builder, "")
	}
	s.answeredBy(request.URL, "message.response[replay]")
}

func TestAnAnswerThatWasReadOnlyAsContextStillArrives(t *testing.T) {
	s := onGitHub(t)
	question := s.send(s.reviewer, cycle.Outgoing{To: "builder"})
	request := s.send(s.builder, awaited)
	s.reply(s.reviewer, request.URL, "")
	s.reply(s.builder, question.URL, "") // this reads the whole thread
	s.answeredBy(request.URL, "message.response")
}

func TestOnlyAnOwnRequestCanBeAwaited(t *testing.T) {
	s := onGitHub(t)
	s.refused("gets no answer")(s.trySend(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Awaited: true}))
	s.equal("comments", len(s.Bodies(s.item)), 0)

	own := s.send(s.builder, awaited).URL
	others := s.send(s.reviewer, cycle.Outgoing{To: "builder"}).URL
	s.expectDelivery(s.builder, "message.request")
	for _, url := range []string{others, "12", own + "9", strings.Replace(own, s.Repo().Path(), "other/repo", 1)} {
		_, err := s.builder.AwaitAnswers(ctx, cycle.AnswerWait{Requests: []string{url}, Until: s.local.Now()})
		s.refused("not the URL of an open or answered request")("", err)
	}
}

func TestAWaitForAnAnswerCostsWhatAnyWaitDoes(t *testing.T) {
	cost := func(wait func(s *fixture, request string)) int {
		s := onGitHub(t)
		request := s.send(s.builder, awaited)
		before := s.Requests()
		wait(s, request.URL)
		return s.Requests() - before
	}
	const limit = 10 * time.Minute
	ordinary := cost(func(s *fixture, _ string) {
		_, err := s.builder.Wait(ctx, cycle.Waiting{Delivery: cycletest.Into(new([]event.Event)), Until: s.local.Now().Add(limit)})
		s.builder.Must(err)
	})
	forAnswer := cost(func(s *fixture, request string) { s.await(limit, request) })
	if ordinary == 0 || forAnswer > ordinary {
		t.Errorf("%d requests, and an ordinary wait makes %d", forAnswer, ordinary)
	}
}

func TestAWaitSaysThatItCouldNotRead(t *testing.T) {
	s := onGitHub(t)
	request := s.send(s.builder, awaited)
	s.fail("GET", "/issues/comments")
	s.expectContains(s.await(time.Second, request.URL).DescribePending(), "could not be read")
	s.expectContains(s.machine.Warnings(), "502")
}
