package hook

import (
	"context"
	"fmt"
	"io"
	"strings"

	ghtext "github.com/cli/go-gh/v2/pkg/text"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
)

// reply is a hook's output. Codex refuses a field that does not belong to the event.
type reply struct {
	Decision string       `json:"decision,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Context  addedContext `json:"hookSpecificOutput,omitzero"`
	// ForUser is shown on the screen, and not to the model.
	ForUser string `json:"systemMessage,omitempty"`
}

type addedContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// addContext writes a reply that adds a text to the model's context.
func (inv *invocation) addContext(ctx context.Context, text string) error {
	return inv.writeReply(ctx, reply{Context: addedContext{Event: inv.input.event, Text: text}})
}

// continueTurn writes a reply that keeps the turn from ending, and gives the model a text as the reason.
func (inv *invocation) continueTurn(ctx context.Context, text string) error {
	return inv.writeReply(ctx, reply{Decision: "block", Reason: text})
}

// writeReply adds any message for the user to a reply, and writes it unless it is empty.
func (inv *invocation) writeReply(ctx context.Context, r reply) error {
	r.ForUser = inv.userMessage()
	if r == (reply{}) {
		return nil
	}

	line, err := render.JSON(r)
	if err == nil {
		_, err = io.WriteString(inv.hook.Out, line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the hook's reply: %w; events wait for the next hook", err)
	}

	// The OpenCode plugin has still to pass the text on, and that can fail.
	if inv.input.confirms {
		return readWithTimeout(context.WithoutCancel(ctx), "confirm the reply", inv.readConfirmation)
	}
	return nil
}

// readConfirmation reads stdin up to the line "ok".
func (inv *invocation) readConfirmation() error {
	for {
		answer, err := inv.stdin.ReadString('\n')
		if strings.TrimSpace(answer) == "ok" {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the harness did not take the reply (%w); events wait for the next hook", err)
		}
	}
}

// userMessage returns what the user is shown when a session starts, or "". The model does not see it.
func (inv *invocation) userMessage() string {
	if inv.input.phase != sessionStart || inv.input.isCompaction() || inv.session.Harness == harness.OpenCode {
		return ""
	}

	var parts []string
	engines, _ := inv.hook.Space.Engines()
	waiting, _ := workspace.UserInbox(engines)
	switch {
	case len(waiting) == 1:
		parts = append(parts, fmt.Sprintf("1 entry waits for you in `%s inbox --user`", workspace.Program()))
	case len(waiting) > 1:
		parts = append(parts, fmt.Sprintf("%d entries wait for you in `%s inbox --user`",
			len(waiting), workspace.Program()))
	}

	if agents := inv.hook.Space.AgentsWithoutSession(inv.engine.Agent.Repository, inv.checkout); len(agents) > 0 {
		parts = append(parts, fmt.Sprintf("this checkout has %s with work and no session (%s), "+
			"and each new session here takes one",
			ghtext.Pluralize(len(agents), "more agent"), strings.Join(agents, ", ")))
	}

	parts = append(parts, inv.userNotices...)
	if len(parts) == 0 {
		return ""
	}
	return "gh-monitor: " + strings.Join(parts, "; ")
}
