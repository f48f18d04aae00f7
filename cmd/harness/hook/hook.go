// Package hook owns the answer to a harness's hook: reading its input, keeping
// the record of the session, and handing events over between turns.
package hook

import (
	"bufio"
	"context"
	"errors"
	"fmt"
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
	// maxContinued keeps under the 8 after which Claude Code ends a turn
	// regardless, and drops what the hook said.
	maxContinued = 7
)

// Hook is one run of a hook.
type Hook struct {
	Space    *workspace.Workspace
	Selector workspace.Selector
	// Harness may be empty, and is then told from the input.
	Harness  harness.Name
	In       io.Reader
	Out, Err io.Writer
}

// invocation is a hook in a checkout that has an agent.
type invocation struct {
	Hook
	*cycle.Engine
	input   input
	stdin   *bufio.Reader
	caller  process.Process
	session harness.Session
	// checkout is the one that the session belongs to.
	checkout string
	// sessionIsNew is set if the session begins with this hook.
	sessionIsNew bool
	// branchPull is the open pull request of its branch, if this hook has seen one.
	branchPull cycle.BranchPull
	// userNotices has what a reply shows to the user, beside the count of the user's inbox.
	userNotices []string
	// replied is set once a reply is written, and left is what it had no room to replay.
	replied    bool
	unreplayed []string
}

// begin returns no visit where there is nothing to do.
func (h Hook) begin(ctx context.Context) (*invocation, error) {
	v := &invocation{Hook: h}
	err := readWithTimeout(ctx, "send the hook's input", func() (err error) {
		v.input, v.stdin, err = readInput(h.In, h.Harness)
		return err
	})
	if err != nil || v.input.phase == unknownPhase {
		return nil, err
	}
	v.caller = process.Caller()
	if err = v.findAgent(ctx); v.Engine == nil {
		// A mistake in the settings is worth one complaint a turn, not one a tool call.
		if v.input.phase != sessionStart && v.input.phase != promptSubmit {
			err = nil
		}
		return nil, err
	}
	return v, nil
}

// readWithTimeout bounds a read from the harness, which nothing can interrupt.
func readWithTimeout(ctx context.Context, what string, read func() error) error {
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(Deadline):
		return fmt.Errorf("the harness did not %s in time; %s", what, setupAdvice)
	}
}

// Run acts on the event that the input names.
func (h Hook) Run(ctx context.Context) error {
	v, err := h.begin(ctx)
	if v == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	holds, err := v.takeAgent(ctx)
	if holds {
		err = errors.Join(v.dispatch(ctx), err)
	}
	// A harness drops the reply of a hook that fails, and its events are marked by now.
	if v.replied || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// updateSession changes the session's record, even when the forge has used up the time.
func (v *invocation) updateSession(ctx context.Context, change func(*harness.Session)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Deadline)
	defer cancel()
	return harness.Update(ctx, v.Engine, func(s *harness.Session) error {
		change(s)
		v.session = *s
		return nil
	})
}

func (v *invocation) dispatch(ctx context.Context) (err error) {
	switch v.input.phase {
	case toolUse:
		return v.onToolUse(ctx)
	case sessionStart:
		err = v.onSessionStart(ctx)
	case promptSubmit:
		err = v.onPrompt(ctx)
	case turnStop:
		err = v.onStop(ctx)
	default:
		return nil
	}
	return errors.Join(err, v.updateSession(ctx, v.recordOutcome), v.warnAtTurnLimit(ctx))
}

// onToolUse follows a pull request that a tool has opened, and then notes the tool's posts,
// which count only on a pull request that is followed.
func (v *invocation) onToolUse(ctx context.Context) error {
	toolEnded := v.Clock.Now()
	return errors.Join(v.followCreated(ctx), v.recordOwnPosts(ctx, toolEnded))
}

func (v *invocation) onSessionStart(ctx context.Context) error {
	v.runUpkeep(ctx, workspace.ForGreeting)
	// Context that Gemini is given now costs a headless session its first prompt.
	if v.session.Harness != harness.Gemini {
		// Context is lost if the user quits without a prompt, so new events are left to the waiter or the prompt.
		unprompted := v.session.Harness == harness.Claude && v.runKind() != oneShot && entrypoint() != ""
		fresh := !unprompted && v.input.cause != "compact"
		if err := v.deliver(ctx, deliveryOptions{greet: true, newEvents: fresh, reply: v.addContext}); err != nil || v.replied {
			return err
		}
	}
	return v.writeReply(ctx, reply{})
}

func (v *invocation) onPrompt(ctx context.Context) error {
	occasion := workspace.WhileIdle
	if !v.session.Greeted {
		occasion = workspace.ForGreeting
	}
	v.runUpkeep(ctx, occasion)
	return v.deliver(ctx, deliveryOptions{greet: !v.session.Greeted, newEvents: true, reply: v.addContext})
}

func (v *invocation) onStop(ctx context.Context) error {
	v.runUpkeep(ctx, workspace.AtTurnEnd)
	tooLong := v.session.Harness == harness.Claude && v.session.Continued >= maxContinued
	if v.advisory() || tooLong || atTurnLimit(v.session, v.Clock.Now()) {
		_, err := v.Cycle(ctx, cycle.Due, cycle.Delivery{})
		return err
	}
	return v.deliver(ctx, deliveryOptions{newEvents: true, onlyIfWaking: true, reply: v.continueTurn})
}

// recordOutcome records what a hand-over has changed.
func (v *invocation) recordOutcome(s *harness.Session) {
	if s.ID != v.input.session {
		return
	}
	if v.replied {
		s.Replay, s.Greeted = v.unreplayed, s.Greeted || v.input.phase != turnStop
		s.RulesShown = true
	}
	// Codex starts a session with its first prompt.
	resting := v.input.phase == sessionStart && v.input.cause != "compact" && s.Harness != harness.Codex
	switch {
	case v.input.phase == turnStop && v.replied:
		s.Continued++
		countTurn(s, v.Clock.Now())
	case s.Reported == harness.Busy && (v.input.phase == turnStop || resting):
		*s = withState(*s, harness.Idle, v.Clock.Now())
	}
}
