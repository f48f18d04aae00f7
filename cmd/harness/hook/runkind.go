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

func (v *invocation) runKind() runKind {
	return kindOf(v.input.harness, entrypoint(), v.caller.Arguments())
}

// kindOf tells a run's kind from its command line. Claude Code's entry point is not enough, since a child inherits it.
func kindOf(name harness.Name, entrypoint string, args []string) runKind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	format := slices.Index(args, "--input-format")
	streams := has("--input-format=stream-json") || format >= 0 && slices.Index(args[format:], "stream-json") == 1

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

// unattended reports whether nobody watches the run, so that what it is told may come to nothing.
func (v *invocation) unattended() bool {
	kind := v.runKind()
	return kind == oneShot || kind == streamed && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0"
}

// mayWait reports whether a waiter can wake the run without holding it up. Claude Code runs a waiter
// of a one-shot run to its end, and waits half a minute for one after a stream of input has ended.
func (v *invocation) mayWait() bool {
	kind := v.runKind()
	if kind != streamed {
		return kind == interactive
	}
	if ended, known := v.caller.InputEnded(); known {
		return !ended
	}

	// An SDK streams even a single prompt, so the run must show that it will last or has cause to.
	load, _ := v.Workload()
	return !v.unattended() || harness.SessionOf(v.Engine).Prompts > 1 || load.Watches+load.Timers+load.Awaited > 0
}
