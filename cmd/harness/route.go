package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle"
)

const (
	// wakeLimit keeps a wake well inside the longest command line of any system.
	wakeLimit = 12_000
	// codexExitDelay is how long a headless Codex may look idle while it exits. A
	// message queued then would never be read.
	codexExitDelay = 2 * time.Second
)

// Waker starts a turn in a session, with a text of at most Limit bytes. If it has to resume the session, Wake
// returns when that run has ended.
type Waker struct {
	Limit int
	Wake  func(ctx context.Context, text string) error
}

// Route returns how to wake the agent in its present state. ok is false if there is no way, or if the user
// has not agreed to it for the session's harness.
func Route(e *cycle.Engine) (w Waker, ok bool) {
	session := SessionOf(e)
	state := session.State()
	_, wakeable := session.wakeInvocation(state, e.Clock.Now(), "")
	if !wakeable || !Allowed(e, session.Harness) {
		return Waker{}, false
	}

	wake := func(ctx context.Context, text string) error {
		current := SessionOf(e)
		inv, wakeable := current.wakeInvocation(current.State(), e.Clock.Now(), text)
		if !wakeable || current.ID != session.ID || current.Harness != session.Harness {
			return fmt.Errorf("the session of %s is no longer %s; its events wait for the next delivery",
				e.Agent.ID, state)
		}
		return inv.run(ctx, programPath(e, session.Harness), session.Dir, e.Agent.ID)
	}
	return Waker{Limit: wakeLimit, Wake: wake}, true
}

// wakeInvocation returns the run of the harness's program that wakes the session with a text, if there is one.
func (s Session) wakeInvocation(state State, now time.Time, text string) (invocation, bool) {
	switch {
	case state != Idle && state != Exited:
		return invocation{}, false
	case s.Service:
		return s.serviceInvocation(text), true
	case state == Idle && s.Harness == Codex:
		return s.idleCodexInvocation(now, text)
	case state == Idle:
		return invocation{}, false // only its own waiter can wake it
	case s.Viewer.PID != 0 && !s.Viewer.Dead():
		return invocation{}, false // another process may have it open
	}
	return s.resumeInvocation(text)
}

// serviceInvocation queues a text in OpenCode's background service, which starts if need be. The service owns
// every session, so this makes no second writer.
func (s Session) serviceInvocation(text string) invocation {
	data, _ := json.Marshal(struct {
		Text     string `json:"text"`
		Delivery string `json:"delivery"`
	}{Text: text, Delivery: "queue"})
	return invocation{args: []string{"api", "POST", "/api/session/" + s.ID + "/synthetic", "--data", string(data)}}
}

// resumeInvocation resumes a session that has exited, for one turn.
func (s Session) resumeInvocation(text string) (invocation, bool) {
	// Claude Code and Gemini attach the file that a prompt names after a bare @.
	escaped := strings.ReplaceAll(text, "@", `\@`)

	switch s.Harness {
	case Claude:
		return invocation{args: []string{"-p", "--resume", s.ID}, stdin: escaped}, true
	case Codex:
		return invocation{args: []string{"exec", "resume", s.ID, "-"}, stdin: text}, true
	case Gemini:
		return invocation{args: []string{"--resume", s.ID}, stdin: escaped}, true
	case OpenCode:
		return invocation{args: []string{"run", "--session", s.ID}, stdin: text}, true
	}
	return invocation{}, false
}
