package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

// answerWait is the part of send's result that says how its wait went.
type answerWait struct {
	Events  []eventRow `json:"events,omitzero" jsonschema:"With wait: the answers"`
	Pending []string   `json:"pending,omitempty" jsonschema:"With wait: the requests that have no answer yet"`
	Note    string     `json:"note,omitempty" jsonschema:"With wait: why an answer is missing, and what to do"`
}

// awaitAnswers waits for the answers to requests that were just posted, within the time that the call has
// left. It reports a failure as a warning, since an error would hide that the requests are posted.
func (c *call) awaitAnswers(ctx context.Context, e *cycle.Engine, requests []string, wait time.Duration) answerWait {
	pollCtx, cancel := c.pollContext(ctx)
	defer cancel()
	deadline, _ := ctx.Deadline()
	reserved := c.Timeout - c.longestWait()
	wait = min(wait, time.Until(deadline)-reserved)

	answers, err := e.AwaitAnswers(pollCtx, cycle.AnswerWait{
		Requests: requests,
		Until:    e.Clock.Now().Add(wait),
		Reload:   func() (*cycle.Engine, error) { return c.workspace.Reload(e) },
	})
	if errors.Is(err, context.DeadlineExceeded) {
		answers.Unread = err
		err = nil
	}

	out := answerWait{Events: []eventRow{}, Pending: answers.Pending, Note: explainMissing(answers)}
	if err == nil {
		// The answers get the space that the rest of the result leaves.
		limit := maxRowsSize - len(encode(out)) - len(encode(requests))
		out.Events, err = c.deliverAnswers(ctx, e, answers, limit)
	}
	if err != nil {
		c.warn(fmt.Errorf("the message is posted, but the wait failed, so call cycle for the answer: %w", err))
	}
	return out
}

// explainMissing says why some requests have no answer, and what to do about it.
func explainMissing(answers cycle.Answers) string {
	sentences := answers.Unanswerable
	switch {
	case len(answers.Pending) == 0:
	case answers.Ended != "":
		sentences = append(sentences, "The request stands, but the wait cannot go on: "+answers.Ended)
	default:
		sentences = append(sentences, answers.DescribePending(),
			"Do not send it again: cycle with wait_seconds brings the answer.")
	}
	return clipText(strings.Join(sentences, " "), maxWarningsSize)
}

// deliverAnswers returns the answers, each shortened to its share of limit. They are marked as delivered once
// the client has them.
func (c *call) deliverAnswers(
	ctx context.Context, e *cycle.Engine, answers cycle.Answers, limit int,
) ([]eventRow, error) {
	result, err := c.deliverInResult(func(hand func(cycleResult) error) error {
		return e.DeliverAnswers(ctx, answers, func(events []event.Event) (int, error) {
			rows := make([]eventRow, len(events))
			for i, ev := range events {
				rows[i] = c.rowWithin(ev, limit/len(events)-1)
			}

			rows = fitRows(rows, limit)
			if len(rows) < len(events) {
				c.warn(errors.New("not every answer fits here; call cycle for the others"))
			}
			return len(rows), hand(cycleResult{Events: rows})
		})
	})
	return result.Events, err
}
