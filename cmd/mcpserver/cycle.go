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

// longestWait returns how long a tool may wait for events. It leaves time for a last poll and the delivery.
func (s *server) longestWait() time.Duration { return s.Timeout * 8 / 10 }

func (c *call) cycle(ctx context.Context, args cycleArgs) (cycleResult, error) {
	e, err := c.engine(ctx, workspace.Act)
	if err != nil {
		return cycleResult{}, err
	}
	report, err := c.pollForge(ctx, e, args)
	if err != nil {
		return cycleResult{}, err
	}
	out, err := c.deliverEvents(ctx, e, args.Resume)
	if err != nil {
		return cycleResult{}, err
	}

	if report.Unread != nil {
		// An empty list would pass for a quiet inbox.
		if len(out.Events) == 0 {
			return cycleResult{}, report.Unread
		}
		c.warn(report.Unread)
	}
	out.Ended = report.Ended
	return out, nil
}

// errEventReady ends a wait as soon as there is an event, without taking it.
var errEventReady = errors.New("an event waits")

// maxWaitSeconds keeps wait_seconds from overflowing a time.Duration.
const maxWaitSeconds = 1 << 20

// pollForge brings the log up to date, and waits for an event if args ask for that. It delivers nothing, so
// that the result can first be told how the poll went.
func (c *call) pollForge(ctx context.Context, e *cycle.Engine, args cycleArgs) (cycle.Report, error) {
	ctx, cancel := c.pollContext(ctx)
	defer cancel()

	takeNone := cycle.Delivery{
		Once:   true,
		Resume: args.Resume,
		Hand:   func([]event.Event) (int, error) { return 0, errEventReady },
	}
	if args.WaitSeconds <= 0 {
		takeNone.Fit = func([]event.Event) int { return 0 }
		return e.Cycle(ctx, cycle.All, takeNone)
	}

	wait := time.Duration(min(args.WaitSeconds, maxWaitSeconds)) * time.Second
	report, err := e.Wait(ctx, cycle.Waiting{
		Delivery: takeNone,
		Until:    e.Clock.Now().Add(min(wait, c.longestWait())),
		Reload:   func() (*cycle.Engine, error) { return c.workspace.Reload(e) },
	})
	switch {
	case errors.Is(err, errEventReady):
		return report, nil
	case errors.Is(err, context.DeadlineExceeded):
		report.Unread = err
		return report, nil
	}
	return report, err
}

// deliverEvents returns the events that fit in a result. They are marked as delivered once the client has them.
func (c *call) deliverEvents(ctx context.Context, e *cycle.Engine, resume bool) (cycleResult, error) {
	return c.deliverInResult(func(hand func(cycleResult) error) error {
		var result cycleResult
		_, err := e.Deliver(ctx, cycle.Delivery{
			Once:   true,
			Fold:   true,
			Resume: resume,
			Fit: func(events []event.Event) int {
				result = c.fitCycleResult(events)
				return len(result.Events)
			},
			Hand: func(events []event.Event) (int, error) { return len(events), hand(result) },
		})
		return err
	})
}

// fitCycleResult returns a result with as many of the events as fit, and says whether more are waiting.
func (c *call) fitCycleResult(events []event.Event) cycleResult {
	rows := c.eventRows(events)
	leftOut := events[len(rows):]
	if len(leftOut) > 0 && leftOut[0].Has(event.FlagReplay) {
		c.warn(errors.New("not every open item fits here; " +
			"inbox with all lists them, and cycle without resume returns what is new"))
	}
	return cycleResult{Events: rows, More: len(leftOut) > 0 || len(events) == cycle.MaxHandOver}
}

// deliverInResult runs deliver in a goroutine, and returns the result that it passes to hand. The goroutine
// outlives the call: hand returns only once the client has the result, or is known not to have it, and only
// then does the engine mark the events as delivered.
func (c *call) deliverInResult(deliver func(hand func(cycleResult) error) error) (cycleResult, error) {
	results := make(chan cycleResult)
	endedEmpty := make(chan error, 1)

	go func() {
		handed := false
		err := deliver(func(result cycleResult) error {
			c.delivering.Lock()
			handed = true
			awaitReceipt := c.tracker.track(c.request, c.id)
			results <- result
			return awaitReceipt()
		})
		if !handed {
			endedEmpty <- err
			return
		}

		defer c.delivering.Unlock()
		if err != nil && !errors.Is(err, errNotReceived) {
			c.Warn(err)
		}
	}()

	select {
	case result := <-results:
		return result, nil
	case err := <-endedEmpty:
		return cycleResult{Events: []eventRow{}}, err
	}
}
