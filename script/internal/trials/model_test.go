//go:build harness

package trials

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// step is what the model does with one request of the conversation. It runs
// while the harness waits, and returns a shell command, or nothing to end the turn.
type step func() (command string)

// runs returns the steps that run these commands, one after the other.
func runs(commands ...string) (steps []step) {
	for _, command := range commands {
		steps = append(steps, func() string { return command })
	}
	return steps
}

// apiError is what a step returns to have the request refused as invalid.
const apiError = "\x00refuse"

// A command that ends in one of these comments is called with an option of the harness's shell tool.
const (
	inBackground   = " # in the background"   // Claude Code
	outsideSandbox = " # outside the sandbox" // Codex
)

// model is the stub model. It speaks the streaming protocols of all the harnesses.
type model struct {
	url string

	mu       sync.Mutex
	steps    []step
	requests []string
	// others has the conversations that are kept apart, by their first prompt.
	others map[string]*model
}

func newModel(t *testing.T) *model {
	m := &model{others: map[string]*model{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// conversation gives the requests that hold a prompt their own steps and their own count.
func (m *model) conversation(prompt string) *model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.others[prompt] = &model{url: m.url}
	return m.others[prompt]
}

// conversationOf returns the conversation that a request belongs to.
func (m *model) conversationOf(body []byte) *model {
	m.mu.Lock()
	defer m.mu.Unlock()
	for prompt, other := range m.others {
		if strings.Contains(string(body), prompt) {
			return other
		}
	}
	return m
}

// will sets what the model does with its next requests.
func (m *model) will(steps ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = steps
}

// seen lists the requests of the conversation so far.
func (m *model) seen() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// next records a request, runs its step, and returns its number and the step's command.
// It counts only requests with tools: the others ask for a title or a route.
func (m *model) next(body []byte) (number int, command string) {
	if len(gjson.GetBytes(body, "tools").Array()) == 0 {
		return 0, ""
	}
	m.mu.Lock()
	m.requests = append(m.requests, string(body))
	number = len(m.requests)
	do := step(func() string { return "" })
	if len(m.steps) > 0 {
		do = m.steps[0]
		m.steps = m.steps[1:]
	}
	m.mu.Unlock()
	return number, do()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var speak func(number int, command string) []string
	switch path := r.URL.Path; {
	case path == "/v1/messages":
		speak = anthropic
	case path == "/v1/responses":
		speak = responses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		speak = gemini
	case path == "/v1/chat/completions" && gjson.GetBytes(body, `tools.#(function.name=="shell")`).Exists():
		speak = chat("shell")
	case path == "/v1/chat/completions":
		speak = chat("bash")
	default:
		http.NotFound(w, r)
		return
	}

	number, command := m.conversationOf(body).next(body)
	if command == apiError {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"type":"error","error":{"type":"invalid_request_error","message":"refused-by-the-stub"}}`)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range speak(number, command) {
		if kind := gjson.Get(data, "type").Str; kind != "" {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// Each of the following returns the events of one reply in its API: a call of the shell
// tool with the command, or the end of the turn if that is empty.

func anthropic(number int, command string) []string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if command != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"call%d","name":"Bash","input":{}}`, number)
		input := fmt.Sprintf(`{"command":%s,"run_in_background":%t}`, quote(command), strings.HasSuffix(command, inBackground))
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(input)+`}`, "tool_use"
	}
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"m%d","type":"message","role":"assistant","model":"stub","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`, number),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func responses(number int, command string) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if command != "" {
		arguments := `"login":false,"cmd":` + quote(command)
		if strings.HasSuffix(command, outsideSandbox) {
			arguments += `,"sandbox_permissions":"require_escalated","justification":"may-it-run"`
		}
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call%d","name":"exec_command","arguments":%s}`,
			number, quote("{"+arguments+"}"))
	}
	return []string{
		`{"type":"response.output_item.done","item":` + item + `}`,
		fmt.Sprintf(`{"type":"response.completed","response":{"id":"r%d"}}`, number),
	}
}

func gemini(_ int, command string) []string {
	part := `{"text":"Done."}`
	if command != "" {
		part = `{"functionCall":{"name":"run_shell_command","args":{"command":` + quote(command) + `}}}`
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}

func chat(tool string) func(int, string) []string {
	return func(number int, command string) []string {
		delta, stop := `"content":"Done."`, "stop"
		if command != "" {
			arguments := quote(`{"description":"Run it","command":` + quote(command) + `}`)
			delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call%d","type":"function","function":{"name":%q,"arguments":%s}}]`, number, tool, arguments)
			stop = "tool_calls"
		}
		return []string{
			`{"choices":[{"index":0,"delta":{"role":"assistant",` + delta + `}}]}`,
			`{"choices":[{"index":0,"delta":{},"finish_reason":"` + stop + `"}]}`,
			"[DONE]",
		}
	}
}
