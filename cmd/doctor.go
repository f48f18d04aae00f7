package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/forge"
)

var doctorCommand = command{
	name:  "doctor",
	short: "Check the set-up and name each fix",
	long: `Check the settings, gh or tea, the login and its scopes, access to the
repository, the roster, the clock and the log. Each failure comes with its fix.
Exits 1 if any check fails.`,
	examples: `$ gh monitor doctor`,
	define: func(a *app, flags *pflag.FlagSet) runner {
		x := newExporter[forge.Finding](a, flags)
		return func(ctx context.Context, _ []string) error {
			if err := x.check(); err != nil {
				return err
			}
			var findings []forge.Finding
			if e, err := a.engine(ctx, workspace.Look); err != nil {
				findings = []forge.Finding{forge.Failure("settings", err)}
			} else {
				findings = append(findings, forge.Finding{Check: "settings", Detail: fmt.Sprintf("%s on %s", e.Agent.ID, e.Repo())})
				findings = append(findings, e.Diagnose(ctx)...)
			}
			text, verdict := describeFindings(findings, a.style())
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case x.wanted():
				return cmp.Or(x.list(findings), verdict)
			}
			return cmp.Or(a.print("%s", text), verdict)
		}
	},
}

func describeFindings(findings []forge.Finding, style render.Style) (text string, verdict error) {
	for _, f := range findings {
		mark, fix := style.Paint(render.Green, "✓"), ""
		if f.Fix != "" {
			mark, fix, verdict = style.Paint(render.Red, "X"), "  Fix: "+render.OneLine(workspace.Spell(f.Fix))+"\n", exit(exitFailure)
		}
		text += fmt.Sprintf("%s %s: %s\n%s", mark, f.Check, render.OneLine(workspace.Spell(f.Detail)), fix)
	}
	return text, verdict
}
