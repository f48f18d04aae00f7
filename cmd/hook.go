package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cli/go-gh/v2/pkg/term"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
	"gh-monitor/cmd/harness/setup"
	"gh-monitor/cmd/workspace"
)

var hookCommand = command{
	name:      "hook",
	argsUsage: "[<harness>]",
	maxArgs:   1,
	short:     "Deliver events to a session; a harness runs this",
	long: `Handle a hook of a harness, such as Claude Code. You do not need to run this: setup
installs the hooks, and the harness then passes each one as JSON on stdin.

It tells a new session which agent it is and what is still open, delivers events
between turns, and subscribes to a pull request that the agent opens. It prints
nothing if nothing is new, or where neither init nor setup was run. It never exits
2, which a harness would take as an order to block.`,
	examples: `$ echo '{"hook_event_name":"Stop","session_id":"s1"}' | gh monitor hook claude`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		wait := flags.Bool("wait", false,
			fmt.Sprintf("Wait while the session is idle, and exit %d when there are events", hook.ExitWake))
		return func(ctx context.Context, args []string) error {
			return withoutExitCodeTwo(func() error { return a.hook(ctx, args, *wait) })
		}
	},
}

// withoutExitCodeTwo calls run, and turns a panic into an error and a cancellation into success. Either would
// otherwise exit 2, which a harness takes as an order to block.
func withoutExitCodeTwo(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook crashed: %v; please report this", cause)
		}
	}()

	err = run()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (a *app) hook(ctx context.Context, args []string, wait bool) error {
	h := hook.Hook{Space: a.space, Selector: a.selector, In: a.stdin, Out: a.stdout, Err: a.stderr}
	if len(args) > 0 {
		name, err := harness.ParseName(args[0])
		if err != nil {
			return err
		}
		h.Harness = name
	}
	if term.IsTerminal(a.stdin) {
		return errors.New("hook reads a harness's JSON on stdin; install the hooks with `gh monitor setup HARNESS`")
	}

	// Warnings are dropped: a harness may show stderr to the model, and a lasting problem becomes an event anyway.
	a.space.Machine.Warn = func(error) {}
	// A harness that gives up on a hook ends its shell, and reads nothing more.
	ctx, cancel := untilOrphaned(ctx)
	defer cancel()

	if scope := setup.Scope(os.Getenv(setup.ScopeVariable)); scope != "" {
		return a.sharedHook(ctx, h, scope, wait)
	}
	return runHook(ctx, h, wait)
}

// runHook answers a hook at once or, with wait, when there are events.
func runHook(ctx context.Context, h hook.Hook, wait bool) error {
	if !wait {
		return h.Run(ctx)
	}
	woke, err := h.Wait(ctx)
	if woke {
		return exitCode(hook.ExitWake)
	}
	return err
}

// sharedHook answers a hook that a project's settings or the Claude Code plugin have registered. It does
// nothing if another registration does the same work, so that no event is delivered twice.
func (a *app) sharedHook(ctx context.Context, h hook.Hook, scope setup.Scope, wait bool) error {
	// A command that this hook starts may run a harness, whose hooks have scopes of their own.
	if err := os.Unsetenv(setup.ScopeVariable); err != nil {
		return err
	}

	readCtx, cancel := context.WithTimeout(ctx, hook.Deadline)
	defer cancel()
	input, err := readAtMost(readCtx, h.In, hook.MaxInput)
	if err != nil {
		return fmt.Errorf("the hook's input was not read, so events wait for the next hook: %w", err)
	}
	h.In = bytes.NewReader(input)

	event := gjson.GetBytes(input, "hook_event_name").Str
	if event != "" && setup.Duplicate(scope, os.Getenv("CLAUDE_PROJECT_DIR"), event, wait) {
		return nil
	}
	if scope == setup.Plugin && !wait && gjson.GetBytes(input, "source").Str == "startup" {
		return a.startThroughPlugin(ctx, h)
	}
	return runHook(ctx, h, wait)
}

// startThroughPlugin answers the plugin's hook for the start of a session. If no agent was ever set up on
// this machine, it shows the user, and not the model, how to set one up.
func (a *app) startThroughPlugin(ctx context.Context, h hook.Hook) error {
	var reply bytes.Buffer
	h.Out = io.MultiWriter(h.Out, &reply)
	if err := h.Run(ctx); err != nil {
		return err
	}
	if reply.Len() > 0 || len(a.space.Registry().Agents) > 0 {
		return nil
	}

	advice := "gh-monitor serves no repository yet. " +
		fmt.Sprintf("Run `%s setup claude` in one, or add --everywhere for all.", workspace.Program())
	return json.NewEncoder(a.stdout).Encode(map[string]string{"systemMessage": advice})
}
