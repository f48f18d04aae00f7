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
		name: doc.Get("tool_name").Str, arguments: doc.Get("tool_input").Raw, duration: assumedDuration,
		failed: doc.Get("hook_event_name").Str == "PostToolUseFailure" ||
			doc.Get("tool_response.isError").Bool() || doc.Get("tool_response.error").IsObject(),
	}
	if ms := doc.Get("duration_ms"); ms.Type == gjson.Number {
		call.duration = time.Duration(ms.Int()) * time.Millisecond
	}
	return call
}

// recordOwnPosts keeps the comments and reviews that a tool has just posted from
// waking the agent. It makes no request, and reads no log after any other tool.
func (v *invocation) recordOwnPosts(ctx context.Context, toolEnded time.Time) error {
	// The forge may have used up the hook's time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Deadline)
	defer cancel()
	return v.RecordReceipts(ctx, receiptsOf(v.input, toolEnded.UTC()))
}

// receiptsOf returns the receipts for a tool call that has ended now.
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
		receipts[i].From, receipts[i].To = now.Add(-in.tool.duration), now
	}
	return receipts
}

func commandsOf(in input) []shell.Command {
	// On Windows, Codex and Gemini run PowerShell whatever they call the tool.
	implied := runtime.GOOS == "windows" && (in.harness == harness.Codex || in.harness == harness.Gemini)
	if in.tool.name == "PowerShell" || implied {
		return shell.PowerShellCommands(in.command, in.dir)
	}
	return shell.Commands(in.command, in.dir)
}
