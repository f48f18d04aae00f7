package hook

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/internal/upgrade"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

const (
	// WaiterLife is how long a waiter lasts. The harness must allow it longer.
	WaiterLife = 14 * 24 * time.Hour
	// ExitWake is the exit code of a waiter that has events. Claude Code wakes on
	// 2, but so does Go die, so the registered command line turns this into that.
	ExitWake = 10

	// checkInterval is how often a waiter looks at its session.
	checkInterval = 100 * time.Millisecond
)

var errNotIdle = errors.New("the session is no longer idle")

// waiter is the process that wakes a session. It listens for events while the session is
// idle. Where it can see a turn being cut short, it stands by during turns; elsewhere a prompt ends it.
type waiter struct {
	*invocation
	self     *upgrade.Executable
	streamed bool
	expires  time.Time
}

// waiterAction is what a waiter should be doing.
type waiterAction int

const (
	actionListen waiterAction = iota
	actionStandBy
	// actionFollowSession is for a session that the agent no longer has, and that may have moved to another.
	actionFollowSession
	actionRestart
	actionGiveUp
	actionExit
)

// Wait waits for events while the session is idle, and reports whether it has
// written some with which to wake it.
func (h Hook) Wait(ctx context.Context) (woke bool, err error) {
	self := upgrade.Self()
	h.In = resumedInput(h.In)
	v, err := h.begin(ctx)
	if v == nil || v.input.subagent || !v.mayWait() || v.advisory() || !v.canReceiveEvents() {
		return false, err
	}
	w := &waiter{invocation: v, self: self, streamed: v.runKind() == streamed, expires: v.Clock.Now().Add(WaiterLife)}
	if onDuty, err := w.register(ctx); !onDuty {
		return false, err
	}

	err = w.run(ctx)
	if v.replied {
		_ = v.warnAtTurnLimit(ctx) // the next hook tries again
	}
	if v.replied || errors.Is(err, context.Canceled) {
		err = nil
	}
	return v.replied, err
}

// register makes this the session's one waiter, once the hook that runs beside it has given the session its agent.
func (w *waiter) register(ctx context.Context) (onDuty bool, err error) {
	for giveUp := w.Clock.Now().Add(3 * Deadline); w.Clock.Now().Before(giveUp); {
		var pointless bool
		err = w.updateSession(ctx, func(s *harness.Session) {
			own := s.ID == w.input.session && s.Process == w.caller
			seesTurns := own && waiterSpansTurns(*s)
			pointless = !w.mayHold(*s) || own && !seesTurns && w.input.phase == promptSubmit
			if onDuty = own && !pointless && (seesTurns || s.State() == harness.Idle); onDuty {
				s.Waiter = os.Getpid()
			}
		})
		if err != nil || onDuty || w.caller.Dead() {
			break
		}
		if w.Clock.Sleep(ctx, checkInterval) != nil {
			break
		}

		// A session that started in the same instant may have taken the agent that this one was to get.
		if pointless && !w.relocate(ctx) {
			break
		}
	}
	return onDuty && err == nil, err
}

// waiterSpansTurns reports whether a session's waiter lasts through its turns.
func waiterSpansTurns(s harness.Session) bool { return s.Harness == harness.Claude && s.TurnFile != "" }

// stopWaiterAtPrompt ends, at a prompt, a waiter that does not last through turns. A busy session
// is no reason to end one: the hook that starts beside it also makes the session busy.
func (v *invocation) stopWaiterAtPrompt(s *harness.Session) {
	if v.input.phase == promptSubmit && !waiterSpansTurns(*s) {
		s.Waiter = 0
	}
}

// relocate reports whether the session has, or is about to get, another agent than it had.
func (w *waiter) relocate(ctx context.Context) bool {
	old := w.Engine
	if _ = w.findAgent(ctx); w.Engine == nil {
		w.Engine = old
	}
	return w.Dir() != old.Dir()
}

