package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"gh-monitor/cycle"
)

const (
	// wakeLimit keeps a wake well inside the longest command line of any system.
	wakeLimit = 12_000
	// codexExitDelay is how long a headless Codex may look idle on its way out. A
	// message queued then would never be read.
	codexExitDelay = 2 * time.Second
)

// Waker starts a turn with a text of at most Limit bytes. Where it resumes a
// session, Wake returns when that run has ended.
type Waker struct {
	Limit int
	Wake  func(ctx context.Context, text string) error
}

// Route is how to wake the agent in its present state, if there is a way and
// the user has agreed to it for the session's harness.
func Route(e *cycle.Engine) (w Waker, ok bool) {
	s := SessionOf(e)
	state := s.State()
	if _, ok := s.wakeInvocation(state, e.Clock.Now(), ""); !ok || !Allowed(e, s.Harness) {
		return Waker{}, false
	}
	return Waker{Limit: wakeLimit, Wake: func(ctx context.Context, text string) error {
		now := SessionOf(e)
		c, ok := now.wakeInvocation(now.State(), e.Clock.Now(), text)
		if !ok || now.ID != s.ID || now.Harness != s.Harness {
			return fmt.Errorf("the session of %s is no longer %s; its events wait for the next hand-over", e.Agent.ID, state)
		}
		return c.run(ctx, programPath(e, s.Harness), s.Dir, e.Agent.ID)
	}}, true
}

// invocation is a run of a harness's program. The text is on stdin, or else inside
// one argument that starts with words of our own.
type invocation struct {
	args  []string
	stdin string
	// talk, if set, passes the text on instead, in a dialogue over the program's stdin and stdout.
	dialogue func(io.ReadWriteCloser) error
}

func (s Session) wakeInvocation(state State, now time.Time, text string) (invocation, bool) {
	switch {
	case state != Idle && state != Exited:
		return invocation{}, false
	case s.Service:
		// The service owns every session, so this is no second writer. It starts if need be.
		data, _ := json.Marshal(struct {
			Text     string `json:"text"`
			Delivery string `json:"delivery"`
		}{text, "queue"})
		return invocation{args: []string{"api", "POST", "/api/session/" + s.ID + "/synthetic", "--data", string(data)}}, true
	case state == Idle && s.Harness == Codex:
		return s.idleCodexInvocation(now, text)
	case state == Idle:
		return invocation{}, false
	case s.Viewer.PID != 0 && !s.Viewer.Dead():
		return invocation{}, false
	}
	// Claude Code and Gemini attach the file that a prompt names after a bare @.
	inert := strings.ReplaceAll(text, "@", `\@`)
	switch s.Harness {
	case Claude:
		return invocation{args: []string{"-p", "--resume", s.ID}, stdin: inert}, true
	case Codex:
		return invocation{args: []string{"exec", "resume", s.ID, "-"}, stdin: text}, true
	case Gemini:
		return invocation{args: []string{"--resume", s.ID}, stdin: inert}, true
	case OpenCode:
		return invocation{args: []string{"run", "--session", s.ID}, stdin: text}, true
	}
	return invocation{}, false
}
