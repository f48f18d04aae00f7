package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// agentArgs are the arguments with which every tool can choose its repository and agent.
type agentArgs struct {
	Repo  string `json:"repo,omitempty" jsonschema:"[HOST/]OWNER/REPO"`
	Agent string `json:"agent,omitempty" jsonschema:"Act as"`
}

// selector returns the server's selector, overridden by the call's arguments.
func (a agentArgs) selector(defaults workspace.Selector) workspace.Selector {
	chosen := workspace.Selector{Repo: cmp.Or(a.Repo, defaults.Repo), As: cmp.Or(a.Agent, defaults.As)}
	// The server's login belongs to the server's agent; another agent has its own.
	if chosen.Repo == defaults.Repo && chosen.As == defaults.As {
		return defaults
	}
	return chosen
}

// withWarnings is embedded in every tool's result.
type withWarnings struct {
	Warnings []string `json:"warnings,omitempty"`
}

func (r *withWarnings) setWarnings(warnings []string) { r.Warnings = warnings }

// call is one use of a tool. It has a workspace of its own, so that it sees the current logins and settings,
// and collects only its own warnings.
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

// newCall prepares a call for a request from the client.
func (s *server) newCall(request context.Context, req *mcp.CallToolRequest, args toolArgs) *call {
	c := &call{server: s, id: req.ID, request: request, selector: args.selector(s.Selector)}
	c.selector.Session, _ = req.Params.Meta["threadId"].(string) // Codex names its session only here
	c.workspace = workspace.Open(workspace.Options{Warn: c.warn})
	c.workspace.Machine.UserEntry = s.notifier.Raise
	return c
}

func (c *call) engine(ctx context.Context, need workspace.Need) (*cycle.Engine, error) {
	return c.workspace.Select(ctx, c.selector, need)
}

// warn adds a warning to the call's result, or passes it to the server's Warn if the result has been sent.
func (c *call) warn(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.resultSent {
		c.Warn(err)
		return
	}

	text := clipText(err.Error(), maxWarningsSize/2)
	if !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// takeWarnings returns the warnings that fit in the result. Any later warning goes to the server's Warn.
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

// toolError rewords a failure for a caller that has arguments rather than flags, and appends the warnings.
func (c *call) toolError(err error, warnings []string) error {
	const maxErrorLength = 1500
	text := event.Clip(err.Error(), maxErrorLength)
	if errors.Is(err, context.DeadlineExceeded) {
		text += fmt.Sprintf("\nA call may take %s; make the same call again.", ref.Duration(c.Timeout))
	}
	if strings.Contains(text, " --") {
		text += "\nIn a tool call, --as is the argument agent, and other flags are arguments of the same name."
	}

	for _, warning := range warnings {
		text += "\nWarning: " + warning
	}
	return errors.New(render.Clean(text))
}

// pollContext returns a context that ends a tenth of the timeout before the call must, which leaves time to
// deliver what a slow forge has returned so far.
func (c *call) pollContext(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	return context.WithDeadline(ctx, deadline.Add(-c.Timeout/10))
}
