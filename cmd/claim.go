package cmd

import (
	"context"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

var claimCommand = command{
	name:      "claim",
	argsUsage: "{<event> | <url>}",
	minArgs:   1,
	maxArgs:   1,
	short:     "Try to take a request that only one agent may carry out",
	long: `Try to take a request that was sent with "--to any". This posts a claim, waits
until every earlier claim must be visible (the claim_wait setting), and reads the
comments again. The earliest claim wins.

It exits 0 if this agent won, and 3 if it lost or has already answered. It exits
8 if it cannot tell: some comments could not be read, or a trusted login claimed
earlier under an id that is not trusted. It is safe to run again.

For work that cannot be undone, send the request to one agent by name instead.`,
	examples: `$ gh monitor claim 3f9a2c1d7b40 && ./release.sh`,
	define: func(a *app, _ *pflag.FlagSet) runFunc {
		return func(ctx context.Context, args []string) error { return a.claim(ctx, args[0]) }
	},
}

func (a *app) claim(ctx context.Context, request string) error {
	engine, err := a.space.Home(ctx, a.selector, workspace.Speak, request)
	if err != nil {
		return err
	}
	claim, err := engine.Claim(ctx, request)
	if err != nil {
		return err
	}
	if err := a.print(render.OneLine(claim.Result+" "+claim.URL) + "\n"); err != nil {
		return err
	}

	switch claim.Result {
	case cycle.Lost:
		a.note("Leave this request alone: %s.", claim.Reason)
		return exitLost
	case cycle.Undecided:
		a.noteWithCommand("Do not act yet: "+claim.Reason+". Next:", claim.Next)
		return exitPending
	}
	a.noteWithCommand("Do the work. Next:", claim.Next)
	return nil
}
