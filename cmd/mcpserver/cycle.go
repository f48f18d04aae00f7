package mcpserver

import (
	"context"
	"errors"
	"time"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

type cycleArgs struct {
	WaitSeconds int  `json:"wait_seconds,omitempty" jsonschema:"Wait for an event"`
	Resume      bool `json:"resume,omitempty" jsonschema:"Repeat open items first"`
	agentArgs
}

type cycleResult struct {
	Events []eventRow `json:"events"`
	More   bool       `json:"more,omitempty" jsonschema:"More events wait: call cycle again"`
	Ended  string     `json:"ended,omitempty" jsonschema:"Why there is nothing more to wait for"`
	withWarnings
}

// longestWait leaves time for a last read and the hand-over.
func (s *server) longestWait() time.Duration { return s.Timeout * 8 / 10 }

func (c *call) cycle(ctx context.Context, args cycleArgs) (out cycleResult, err error) {
	e, err := c.engine(ctx, workspace.Act)
	if err != nil {
		return out, err
	}
	report, err := c.pollForge(ctx, e, args)
	if err != nil {
		return out, err
	}
	if out, err = c.deliverEvents(ctx, e, args.Resume); err == nil && report.Unread != nil {
		// An empty list would pass for a quiet inbox.
		if len(out.Events) == 0 {
			return out, report.Unread
		}
		c.warn(report.Unread)
	}
	out.Ended = report.Ended
	return out, err
}

// pollForge brings the log up to date and takes no event, so that the result can say
// how the reading went.
func (c *call) pollForge(ctx context.Context, e *cycle.Engine, args cycleArgs) (cycle.Report, error) {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-c.Timeout/10))
	defer cancel()
	ready := errors.New("an event waits")
	takeNone := cycle.Delivery{Once: true, Resume: args.Resume, Hand: func([]event.Event) (int, error) { return 0, ready }}
	if args.WaitSeconds <= 0 {
		takeNone.Fit = func([]event.Event) int { return 0 }
		return e.Cycle(ctx, cycle.All, takeNone)
	}
	report, err := e.Wait(ctx, cycle.Waiting{
		Delivery: takeNone,
		Until:    e.Clock.Now().Add(min(time.Duration(min(args.WaitSeconds, 1<<20))*time.Second, c.longestWait())),
		Reload:   func() (*cycle.Engine, error) { return c.workspace.Reload(e) },
	})
	switch {
	case errors.Is(err, ready):
		return report, nil
	case errors.Is(err, context.DeadlineExceeded):
		report.Unread = err
		return report, nil
	}
	return report, err
}

// deliverEvents returns the events that fit in a result.
func (c *call) deliverEvents(ctx context.Context, e *cycle.Engine, resume bool) (cycleResult, error) {
	return c.deliverInResult(func(hand func(cycleResult) error) error {
		var result cycleResult
		_, err := e.Deliver(ctx, cycle.Delivery{
			Once: true, Fold: true, Resume: resume,
			Fit: func(events []event.Event) int {
				result.Events = c.eventRows(events)
				result.More = len(result.Events) < len(events) || len(events) == cycle.MaxHandOver
				if len(result.Events) < len(events) && events[len(result.Events)].Has(event.FlagReplay) {
					c.warn(errors.New("not every open item fits here; inbox with all lists them, and cycle without resume returns what is new"))
				}
				return len(result.Events)
			},
			Hand: func(events []event.Event) (int, error) { return len(events), hand(result) },
		})
		return err
	})
}

// deliverInResult runs a delivery, and returns what that passes to hand. The delivery outlives
// the call: hand returns only once the client has the result, or is known not to have it.
func (c *call) deliverInResult(deliver func(hand func(cycleResult) error) error) (cycleResult, error) {
	chosen, failed := make(chan cycleResult), make(chan error, 1)
	go func() {
		handed := false
		err := deliver(func(result cycleResult) error {
			c.delivering.Lock()
			handed = true
			await := c.tracker.track(c.request, c.id)
			chosen <- result
			return await()
		})
		if !handed {
			failed <- err
			return
		}
		defer c.delivering.Unlock()
		if err != nil && !errors.Is(err, errNotReceived) {
			c.Warn(err)
		}
	}()
	select {
	case out := <-chosen:
		return out, nil
	case err := <-failed:
		return cycleResult{Events: []eventRow{}}, err
	}
}
