package cycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/schedule"
)

// AnswerWait says which answers to wait for, and how.
type AnswerWait struct {
	// Requests are the URLs of requests or handoffs that the agent has sent.
	Requests []string
	// Until and Reload have the same meaning as in Waiting.
	Until  time.Time
	Reload func() (*Engine, error)
}

// Answers holds the results so far of some requests.
type Answers struct {
	// Events are the ids of the responses, declines and questions, and of the notices that none will come.
	Events []string
	// Pending are the URLs of the requests that have no answer yet.
	Pending []string
	// Unanswerable has a sentence for each request that will never be answered.
	Unanswerable []string
	// Questioned are the URLs of the requests whose recipient needs an answer from the agent first.
	Questioned []string
	// Unread and Ended have the same meaning as in Report.
	Unread error
	Ended  string
}

// DescribePending returns a sentence that says that the pending requests are still open.
func (answers Answers) DescribePending() string {
	state := "No answer yet"
	if answers.Unread != nil {
		state = "No answer so far, though the forge could not be read in full"
	}
	if len(answers.Pending) > 1 {
		return fmt.Sprintf("%s; %d requests stand.", state, len(answers.Pending))
	}
	return state + "; the request stands."
}

// AwaitAnswers runs cycles as sources fall due, until no request is pending, a recipient asks a question, the
// time is up, the agent has stopped or the context ends.
//
// It delivers nothing, so an interrupted wait loses nothing; call DeliverAnswers afterwards. Awaited does not
// count this wait, since the agent's other events must still be delivered in the usual way.
func (e *Engine) AwaitAnswers(ctx context.Context, how AnswerWait) (Answers, error) {
	a, err := e.open()
	if err != nil {
		return Answers{}, err
	}

	tracker, err := trackAnswers(a, how.Requests)
	if err != nil || tracker.complete() {
		return tracker.answers(), err
	}

	w := &waiter{engine: e, how: Waiting{Until: how.Until, Reload: how.Reload}, goal: tracker.update}
	report, err := w.run(ctx)
	if err == nil && report.Ended == "" && !w.reachedGoal() {
		report.Unread = cmp.Or(w.readBeforeGivingUp(ctx), report.Unread)
		w.reachedGoal() // updates the tracker with that read
	}

	answers := tracker.answers()
	answers.Unread, answers.Ended = report.Unread, report.Ended
	return answers, cmp.Or(err, ctx.Err(), tracker.err)
}

// readBeforeGivingUp reads the agent's messages once more, if they have not been read since the wait's first
// cycle. Otherwise a wait that is shorter than the poll interval could never see an answer.
func (w *waiter) readBeforeGivingUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
	defer cancel()
	a, err := w.engine.open()
	if err != nil {
		return err
	}

	unlock, err := lockIfFree(ctx, a, optionalLockTimeout)
	if unlock == nil {
		return err
	}

	p := &pass{}
	poll := p.add(a)
	home := poll.Schedule.Statuses[schedule.Home]
	readSinceFirstCycle := home.Last.After(w.firstCycleEnded)
	if home.Failures == 0 && !readSinceFirstCycle && home.Last.Before(w.how.Until) {
		poll.ReadEarly(schedule.Home)
		p.run(ctx)
	}
	unlock()

	p.runEffects(ctx)
	if err := poll.Err(); err != nil {
		w.engine.Warn(err)
	}
	return poll.Err()
}

// answerTracker follows the results of some requests in the log. It keeps the first result that each request
// gets.
type answerTracker struct {
	requests []trackedRequest
	// err is why the log could not be read.
	err error
}

type trackedRequest struct {
	url, key string
	result   messaging.RequestResult
}

// trackAnswers returns a tracker for the requests, which may have been answered long ago.
func trackAnswers(a *agent.Agent, urls []string) (*answerTracker, error) {
	t := &answerTracker{}
	for _, url := range urls {
		key := forge.CommentKey(url)
		if err := messaging.CheckOwnRequest(a, url); err != nil {
			return t, err
		}
		if slices.ContainsFunc(t.requests, func(r trackedRequest) bool { return r.key == key }) {
			continue
		}
		result, err := messaging.ResultOf(a, key, true)
		if err != nil {
			return t, err
		}
		t.requests = append(t.requests, trackedRequest{url: url, key: key, result: result})
	}
	return t, nil
}

// update looks at the pending requests again, and reports whether the wait is over.
func (t *answerTracker) update(a *agent.Agent) (over bool) {
	for i, r := range t.requests {
		if r.result.Kind == messaging.NothingYet && t.err == nil {
			t.requests[i].result, t.err = messaging.ResultOf(a, r.key, false)
		}
	}
	return t.err != nil || t.complete()
}

// complete reports whether the wait is over. A question ends it even if other requests are pending, since the
// asker is waiting for the agent.
func (t *answerTracker) complete() bool {
	answers := t.answers()
	return len(answers.Questioned) > 0 || len(answers.Pending) == 0
}

func (t *answerTracker) answers() (answers Answers) {
	for _, r := range t.requests {
		for _, en := range r.result.Entries {
			answers.Events = append(answers.Events, en.Event.ID)
		}
		switch r.result.Kind {
		case messaging.NothingYet:
			answers.Pending = append(answers.Pending, r.url)
		case messaging.Questioned:
			answers.Questioned = append(answers.Questioned, r.url)
		case messaging.Unanswerable:
			sentence := fmt.Sprintf("No answer will come to %s: %s.", r.url, r.result.Reason)
			answers.Unanswerable = append(answers.Unanswerable, sentence)
		}
	}
	return answers
}

// DeliverAnswers delivers the events of some answers, and no others. hand works like Delivery.Hand. It is
// called once, or not at all if there are no events. Events that another delivery has taken, or is taking,
// come last and are flagged replay; their state does not change.
func (e *Engine) DeliverAnswers(
	ctx context.Context, answers Answers, hand func([]event.Event) (taken int, err error),
) error {
	a, err := e.open()
	if err != nil || len(answers.Events) == 0 {
		return err
	}

	entries, err := inbox.Find(a.View(), answers.Events...)
	if err != nil {
		return err
	}

	sel := inbox.Selection{Audience: event.Agent, Once: true, Only: &answers.Events}
	called := false
	handWithReplays := func(leased []inbox.Bundle) (int, error) {
		called = true
		events := e.toEvents(leased, sel)
		for _, id := range answers.Events {
			if !slices.ContainsFunc(events, func(ev event.Event) bool { return ev.ID == id }) {
				events = append(events, e.toEvent(entries[id]).With(event.FlagReplay))
			}
		}
		taken, err := hand(events)
		return min(taken, len(leased)), err
	}

	_, err = inbox.Deliver(ctx, a.Log, sel, inbox.Consumer{Hand: handWithReplays})
	if err == nil && !called {
		_, err = handWithReplays(nil)
	}
	return err
}
