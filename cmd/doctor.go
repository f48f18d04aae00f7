package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/internal/listening"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/forge"
)

var doctorCommand = command{
	name:  "doctor",
	short: "Check the setup, and say how to fix each problem",
	long: `Check the settings, gh or tea, the login and its scopes, access to the
repository, the roster of trusted logins, the clock and the log. Then check that
events will arrive: that the hooks are installed, have run and apply to this
checkout, which session works as the agent, and what wakes it when it is idle.

A failure (X) comes with its fix, and makes doctor exit 1. Advice (!) does not.`,
	examples: `$ gh monitor doctor`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		export := newExporter[forge.Finding](a, flags)
		return func(ctx context.Context, _ []string) error { return a.doctor(ctx, export) }
	},
}

func (a *app) doctor(ctx context.Context, export *exporter[forge.Finding]) error {
	if err := export.validate(); err != nil {
		return err
	}
	checks := a.diagnose(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}

	var err error
	if export.enabled() {
		err = export.printList(findingsOf(checks))
	} else {
		err = a.print(formatChecks(checks, a.style()))
	}
	if err != nil {
		return err
	}

	if slices.ContainsFunc(checks, listening.Check.Failed) {
		return exitFailure
	}
	return nil
}

// diagnose runs every check. If no agent can be selected, that is the first failure.
func (a *app) diagnose(ctx context.Context) []listening.Check {
	engine, err := a.selectAgent(ctx, workspace.Look)
	if err != nil {
		checks := []listening.Check{{Finding: forge.Failure("settings", err)}}
		// A session in this checkout may have an agent of its own, even where a command's agent is ambiguous.
		checkout := workspace.Checkout(a.selector.Dir)
		sessionAgent, _, _ := a.space.CheckoutAgent(ctx, checkout, "")
		if sessionAgent != nil {
			checks = append(checks, listening.Inspect(ctx, a.space, sessionAgent, checkout).Checks()...)
		}
		return checks
	}

	selected := forge.Finding{Check: "settings", Detail: fmt.Sprintf("%s on %s", engine.Agent.ID, engine.Repo())}
	checks := []listening.Check{{Finding: selected}}
	for _, finding := range engine.Diagnose(ctx) {
		checks = append(checks, listening.Check{Finding: finding})
	}
	return append(checks, listening.InspectHere(ctx, a.space, engine, a.selector).Checks()...)
}

// formatChecks returns a line for each check, and after a failure a line with its fix.
func formatChecks(checks []listening.Check, style render.Style) string {
	var b strings.Builder
	writeLine := func(prefix, text string) {
		b.WriteString(style.Wrap(prefix+render.OneLine(workspace.Spell(text)), "    ") + "\n")
	}

	firstWithFix := map[string]string{}
	for _, check := range checks {
		finding := findingToShow(check, style)
		writeLine(checkMark(check, style)+" "+finding.Check+": ", finding.Detail)
		if !check.Failed() {
			continue
		}

		if earlier, repeated := firstWithFix[finding.Fix]; repeated && style.IsTerminal() {
			writeLine("  Fix: ", "the same as for "+earlier)
		} else {
			firstWithFix[finding.Fix] = finding.Check
			writeLine("  Fix: ", finding.Fix)
		}
	}
	return b.String()
}

func checkMark(check listening.Check, style render.Style) string {
	switch {
	case check.Failed():
		return style.Paint(render.Red, "X")
	case check.Advice:
		return style.Paint(render.Yellow, "!")
	}
	return style.Paint(render.Green, "✓")
}

// findingToShow returns a check's finding as it is for a pipe, and in plainer words for a terminal.
func findingToShow(check listening.Check, style render.Style) forge.Finding {
	if !style.IsTerminal() {
		return check.Finding
	}

	finding := check.InPlainWords()
	if path, isEmptyLog := strings.CutPrefix(finding.Detail, "0 events in "); isEmptyLog {
		finding.Detail = "empty, at " + path
	}
	return finding
}

func findingsOf(checks []listening.Check) []forge.Finding {
	findings := make([]forge.Finding, len(checks))
	for i, check := range checks {
		findings[i] = check.Finding
	}
	return findings
}
