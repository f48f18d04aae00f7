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
	// ExitWake is the exit code of a waiter that has events. Claude Code wakes on exit code 2, but Go also
	// exits with 2 on a fatal error, so the registered command line translates this code into 2.
	ExitWake = 10

	// checkInterval is how often a waiter looks at its session.
	checkInterval = 100 * time.Millisecond
)

var errNotIdle = errors.New("the session is no longer idle")

// waiter is the process that wakes a session. It listens for events while the session is idle. If it can see
// a turn being cut short, it stands by during turns; otherwise a prompt ends it.
type waiter struct {
	*invocation
	self *upgrade.Executable
	// streamed is set if the session's runKind is streamed.
	streamed bool
	expires  time.Time
}

// waiterAction is what a waiter should do next.
type waiterAction int

const (
	// actionListen waits for events.
	actionListen waiterAction = iota
	// actionStandBy waits while the session is busy, or at its limit of turns.
	actionStandBy
	// actionFollowSession looks for a session that the agent no longer has, and that may have moved to another.
	actionFollowSession
	// actionRestart runs the new binary after an upgrade.
	actionRestart
	// actionGiveUp ends with a warning, because the binary is gone.
	actionGiveUp
	// actionExit ends silently, because the waiter is no longer needed.
	actionExit
)

// Wait waits for events while the session is idle, and reports whether it has
// written some with which to wake it.
func (h Hook) Wait(ctx context.Context) (woke bool, err error) {
	self := upgrade.Self()
	h.In = resumedInput(h.In)
	inv, err := h.begin(ctx)
	if inv == nil {
		return false, err
	}
	if inv.input.subagent || !inv.mayWait() || inv.advisory() || !inv.canReceiveEvents() {
		return false, nil
	}

	w := &waiter{
		invocation: inv,
		self:       self,
		streamed:   inv.runKind() == streamed,
		expires:    inv.engine.Clock.Now().Add(WaiterLife),
	}
	if registered, err := w.register(ctx); !registered {
		return false, err
	}

	err = w.run(ctx)
	if inv.replied {
		_ = inv.warnAtTurnLimit(ctx) // the next hook tries again
		return true, nil
	}
	if errors.Is(err, context.Canceled) {
		return false, nil
	}
	return false, err
}

// register makes this process the session's one waiter. The ordinary hook that starts beside it must first
// give the session its agent, so it tries again for a while.
func (w *waiter) register(ctx context.Context) (registered bool, err error) {
	deadline := w.engine.Clock.Now().Add(3 * Deadline)
	for w.engine.Clock.Now().Before(deadline) {
		var refused bool
		err := w.updateSession(ctx, func(s *harness.Session) {
			registered, refused = w.tryRegister(s)
		})
		if err != nil {
			return false, err
		}
		if registered || w.caller.Dead() {
			break
		}
		if slept := w.engine.Clock.Sleep(ctx, checkInterval) == nil; !slept {
			break
		}

		// A session that started in the same instant may have taken the agent that this one was to get.
		if refused {
			if moved := w.relocate(ctx); !moved {
				break
			}
		}
	}
	return registered, nil
}

// tryRegister writes this process into a session's record as its waiter, if the session is ready for one.
// refused is set if waiting longer on this agent would not help.
func (w *waiter) tryRegister(s *harness.Session) (registered, refused bool) {
	if !w.mayHold(*s) {
		return false, true
	}
	if s.ID != w.input.session || s.Process != w.caller {
		return false, false
	}

	if !waiterSpansTurns(*s) {
		if w.input.phase == promptSubmit {
			return false, true
		}
		if s.State() != harness.Idle {
			return false, false
		}
	}
	s.Waiter = os.Getpid()
	return true, false
}

// waiterSpansTurns reports whether a session's waiter lasts through its turns.
func waiterSpansTurns(s harness.Session) bool { return s.Harness == harness.Claude && s.TurnFile != "" }

// stopWaiterAtPrompt ends, at a prompt, a waiter that does not last through turns. A busy session
// is no reason to end one: the hook that starts beside it also makes the session busy.
func (inv *invocation) stopWaiterAtPrompt(s *harness.Session) {
	if inv.input.phase == promptSubmit && !waiterSpansTurns(*s) {
		s.Waiter = 0
	}
}

