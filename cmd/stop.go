package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

var stopCommand = command{
	name:  "stop",
	short: "End the agent's work and archive it",
	long: `End the agent's work and archive it. stop runs one last cycle, tells the sender of
each unanswered request that no answer will come, releases the agent's claims, and
sends done in its finished conversations. Then it removes the agent's labels and
ends its watches.

It prints every loose end: unanswered requests, events that nobody has dealt with,
and open pull requests that the agent took over.

An archived agent is never woken. init brings it back.`,
	examples: `$ gh monitor stop --dry-run
$ gh monitor stop`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		dryRun := flags.Bool("dry-run", false, "Show what would be done, and change nothing")
		export := newExporter[cycle.StopReport](a, flags)
		return func(ctx context.Context, _ []string) error { return a.stop(ctx, *dryRun, export) }
	},
}

func (a *app) stop(ctx context.Context, dryRun bool, export *exporter[cycle.StopReport]) error {
	if err := export.validate(); err != nil {
		return err
	}
	engine, err := a.selectAgent(ctx, workspace.Look)
	if err != nil {
		return err
	}

	if !dryRun {
		delivery := cycle.Delivery{Recheck: true}
		if !export.enabled() { // with --json, new events stay in the inbox
			delivery.Hand = a.formatPrinter(render.Text)
		}
		if err := a.lastCycle(ctx, engine, delivery); err != nil {
			return err
		}
	}

	// An agent that was archived in spite of an error still gets its report.
	report, err := engine.Stop(ctx, dryRun)
	switch {
	case err != nil && !engine.Archived():
		return err
	case export.enabled():
		return errors.Join(export.printOne(report), err)
	}
	return errors.Join(a.print(describeStop(engine.Agent.ID, report, dryRun, a.style())), err)
}

// lastCycle runs the cycle before an agent stops. It fails unless all messages were read, because the
// sender of a request that was missed would never learn that no answer will come.
func (a *app) lastCycle(ctx context.Context, engine *cycle.Engine, delivery cycle.Delivery) error {
	report, err := engine.Cycle(ctx, cycle.All, delivery)
	if err != nil || report.Unread == nil {
		return err
	}

	status, err := engine.Status()
	messagesWereRead := err == nil && status.Error == ""
	if messagesWereRead || a.repositoryIsGone(ctx, engine) {
		a.warn(report.Unread)
		return nil
	}
	return fmt.Errorf("the last cycle failed, so %s is still active: %w", engine.Agent.ID, report.Unread)
}

// repositoryIsGone reports whether the forge says that the agent's repository does not exist.
func (a *app) repositoryIsGone(ctx context.Context, engine *cycle.Engine) bool {
	client, err := a.space.Client(engine)
	if err == nil {
		_, err = client.Account.Resolve(ctx, engine.Repo())
	}
	return forge.Is(err, forge.NotFound)
}

// describeStop returns a line for each thing that stop did or, in a dry run, would do.
func describeStop(agent string, report cycle.StopReport, dryRun bool, style render.Style) string {
	var b strings.Builder
	add := func(text string) {
		text = render.Clean(text)
		if style.IsTerminal() {
			text = strings.ReplaceAll(text, "\n", "\n"+hangingIndent)
		}
		b.WriteString(style.WrapLines(text, hangingIndent) + "\n")
	}
	addAction := func(past, infinitive, object string) {
		verb := past
		if dryRun {
			verb = "Would " + infinitive
		}
		add(strings.TrimSpace(verb + " " + object))
	}

	for _, notice := range report.Abandoned {
		if dryRun || notice.URL != "" { // there is no URL if the item takes no more comments
			object := fmt.Sprintf("%s that its request on #%d is abandoned %s", notice.To, notice.Number, notice.URL)
			addAction("Told", "tell", object)
		}
	}
	for _, done := range report.Done {
		addAction("Said", "say", fmt.Sprintf("done to %s on #%d %s", done.To, done.Number, done.URL))
	}
	for _, number := range report.Unlabel {
		addAction("Released", "release", fmt.Sprintf("its hold on the agent/* labels of #%d", number))
	}
	if len(report.Watches) > 0 {
		addAction("Ended", "end", "the watches "+strings.Join(report.Watches, ", "))
	}

	if len(report.LooseEnds)+len(report.ForUser) == 0 {
		add("No loose ends")
	}
	for _, request := range report.LooseEnds {
		add("Loose end: " + describeOpenRequest(request, style) + " " + request.URL)
	}
	for _, entry := range report.ForUser {
		add(byOutput(style, "For the user: ", "Waiting for you: ") + describeEntry(entry))
	}

	addAction("Archived", "archive", agent)
	return b.String()
}
