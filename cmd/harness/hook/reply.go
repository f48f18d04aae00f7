package hook

import (
	"context"
	"fmt"
	"io"
	"strings"

	"gh-monitor/cmd/render"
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

func (v *invocation) addContext(ctx context.Context, text string) error {
	return v.writeReply(ctx, reply{Context: addedContext{v.input.event, text}})
}

func (v *invocation) continueTurn(ctx context.Context, text string) error {
	return v.writeReply(ctx, reply{Decision: "block", Reason: text})
}

func (v *invocation) writeReply(ctx context.Context, r reply) error {
	if r.ForUser = v.userMessage(); r == (reply{}) {
		return nil
	}
	line, err := render.JSON(r)
	if err == nil {
		_, err = io.WriteString(v.Out, line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the hook's reply: %w; events wait for the next hook", err)
	}
	if !v.input.confirms {
		return nil
	}
	// The plugin has still to pass the text on, and that can fail.
	return readWithTimeout(context.WithoutCancel(ctx), "confirm the reply", func() error {
		for {
			answer, err := v.stdin.ReadString('\n')
			if strings.TrimSpace(answer) == "ok" {
				return nil
			} else if err != nil {
				return fmt.Errorf("the harness did not take the reply (%w); events wait for the next hook", err)
			}
		}
	})
}
