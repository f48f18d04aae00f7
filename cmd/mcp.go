package cmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/mcpserver"
	"gh-monitor/cycle/ref"
)

var mcpCommand = command{
	name:  "mcp",
	short: "Serve the commands as MCP tools",
	long: `Run a Model Context Protocol server on standard input and output, with the tools
cycle, inbox, send, reply, ack, claim, cancel, status, thread, watch, subscribe,
unwatch and list_watches. You do not need to start it: setup adds it to the
settings of a harness, such as Claude Code.

Each call finds its repository and agent as a command does, unless it names
them. Keep --timeout below the harness's own limit for a tool call.`,
	examples: `$ gh monitor mcp
$ gh monitor mcp --repo OWNER/REPO --as reviewer --timeout 5m`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		timeout := flags.String("timeout", "50s", "End each call within this `duration`")
		return func(ctx context.Context, _ []string) error { return a.mcp(ctx, *timeout) }
	},
}

func (a *app) mcp(ctx context.Context, timeoutText string) error {
	timeout, err := ref.ParseDuration(timeoutText)
	if err != nil {
		return fmt.Errorf("--timeout: %w", err)
	}
	if timeout < time.Second {
		return errors.New("--timeout: no call fits in less than 1s; give a duration such as 50s")
	}

	opts := mcpserver.Options{Version: a.version, Selector: a.selector, Timeout: timeout, Warn: a.warn}
	return mcpserver.Serve(ctx, a.stdin, a.stdout, opts)
}
