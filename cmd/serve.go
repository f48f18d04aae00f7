package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/internal/upgrade"
	"gh-monitor/cmd/serve"
	"gh-monitor/cycle"
)

var serveCommand = command{
	name:  "serve",
	short: "Poll for every agent on this machine, and wake those with events",
	long: `Poll the forge for every agent on this machine, whatever --repo and --as say. It
runs in the foreground. Agents with the same login and repository share their
API calls.

serve wakes an agent that has events, unless it is busy or already waiting for
them. For that, run "setup --wake" or set wake_command. serve also runs
notify_command for the events that are meant for you. Both commands get the events
on stdin, as JSON Lines.

With --listen, a call from a webhook makes serve poll that repository at once.`,
	examples: `$ gh monitor serve
$ gh monitor serve --listen 8787
$ gh monitor config set --agent wake_command './start-agent.sh'`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		listen := flags.String("listen", "", "Receive webhook calls at this `[HOST:]PORT`; the host defaults to 127.0.0.1")
		return func(ctx context.Context, _ []string) error { return a.serve(ctx, *listen) }
	},
}

func (a *app) serve(ctx context.Context, listenAddress string) (err error) {
	executable := upgrade.Self()
	a.space.Machine.UserEntry = nil // serve runs notify_command itself

	// This copy of the machine keeps the errors of the agents that cannot be loaded, for serve to report.
	machine := *a.space.Machine
	var loadErrors []error
	machine.Engines = func() (engines []*cycle.Engine) {
		engines, loadErrors = a.space.Engines()
		return engines
	}

	opts := serve.Options{
		Output:    os.Stderr,
		Broken:    func() []error { return loadErrors },
		ShouldEnd: func(now time.Time) error { return reasonToEnd(executable, now) },
		Log: func(format string, args ...any) {
			a.note("%s %s", machine.Clock.Now().Format(time.RFC3339), fmt.Sprintf(format, args...))
		},
	}
	switch {
	case machine.Served(): // serve.Run will refuse, which explains more than a busy port would
	case listenAddress != "":
		opts.Listener, err = serve.Listen(listenAddress)
		if err != nil {
			return err
		}
	case serve.HasWebhooks(&machine):
		a.note("Note: this machine has webhooks, but their deliveries are not taken without --listen.")
	}

	maintenanceCtx, stopMaintenance := context.WithCancel(ctx)
	defer stopMaintenance()
	if !machine.Served() {
		go a.space.KeepUp(maintenanceCtx)
	}

	if err := serve.Run(ctx, &machine, opts); !errors.Is(err, errReplaced) {
		return err
	}
	opts.Log("%s was replaced; carrying on with the new version", executable.Path)
	err = executable.Restart() // returns only if it fails
	return fmt.Errorf("%w; no event is lost, so start serve again", err)
}

var errReplaced = errors.New("the executable was replaced")

// reasonToEnd returns why serve should end, or nil while its executable is unchanged.
func reasonToEnd(executable *upgrade.Executable, now time.Time) error {
	switch executable.Check(now) {
	case upgrade.Replaced:
		return errReplaced
	case upgrade.Gone:
		return fmt.Errorf("%w, so serve has ended; no event is lost, so start it again once gh-monitor is installed",
			executable.GoneError())
	}
	return nil
}
