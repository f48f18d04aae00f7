// Package hook answers a harness's hooks. It reads a hook's input, keeps the session's record up to date, and
// delivers events between turns.
//
// Hook.Run is the ordinary hook, which replies at once. Hook.Wait is the waiter: a hook that runs in the
// background, and wakes an idle session when an event arrives.
package hook

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

const (
	// Deadline is the longest that a forge, or a harness that sends no input, can hold a hook.
	Deadline = 5 * time.Second
	// maxContinued is how often in a row a hook keeps a turn from ending. After 8 Claude Code ends the turn
	// regardless, and drops what the hook said.
	maxContinued = 7
)

// Hook is one run of a hook.
type Hook struct {
	Space    *workspace.Workspace
	Selector workspace.Selector
	// Harness may be empty, and is then inferred from the input.
	Harness  harness.Name
	In       io.Reader
	Out, Err io.Writer
}

// invocation is the state of one run of a hook, in a checkout that has an agent.
type invocation struct {
	hook   Hook
	engine *cycle.Engine
	input  input
	// stdin is what follows the input. The OpenCode plugin confirms a reply there.
	stdin *bufio.Reader
	// caller is the harness's process.
	caller process.Process
	// session is the session's record, as this hook last read or wrote it.
	session harness.Session
	// checkout is the one that the session belongs to.
	checkout string

	// sessionIsNew is set if the session begins with this hook.
	sessionIsNew bool
	// branchPull is the open pull request of the session's branch, if this hook has seen one.
	branchPull cycle.BranchPull
	// userNotices are shown to the user with the reply, after the count of the user's inbox.
	userNotices []string

	// replied is set once a reply for the model has been written.
	replied bool
	// unreplayed has the ids of the open items for which that reply had no room.
	unreplayed []string
}

// begin reads the input and finds the session's agent. It returns nil if there is nothing to do.
func (h Hook) begin(ctx context.Context) (*invocation, error) {
	inv := &invocation{hook: h}
	err := readWithTimeout(ctx, "send the hook's input", func() (err error) {
		inv.input, inv.stdin, err = readInput(h.In, h.Harness)
		return err
	})
	if err != nil || inv.input.phase == unknownPhase {
		return nil, err
	}

	inv.caller = process.Caller()
	err = inv.findAgent(ctx)
	if inv.engine != nil {
		return inv, nil
	}

	// A mistake in the settings is reported once a turn, not after every tool call.
	if inv.input.phase == sessionStart || inv.input.phase == promptSubmit {
		return nil, err
	}
	return nil, nil
}

// Run answers the hook event that the input names.
func (h Hook) Run(ctx context.Context) error {
	inv, err := h.begin(ctx)
	if inv == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()

	holdsAgent, err := inv.takeAgent(ctx)
	if holdsAgent {
		err = errors.Join(inv.dispatch(ctx), err)
	}

	// A harness drops the reply of a hook that fails, but the reply's events are marked as delivered by now.
	if inv.replied || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// withFreshDeadline returns a context for local work that must be done even if the forge has
// used up the hook's time.
func withFreshDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), Deadline)
}

// updateSession changes the session's record, even if the hook's time has run out.
func (inv *invocation) updateSession(ctx context.Context, change func(*harness.Session)) error {
	ctx, cancel := withFreshDeadline(ctx)
	defer cancel()
	return harness.Update(ctx, inv.engine, func(s *harness.Session) error {
		change(s)
		inv.session = *s
		return nil
	})
}

// dispatch does the work of the hook's phase.
func (inv *invocation) dispatch(ctx context.Context) error {
	var err error
	switch inv.input.phase {
	case toolUse:
		return inv.onToolUse(ctx)
	case sessionStart:
		err = inv.onSessionStart(ctx)
	case promptSubmit:
		err = inv.onPrompt(ctx)
	case turnStop:
		err = inv.onStop(ctx)
	default:
		return nil
	}

	recordErr := inv.updateSession(ctx, inv.recordOutcome)
	warnErr := inv.warnAtTurnLimit(ctx)
	return errors.Join(err, recordErr, warnErr)
}

// onToolUse follows a pull request that a tool has opened, and then records the tool's posts. The order
// matters, since a post is recorded only on a pull request that is followed.
func (inv *invocation) onToolUse(ctx context.Context) error {
	toolEnded := inv.engine.Clock.Now()
	followErr := inv.followCreated(ctx)
	recordErr := inv.recordOwnPosts(ctx, toolEnded)
	return errors.Join(followErr, recordErr)
}

// onSessionStart greets the session, and replays its open items.
func (inv *invocation) onSessionStart(ctx context.Context) error {
	inv.runUpkeep(ctx, workspace.ForGreeting)

	// Context that Gemini is given now costs a headless session its first prompt.
	if inv.session.Harness != harness.Gemini {
		// Context is lost if the user quits without a prompt, so new events are left to the waiter or the prompt.
		awaitsPrompt := inv.session.Harness == harness.Claude && inv.runKind() != oneShot && entrypoint() != ""
		err := inv.deliver(ctx, deliveryOptions{
			greet:     true,
			newEvents: !awaitsPrompt && !inv.input.isCompaction(),
			reply:     inv.addContext,
		})
		if err != nil || inv.replied {
			return err
		}
	}
	return inv.writeReply(ctx, reply{}) // there may still be a message for the user
}

// onPrompt adds the waiting events to the user's prompt, after a greeting if the session has had none.
func (inv *invocation) onPrompt(ctx context.Context) error {
	occasion := workspace.WhileIdle
	if !inv.session.Greeted {
		occasion = workspace.ForGreeting
	}
	inv.runUpkeep(ctx, occasion)
	return inv.deliver(ctx, deliveryOptions{greet: !inv.session.Greeted, newEvents: true, reply: inv.addContext})
}

// onStop keeps the turn going if there are events worth a turn. If it may not, it only polls.
func (inv *invocation) onStop(ctx context.Context) error {
	inv.runUpkeep(ctx, workspace.AtTurnEnd)

	continuedTooOften := inv.session.Harness == harness.Claude && inv.session.Continued >= maxContinued
	if inv.advisory() || continuedTooOften || atTurnLimit(inv.session, inv.engine.Clock.Now()) {
		_, err := inv.engine.Cycle(ctx, cycle.Due, cycle.Delivery{})
		return err
	}
	return inv.deliver(ctx, deliveryOptions{newEvents: true, onlyIfWaking: true, reply: inv.continueTurn})
}

// recordOutcome writes into the session's record what the hook has delivered, and whether the session is idle now.
func (inv *invocation) recordOutcome(s *harness.Session) {
	if s.ID != inv.input.session {
		return
	}
	stopping := inv.input.phase == turnStop
	if inv.replied {
		s.Replay = inv.unreplayed
		s.RulesShown = true
		if !stopping {
			s.Greeted = true
		}
	}

	// Codex starts a session only with its first prompt, so there a turn follows at once.
	awaitsPrompt := inv.input.phase == sessionStart && !inv.input.isCompaction() && s.Harness != harness.Codex
	switch {
	case stopping && inv.replied:
		s.Continued++
		countTurn(s, inv.engine.Clock.Now())
	case s.Reported == harness.Busy && (stopping || awaitsPrompt):
		*s = withState(*s, harness.Idle, inv.engine.Clock.Now())
	}
}
