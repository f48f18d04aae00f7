package hook

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/internal/posts"
	"gh-monitor/cmd/harness/internal/shell"
	"gh-monitor/cycle/watch"
)

// assumedDuration is how long a tool may have run, where the harness does not say.
const assumedDuration = 10 * time.Minute

// toolCall is what an after-tool hook says of a tool, beyond a shell's command and output.
type toolCall struct {
	name      string
	arguments string // JSON
	duration  time.Duration
	// failed is set if the harness says so. Codex never does.
	failed bool
}

func parseToolCall(doc gjson.Result) toolCall {
	call := toolCall{
		name:      doc.Get("tool_name").Str,
		arguments: doc.Get("tool_input").Raw,
		duration:  assumedDuration,
		failed: doc.Get("hook_event_name").Str == "PostToolUseFailure" ||
			doc.Get("tool_response.isError").Bool() ||
			doc.Get("tool_response.error").IsObject(),
	}

	if ms := doc.Get("duration_ms"); ms.Type == gjson.Number {
		call.duration = time.Duration(ms.Int()) * time.Millisecond
	}
	return call
}

// recordOwnPosts records the comments and reviews that a tool has just posted, so that they do not wake the
// agent. It makes no request, and reads the log only if the tool has posted.
func (inv *invocation) recordOwnPosts(ctx context.Context, toolEnded time.Time) error {
	ctx, cancel := withFreshDeadline(ctx)
	defer cancel()
	return inv.engine.RecordReceipts(ctx, receiptsOf(inv.input, toolEnded.UTC()))
}

// receiptsOf returns a receipt for each post of a tool call that has ended now.
func receiptsOf(in input, now time.Time) []watch.Receipt {
	var receipts []watch.Receipt
	switch {
	case in.command != "":
		receipts = posts.FromScript(commandsOf(in), terminalEscapes.ReplaceAllString(in.output, ""))
	case !in.tool.failed:
		receipts = posts.FromTool(in.tool.name, gjson.Parse(in.tool.arguments))
	}

	// A script may have posted before it failed, but a bare verdict is too little to go by then.
	receipts = slices.DeleteFunc(receipts, func(r watch.Receipt) bool { return in.tool.failed && r.Verdict != "" })
	for i := range receipts {
		receipts[i].From = now.Add(-in.tool.duration)
		receipts[i].To = now
	}
	return receipts
}

// commandsOf returns the commands in a shell tool's script.
func commandsOf(in input) []shell.Command {
	// On Windows, Codex and Gemini run PowerShell whatever they call the tool.
	implied := runtime.GOOS == "windows" && (in.harness == harness.Codex || in.harness == harness.Gemini)
	if in.tool.name == "PowerShell" || implied {
		return shell.PowerShellCommands(in.command, in.dir)
	}
	return shell.Commands(in.command, in.dir)
}
