package mcpserver

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-monitor/cmd/workspace"
)

// toolArgs is any tool's arguments, all of which embed agentArgs.
type toolArgs interface {
	selector(workspace.Selector) workspace.Selector
}

// toolResult is a pointer to any tool's result, all of which embed withWarnings.
type toolResult[Out any] interface {
	*Out
	setWarnings([]string)
}

// effect says what a tool reads and changes, for harnesses that ask the user before they run it.
type effect int

const (
	readsLog   effect = iota // reads only the local log
	writesLog                // changes the local log
	readsForge               // reads the forge, and changes nothing
	usesForge                // reads the forge, and may change it or the log
)

func (e effect) annotations() *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{
		ReadOnlyHint:    e == readsLog || e == readsForge,
		DestructiveHint: new(false),
		OpenWorldHint:   new(e == readsForge || e == usesForge),
	}
}

// addTool registers a tool. A model pays for its description and those of its arguments on every turn, so
// they leave out whatever a result or an error will say when it matters.
func addTool[In toolArgs, Out any, OutPointer toolResult[Out]](
	s *server, name string, does effect, description string, run func(*call, context.Context, In) (Out, error),
) {
	handle := func(request context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		ctx, cancel := context.WithTimeout(request, s.Timeout)
		defer cancel()
		stopWatchingServer := context.AfterFunc(s.lifetime, cancel)
		defer stopWatchingServer()
		s.waitForDeliveries()

		c := s.newCall(request, req, in)
		out, err := run(c, ctx, in)
		warnings := c.takeWarnings()
		if err != nil {
			var none Out
			return nil, none, c.toolError(err, warnings)
		}
		OutPointer(&out).setWarnings(warnings)

		// The structured result is decoded from the text, so that both have harmful characters spelled out.
		text := encode(out)
		var structured Out
		err = json.Unmarshal([]byte(text), &structured)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, structured, err
	}

	mcp.AddTool(s.sdk, &mcp.Tool{
		Name:        name,
		Description: description,
		InputSchema: inputSchema[In](),
		Annotations: does.annotations(),
	}, handle)
}

// inputSchema returns the JSON schema of a struct of arguments. A field's enum tag lists its allowed values.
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
			property.Type = "array"
			property.Types = nil
		}
	}
	return schema
}
