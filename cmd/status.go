package cmd

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/internal/listening"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

var statusCommand = command{
	name:  "status",
	short: "Show the agent's watches, open requests and health",
	long: `Show what the agent watches, how many messages it has handled and sent, which
requests are unanswered in each direction, what waits for you, and how much API
quota is left. It also shows how events reach the agent: the hooks, the session,
and what wakes that session when it is idle.

It reads only local files. The exception is an agent whose worktree is gone: --all
reads the forge for it one last time.`,
	examples: `$ gh monitor status
$ gh monitor status --all
$ gh monitor status --json owed,awaited,watches`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		all := flags.Bool("all", false, "Show every agent on this machine")
		export := newExporter[agentStatus](a, flags)

		return func(ctx context.Context, _ []string) error {
			if err := export.validate(); err != nil {
				return err
			}
			if *all {
				return a.statusOfAll(ctx, export)
			}
			return a.status(ctx, export)
		}
	},
}

// agentStatus is an agent's status, together with the checks of how events reach it.
type agentStatus struct {
	cycle.Status
	// Delivery is checks as JSON shows them.
	Delivery []forge.Finding `json:"delivery"`

	checks []listening.Check
}

func newAgentStatus(engine *cycle.Engine, report listening.Report) (agentStatus, error) {
	status, err := engine.Status()
	checks := report.Checks()
	return agentStatus{Status: status, Delivery: findingsOf(checks), checks: checks}, err
}

// status prints the status of the selected agent.
func (a *app) status(ctx context.Context, export *exporter[agentStatus]) error {
	engine, err := a.selectAgent(ctx, workspace.Look)
	if err != nil {
		return err
	}
	status, err := newAgentStatus(engine, listening.InspectHere(ctx, a.space, engine, a.selector))
	if err != nil {
		return err
	}

	if export.enabled() {
		return export.printOne(status)
	}
	return a.print(formatStatus(status, a.style()))
}

// statusOfAll prints the status of every agent.
func (a *app) statusOfAll(ctx context.Context, export *exporter[agentStatus]) error {
	var statuses []agentStatus
	err := a.forEachAgent(ctx, func(engine *cycle.Engine) error {
		var report listening.Report
		if !engine.Archived() {
			report = listening.Inspect(ctx, a.space, engine, engine.Agent.Checkout())
		}
		status, err := newAgentStatus(engine, report)
		if err == nil && !isUnusedDefault(engine, status.Status) {
			statuses = append(statuses, status)
		}
		return err
	})
	if err != nil {
		return err
	}

	if export.enabled() {
		return export.printList(statuses)
	}
	if len(statuses) == 0 {
		a.note("No agent is set up; start with `gh monitor init --as ID`, or `gh monitor setup HARNESS --everywhere`.")
	}
	var texts []string
	for _, status := range statuses {
		texts = append(texts, formatStatus(status, a.style()))
	}
	return a.print(strings.Join(texts, "\n"))
}

// isUnusedDefault reports whether an agent is the default one, and exists only because a command once used it to read.
func isUnusedDefault(engine *cycle.Engine, status cycle.Status) bool {
	hasUserEntries := len(status.Escalations)+len(status.Declines) > 0
	if engine.Agent.ID != workspace.DefaultAgent || engine.Agent.Checkout() != "" || hasUserEntries {
		return false
	}

	workload, err := engine.Workload()
	workload.Undelivered = 0 // an undelivered event that needs the agent is also counted as open
	return err == nil && workload.Idle()
}
