package hook

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
)

// MaxInput is the most bytes that a hook reads. A pasted prompt is part of them.
const MaxInput = 8 << 20

// phase is when in a session a hook runs, whatever its harness calls that.
type phase int

const (
	unknownPhase phase = iota
	processStart       // a process has started, and has no session yet
	sessionStart
	promptSubmit
	toolUse
	turnStop
	turnFailure // the turn has ended, and cannot be continued
	sessionEnd
)

var phaseByEvent = map[string]phase{
	"SessionStart": sessionStart, "SessionEnd": sessionEnd,
	"UserPromptSubmit": promptSubmit, "BeforeAgent": promptSubmit,
	"PostToolUse": toolUse, "PostToolUseFailure": toolUse, "AfterTool": toolUse,
	"Stop": turnStop, "AfterAgent": turnStop, "StopFailure": turnFailure,
	// Only our OpenCode plugin sends these.
	"ProcessStart": processStart, "TurnStart": toolUse,
}

// input is what a harness says to a hook.
type input struct {
	harness harness.Name // empty if nothing tells
	event   string
	phase   phase
	session string
	dir     string
	// transcript is the path of the session's history.
	transcript string
	// cause is why a session started or ended.
	cause    string
	subagent bool
	// command and output are those of a shell tool.
	command, output string
	// response is the JSON of any tool's result, and openedPull the URL of a pull request that the harness saw it open.
	response, openedPull string
	tool                 toolCall

	// From the OpenCode plugin: whether the user has turned to this session,
	// whether it lives in the service, and whether a reply will be confirmed.
	focused, service, confirms bool
}

// validSessionID keeps an id from becoming a flag or a path when the session is resumed.
var validSessionID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)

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
	if err := decoder.Decode(&raw); err != nil && limited.N == 0 {
		return input{}, nil, fmt.Errorf("the hook's input is over %d MiB, so it was not read; events wait for the next hook", MaxInput>>20)
	} else if err != nil {
		return input{}, nil, fmt.Errorf("the hook's input is not JSON (%w); %s", err, setupAdvice)
	}
	in, err := parseInput(gjson.ParseBytes(raw), name)
	return in, bufio.NewReader(io.MultiReader(decoder.Buffered(), buffered)), err
}

const setupAdvice = "a harness runs this command, once `gh monitor setup HARNESS` has wired it"

func parseInput(doc gjson.Result, name harness.Name) (input, error) {
	text := func(path string) string { return doc.Get(path).Str }
	in := input{
		harness: name, event: text("hook_event_name"), session: text("session_id"), dir: text("cwd"),
		cause: cmp.Or(text("source"), text("reason")), subagent: text("agent_id") != "", transcript: text("transcript_path"),
		focused: doc.Get("focused").Bool(), service: doc.Get("service").Bool(), confirms: doc.Get("confirms").Bool(),
	}
	switch in.phase = phaseByEvent[in.event]; {
	case in.event == "":
		return input{}, errors.New("the hook's input has no hook_event_name; " + setupAdvice)
	case in.phase != unknownPhase && in.phase != processStart && !validSessionID.MatchString(in.session):
		return input{}, errors.New("the hook's input has no usable session_id; " + setupAdvice)
	case in.phase == toolUse:
		in.tool = parseToolCall(doc)
		in.command = text("tool_input.command")
		in.output = cmp.Or(text("tool_response"), text("tool_response.stdout"), text("tool_response.llmContent"), text("error"))
		in.response = doc.Get("tool_response").Raw
		if text("tool_response.gitOperation.pr.action") == "created" {
			in.openedPull = text("tool_response.gitOperation.pr.url")
		}
	}
	switch {
	case name != "":
	case doc.Get("timestamp").Exists():
		in.harness = harness.Gemini
	case doc.Get("turn_id").Exists():
		in.harness = harness.Codex
	}
	return in, nil
}
