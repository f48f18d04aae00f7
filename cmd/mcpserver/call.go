package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// agentArgs is the part of its arguments that every tool has.
type agentArgs struct {
	Repo  string `json:"repo,omitempty" jsonschema:"[HOST/]OWNER/REPO"`
	Agent string `json:"agent,omitempty" jsonschema:"Act as"`
}

func (t agentArgs) selector(sel workspace.Selector) workspace.Selector {
	chosen := workspace.Selector{Repo: cmp.Or(t.Repo, sel.Repo), As: cmp.Or(t.Agent, sel.As)}
	// The server's login belongs to the server's agent; another has its own.
	if chosen.Repo == sel.Repo && chosen.As == sel.As {
		return sel
	}
	return chosen
}

// withWarnings is the part of its result that every tool has.
type withWarnings struct {
	Warnings []string `json:"warnings,omitempty"`
}

func (r *withWarnings) setWarnings(warnings []string) { r.Warnings = warnings }

// call is one use of a tool. It has a workspace of its own, so that it sees the
// logins and settings of the moment, and only its own warnings.
type call struct {
	*server
	id jsonrpc.ID
	// request ends when the client cancels, or once the result is written.
	request   context.Context
	workspace *workspace.Workspace
	selector  workspace.Selector

	mu         sync.Mutex
	warnings   []string
	resultSent bool
}

func (c *call) engine(ctx context.Context, need workspace.Need) (*cycle.Engine, error) {
	return c.workspace.Select(ctx, c.selector, need)
}

func (c *call) warn(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := clipText(err.Error(), maxWarningsSize/2); c.resultSent {
		c.Warn(err)
	} else if !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

func (c *call) takeWarnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resultSent = true
	shown := fitRows(c.warnings, maxWarningsSize)
	if rest := len(c.warnings) - len(shown); rest > 0 {
		return append(shown, fmt.Sprintf("and %d more", rest))
	}
	return shown
}

// toolError words a failure for a caller that has arguments, not flags.
func (c *call) toolError(err error, warnings []string) error {
	text := event.Clip(err.Error(), 1500)
	if errors.Is(err, context.DeadlineExceeded) {
		text += fmt.Sprintf("\nA call may take %s; make the same call again.", ref.Duration(c.Timeout))
	}
	if strings.Contains(text, " --") {
		text += "\nIn a tool call, --as is the argument agent, and other flags are arguments of the same name."
	}
	return errors.New(render.Clean(strings.Join(append([]string{text}, warnings...), "\nWarning: ")))
}

type toolArgs interface {
	selector(workspace.Selector) workspace.Selector
}

type toolResult[Out any] interface {
	*Out
	setWarnings([]string)
}

// effect is what a tool does to the world, for harnesses that ask the user first.
type effect int

const (
	readsLog effect = iota
	writesLog
	readsForge
	usesForge
)

// addTool declares a tool. A model pays for its description and those of its arguments
// on every turn, so they leave out what a result or an error will say when it matters.
func addTool[In toolArgs, Out any, R toolResult[Out]](s *server, name string, does effect, description string, run func(*call, context.Context, In) (Out, error)) {
	tool := &mcp.Tool{
		Name: name, Description: description, InputSchema: inputSchema[In](),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: does == readsLog || does == readsForge, DestructiveHint: new(false),
			OpenWorldHint: new(does == readsForge || does == usesForge),
		},
	}
	mcp.AddTool(s.sdk, tool, func(request context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		ctx, cancel := context.WithTimeout(request, s.Timeout)
		defer cancel()
		defer context.AfterFunc(s.lifetime, cancel)()
		s.waitForDeliveries()
		c := &call{server: s, id: req.ID, request: request, selector: in.selector(s.Selector)}
		c.selector.Session, _ = req.Params.Meta["threadId"].(string) // Codex names its session only here
		c.workspace = workspace.Open(workspace.Options{Warn: c.warn})
		c.workspace.Machine.UserEntry = s.notifier.Raise
		out, err := run(c, ctx, in)
		var safe Out
		if err != nil {
			return nil, safe, c.toolError(err, c.takeWarnings())
		}
		R(&out).setWarnings(c.takeWarnings())
		text := encode(out)
		err = json.Unmarshal([]byte(text), &safe)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, safe, err
	})
}

// inputSchema describes a struct. The tag enum lists a field's values.
func inputSchema[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // the types are constant, and a test lists the tools
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		for value := range strings.FieldsSeq(field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, value)
		}
		// Not every model's API takes a list of types.
		if field.Type.Kind() == reflect.Slice {
			property.Type, property.Types = "array", nil
		}
	}
	return schema
}