// run carries out the waiter's tasks until it has woken the session or is no longer needed.
func (w *waiter) run(ctx context.Context) error {
	for {
		switch w.nextAction(w.Engine) {
		case actionListen:
			if over, err := w.listen(ctx); over {
				return err
			}
		case actionStandBy:
			if err := w.Clock.Sleep(ctx, checkInterval); err != nil {
				return err
			}
		case actionFollowSession:
			if !w.relocate(ctx) {
				return nil
			}
		case actionRestart:
			return w.reportEnd(ctx, w.self.Restart(w.savedInput()))
		case actionGiveUp:
			return w.reportEnd(ctx, w.self.GoneError())
		case actionExit:
			return nil
		}
	}
}

// nextAction looks at the session that holds e, and at the waiter's own executable.
func (w *waiter) nextAction(e *cycle.Engine) waiterAction {
	s, now := harness.SessionOf(e), e.Clock.Now()
	switch {
	case s.ID == "":
		return actionFollowSession
	case !w.isRegistered(s), w.inputEnded(), now.After(w.expires):
		return actionExit
	}

	switch executable := w.self.Check(now); {
	case executable == upgrade.Replaced:
		return actionRestart
	case executable == upgrade.Gone:
		return actionGiveUp
	case s.State() == harness.Busy, atTurnLimit(s, now):
		return actionStandBy
	}
	return actionListen
}

func (w *waiter) isRegistered(s harness.Session) bool {
	return s.ID == w.input.session && s.Waiter == os.Getpid() && s.Open()
}

// inputEnded reports whether a streamed session has had its last prompt, and waits only for this process.
func (w *waiter) inputEnded() bool {
	if !w.streamed {
		return false
	}
	ended, _ := w.caller.InputEnded()
	return ended
}

// listen waits for events until there is another task. over is set if the waiter's work is done.
func (w *waiter) listen(parent context.Context) (over bool, err error) {
	ctx, cancel := context.WithCancel(parent)
	var helpers sync.WaitGroup
	e := w.Engine
	helpers.Go(func() {
		defer cancel()
		for e.Clock.Sleep(ctx, checkInterval) == nil && w.nextAction(e) == actionListen {
			continue
		}
	})
	helpers.Go(func() { w.Space.KeepUpFor(ctx, e) })

	_, err = e.Wait(ctx, cycle.Waiting{
		Delivery: cycle.Delivery{
			Once: true, Fold: true, Unattended: w.unattended(),
			Hand: func(events []event.Event) (int, error) { return w.wake(ctx, events) },
		},
		Reload: w.reload,
	})
	interrupted := ctx.Err() != nil && parent.Err() == nil || errors.Is(err, errNotIdle)
	cancel()
	helpers.Wait()

	switch {
	case w.replied, w.advisory():
		return true, nil
	case interrupted:
		return false, nil
	}
	// When init replaces a derived agent, that is archived just before its session moves on.
	if err == nil && w.Clock.Sleep(parent, time.Second) == nil && w.nextAction(w.Engine) == actionFollowSession {
		return false, nil
	}
	return true, err
}

func (w *waiter) reload() (*cycle.Engine, error) {
	e, err := w.Space.Reload(w.Engine)
	if err == nil {
		w.Engine = e
	}
	return e, err
}

// wake holds the session's lock, so no turn can begin between the check and the reply.
func (w *waiter) wake(ctx context.Context, events []event.Event) (taken int, err error) {
	reply := w.continueTurn
	if w.session.Harness != harness.OpenCode {
		reply = func(_ context.Context, text string) error {
			_, err := io.WriteString(w.Err, text)
			return err
		}
	}
	err = harness.Update(ctx, w.Engine, func(s *harness.Session) (err error) {
		now := w.Clock.Now()
		if ctx.Err() != nil || !w.isRegistered(*s) || w.advisory() || s.State() != harness.Idle || atTurnLimit(*s, now) {
			return errNotIdle
		}

		w.session = *s
		if taken, err = w.writeEvents(ctx, "", events, reply); err != nil || !w.replied {
			return err
		}
		*s = withState(*s, harness.Busy, now)
		s.Replay, s.Waiter, s.RulesShown, s.TurnBegan = w.unreplayed, 0, true, now.UTC()
		countTurn(s, now)
		w.session = *s
		return nil
	})
	return taken, err
}