// relocate looks the session's agent up again, and reports whether that is now a different one.
func (w *waiter) relocate(ctx context.Context) (moved bool) {
	old := w.engine
	_ = w.findAgent(ctx) // an error leaves no engine
	if w.engine == nil {
		w.engine = old
	}
	return w.engine.Dir() != old.Dir()
}

// run carries out the waiter's actions until it has woken the session or is no longer needed.
func (w *waiter) run(ctx context.Context) error {
	for {
		switch w.nextAction(w.engine) {
		case actionListen:
			if done, err := w.listen(ctx); done {
				return err
			}
		case actionStandBy:
			if err := w.engine.Clock.Sleep(ctx, checkInterval); err != nil {
				return err
			}
		case actionFollowSession:
			if moved := w.relocate(ctx); !moved {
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

// nextAction decides what to do from the session that holds e, and from the state of the waiter's own executable.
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

// isRegistered reports whether this process is still the waiter of an open session.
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

// listen waits for events until another action is due. done is set if the waiter's work is over.
func (w *waiter) listen(parent context.Context) (done bool, err error) {
	ctx, cancel := context.WithCancel(parent)
	e := w.engine
	var background sync.WaitGroup
	background.Go(func() {
		defer cancel()
		w.waitForOtherAction(ctx, e)
	})
	background.Go(func() { w.hook.Space.KeepUpFor(ctx, e) })

	_, err = e.Wait(ctx, cycle.Waiting{
		Delivery: cycle.Delivery{
			Once:       true,
			Fold:       true,
			Unattended: w.unattended(),
			Hand:       func(events []event.Event) (int, error) { return w.wake(ctx, events) },
		},
		Reload: w.reload,
	})
	otherActionDue := ctx.Err() != nil && parent.Err() == nil
	cancel()
	background.Wait()

	switch {
	case w.replied, w.advisory():
		return true, nil
	case otherActionDue, errors.Is(err, errNotIdle):
		return false, nil
	case err != nil:
		return true, err
	}

	// When init replaces a derived agent, that agent is archived just before its session moves on.
	interrupted := w.engine.Clock.Sleep(parent, time.Second)
	sessionMoved := interrupted == nil && w.nextAction(w.engine) == actionFollowSession
	return !sessionMoved, nil
}

// waitForOtherAction returns when the waiter should no longer listen, or the context ends.
func (w *waiter) waitForOtherAction(ctx context.Context, e *cycle.Engine) {
	for e.Clock.Sleep(ctx, checkInterval) == nil {
		if w.nextAction(e) != actionListen {
			return
		}
	}
}

func (w *waiter) reload() (*cycle.Engine, error) {
	e, err := w.hook.Space.Reload(w.engine)
	if err == nil {
		w.engine = e
	}
	return e, err
}

// wake writes the reply that wakes the session, and returns how many of the events are in it. It holds the
// session's lock, so no turn can begin between the check and the reply.
func (w *waiter) wake(ctx context.Context, events []event.Event) (taken int, err error) {
	reply := w.writeToStderr
	if w.session.Harness == harness.OpenCode {
		reply = w.continueTurn
	}

	err = harness.Update(ctx, w.engine, func(s *harness.Session) (err error) {
		now := w.engine.Clock.Now()
		if ctx.Err() != nil || !w.mayWake(*s, now) {
			return errNotIdle
		}

		w.session = *s
		taken, err = w.writeEvents(ctx, "", events, reply)
		if err != nil || !w.replied {
			return err
		}

		*s = withState(*s, harness.Busy, now)
		s.Replay = w.unreplayed
		s.Waiter = 0
		s.RulesShown = true
		s.TurnBegan = now.UTC()
		countTurn(s, now)
		w.session = *s
		return nil
	})
	return taken, err
}

// mayWake reports whether this waiter may start a turn in the session now.
func (w *waiter) mayWake(s harness.Session, now time.Time) bool {
	return w.isRegistered(s) && !w.advisory() && s.State() == harness.Idle && !atTurnLimit(s, now)
}

// writeToStderr writes a text where Claude Code reads the reason for a wake.
func (w *waiter) writeToStderr(_ context.Context, text string) error {
	_, err := io.WriteString(w.hook.Err, text)
	return err
}
