package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/cli/go-gh/v2/pkg/term"
	"github.com/spf13/pflag"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
)

var hookCommands = []command{setupCommand, hookCommand}

var hookCommand = command{
	name: "hook", operands: "[<harness>]", most: 1,
	short: "Answer a harness's hook",
	long: `Read a harness's JSON on stdin and act on the event that it names. A harness runs
this, once setup has wired it.

It greets a new session with its identity and what it owes, hands over events
between turns, and follows a pull request that the agent opens. It prints
nothing when there is nothing new, or where neither init nor setup was run.
It never exits 2.`,
	examples: `$ echo '{"hook_event_name":"Stop","session_id":"s1"}' | gh monitor hook claude`,
	define: func(a *app, flags *pflag.FlagSet) runner {
		wait := flags.Bool("wait", false, fmt.Sprintf("Wait while the session is idle, and exit %d with events", hook.ExitWake))
		return func(ctx context.Context, args []string) error {
			return neverTwo(func() error { return a.hook(ctx, args, *wait) })
		}
	},
}

// neverTwo keeps a panic or a cancellation from exiting 2, which a harness takes
// for an order to block.
func neverTwo(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook crashed: %v; please report this", cause)
		}
	}()
	if err = run(); errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (a *app) hook(ctx context.Context, args []string, wait bool) (err error) {
	h := hook.Hook{Space: a.space, Selector: a.selector, In: a.in, Out: a.out, Err: a.err}
	if len(args) > 0 {
		if h.Harness, err = harness.ParseName(args[0]); err != nil {
			return err
		}
	}
	if term.IsTerminal(a.in) {
		return errors.New("hook reads a harness's JSON on stdin; wire it with `gh monitor setup HARNESS`")
	}
	// A harness may show stderr to the model, and lasting trouble is an event anyway.
	a.space.Machine.Warn = func(error) {}
	// A harness that gives up on a hook ends its shell, and reads nothing more.
	ctx, release := untilOrphaned(ctx)
	defer release()
	if !wait {
		return h.Run(ctx)
	}
	woke, err := h.Wait(ctx)
	if woke {
		return exit(hook.ExitWake)
	}
	return err
}
