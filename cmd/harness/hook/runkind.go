package hook

import (
	"os"
	"slices"

	"gh-monitor/cmd/harness"
)

// runKind is how a session's process was started.
type runKind int

const (
	// interactive has a person at a terminal.
	interactive runKind = iota
	// streamed takes its prompts from a program, such as an IDE, for as long as its input is open.
	streamed
	// oneShot has one prompt and ends with its turn.
	oneShot
)

// terminalEntrypoint is Claude Code's entry point when a person runs it.
const terminalEntrypoint = "cli"

func entrypoint() string { return os.Getenv("CLAUDE_CODE_ENTRYPOINT") }

func (inv *invocation) runKind() runKind {
	return kindOf(inv.input.harness, entrypoint(), inv.caller.Arguments())
}

// kindOf infers a run's kind from its command line. Claude Code's entry point is not enough,
// since a child inherits it.
func kindOf(name harness.Name, entrypoint string, args []string) runKind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	flag := slices.Index(args, "--input-format")
	streamsAsTwoWords := flag >= 0 && flag+1 < len(args) && args[flag+1] == "stream-json"
	streams := has("--input-format=stream-json") || streamsAsTwoWords

	switch {
	case name == harness.Codex && has("exec", "e"), name == harness.Gemini && has("-p", "--prompt"):
		return oneShot
	case name == harness.OpenCode && has("run"):
		return oneShot
	case name != harness.Claude && name != "", entrypoint == "", entrypoint == terminalEntrypoint:
		return interactive
	case streams:
		return streamed
	}
	return oneShot
}

// unattended reports whether nobody watches the run, so that it may be unable to act on what is delivered to it.
func (inv *invocation) unattended() bool {
	kind := inv.runKind()
	return kind == oneShot || (kind == streamed && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0")
}

// mayWait reports whether a waiter can wake the run without holding it up. Claude Code runs a waiter
// of a one-shot run to its end, and waits half a minute for one after a stream of input has ended.
func (inv *invocation) mayWait() bool {
	kind := inv.runKind()
	if kind != streamed {
		return kind == interactive
	}
	if ended, known := inv.caller.InputEnded(); known {
		return !ended
	}

	// An SDK streams even a single prompt, so the run must show that it will last or has cause to.
	load, _ := inv.engine.Workload()
	expectsEvents := load.Watches+load.Timers+load.Awaited > 0
	return !inv.unattended() || harness.SessionOf(inv.engine).Prompts > 1 || expectsEvents
}
