package hook

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
)

// MaxInput is the most bytes that a hook reads. A pasted prompt is part of them.
const MaxInput = 8 << 20

// phase is the point in a session at which a hook runs, whatever its harness calls that.
type phase int

const (
	unknownPhase phase = iota
	processStart       // a process has started, and has no session yet
	sessionStart       // also after /clear, a resume or compaction
	promptSubmit
	toolUse     // a tool has run, or a turn is otherwise known to be under way
	turnStop    // the turn is about to end, and a reply can continue it
	turnFailure // the turn has ended, and cannot be continued
	sessionEnd
)

var phaseByEvent = map[string]phase{
	"SessionStart":       sessionStart,
	"UserPromptSubmit":   promptSubmit,
	"BeforeAgent":        promptSubmit,
	"PostToolUse":        toolUse,
	"PostToolUseFailure": toolUse,
	"AfterTool":          toolUse,
	"Stop":               turnStop,
	"AfterAgent":         turnStop,
	"StopFailure":        turnFailure,
	"SessionEnd":         sessionEnd,

	// Only our OpenCode plugin sends these.
	"ProcessStart": processStart,
	"TurnStart":    toolUse,
}

// input is what a harness passes to a hook.
type input struct {
	harness harness.Name // empty if it is not known
	event   string
	phase   phase
	session string
	dir     string
	// transcript is the path of the session's history.
	transcript string
	// cause is why a session started or ended.
	cause    string
	subagent bool

	tool toolCall
	// command and output are those of a shell tool.
	command, output string
	// response is the JSON of any tool's result.
	response string
	// openedPull is the URL of a pull request that the harness saw the tool open.
	openedPull string

	// Only the OpenCode plugin sets these.
	focused  bool // the user has switched to this session
	service  bool // the session lives in the background service
	confirms bool // the plugin will confirm that it has passed a reply on
}

// isCompaction reports whether the session starts again only because its context was compacted.
func (in input) isCompaction() bool { return in.cause == "compact" }

const maxSessionIDLength = 128

var sessionIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// isValidSessionID reports whether an id cannot become a flag or a path when the session is resumed.
func isValidSessionID(id string) bool {
	return len(id) <= maxSessionIDLength && sessionIDPattern.MatchString(id)
}

// readInput reads one JSON object, and returns the rest of the stream.
func readInput(r io.Reader, name harness.Name) (input, *bufio.Reader, error) {
	limited := &io.LimitedReader{R: r, N: MaxInput}
	buffered := bufio.NewReader(limited)
	// PowerShell puts a byte order mark before what it pipes.
	if first, _, err := buffered.ReadRune(); err == nil && first != '\ufeff' {
		_ = buffered.UnreadRune()
	}

	decoder := json.NewDecoder(buffered)
	var raw json.RawMessage
	err := decoder.Decode(&raw)
	if err != nil && limited.N == 0 {
		return input{}, nil, fmt.Errorf("the hook's input is over %d MiB, so it was not read; "+
			"events wait for the next hook", MaxInput>>20)
	}
	if err != nil {
		return input{}, nil, fmt.Errorf("the hook's input is not JSON (%w); %s", err, setupAdvice)
	}
	in, err := parseInput(gjson.ParseBytes(raw), name)
	return in, bufio.NewReader(io.MultiReader(decoder.Buffered(), buffered)), err
}

const setupAdvice = "a harness runs this command, once `gh monitor setup HARNESS` has installed the hooks"

// parseInput reads the fields of a hook's input. name is the harness, or "" if it must be inferred.
func parseInput(doc gjson.Result, name harness.Name) (input, error) {
	text := func(path string) string { return doc.Get(path).Str }
	in := input{
		harness:    cmp.Or(name, inferHarness(doc)),
		event:      text("hook_event_name"),
		phase:      phaseByEvent[text("hook_event_name")],
		session:    text("session_id"),
		dir:        text("cwd"),
		transcript: text("transcript_path"),
		cause:      cmp.Or(text("source"), text("reason")),
		subagent:   text("agent_id") != "",
		focused:    doc.Get("focused").Bool(),
		service:    doc.Get("service").Bool(),
		confirms:   doc.Get("confirms").Bool(),
	}

	if in.event == "" {
		return input{}, errors.New("the hook's input has no hook_event_name; " + setupAdvice)
	}
	needsSession := in.phase != unknownPhase && in.phase != processStart
	if needsSession && !isValidSessionID(in.session) {
		return input{}, errors.New("the hook's input has no usable session_id; " + setupAdvice)
	}

	if in.phase == toolUse {
		in.tool = parseToolCall(doc)
		in.command = text("tool_input.command")
		in.output = cmp.Or(
			text("tool_response"), text("tool_response.stdout"), text("tool_response.llmContent"), text("error"))
		in.response = doc.Get("tool_response").Raw
		if text("tool_response.gitOperation.pr.action") == "created" {
			in.openedPull = text("tool_response.gitOperation.pr.url")
		}
	}
	return in, nil
}

// inferHarness recognises a harness by a field that only it sends, or returns "".
func inferHarness(doc gjson.Result) harness.Name {
	switch {
	case doc.Get("timestamp").Exists():
		return harness.Gemini
	case doc.Get("turn_id").Exists():
		return harness.Codex
	}
	return ""
}

// readWithTimeout gives a read from the harness at most Deadline. The read runs in a goroutine, since nothing
// can interrupt it. what completes the error's "the harness did not".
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
