package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/cli/go-gh/v2/pkg/term"

	"gh-monitor/cmd/internal/notify"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

// app holds what every command needs during one run of the program.
type app struct {
	version string

	stdin          *os.File
	stdout, stderr io.Writer
	// terminal describes stdout.
	terminal         term.Term
	stderrIsTerminal bool

	// selector holds the flags that choose the repository, the agent and the login.
	selector workspace.Selector
	space    *workspace.Workspace
	notifier *notify.Notifier

	// stderrMu guards stderr and showsProgress, because requests that run side by side report their progress.
	stderrMu sync.Mutex
	// showsProgress is set while the terminal's last line is a progress line.
	showsProgress bool
}

func newApp(version string) *app {
	a := &app{
		version:          version,
		stdin:            os.Stdin,
		stdout:           os.Stdout,
		stderr:           os.Stderr,
		terminal:         term.FromEnv(),
		stderrIsTerminal: term.IsTerminal(os.Stderr) || os.Getenv("GH_FORCE_TTY") != "",
		notifier:         notify.New(),
	}

	opts := workspace.Options{
		Warn: a.warn,
		Note: func(text string) { a.note("%s", text) },
	}
	debugging := !slices.Contains([]string{"", "0", "false", "no"}, os.Getenv("GH_DEBUG"))
	if debugging {
		opts.Debug = os.Stderr
	} else if term.IsTerminal(os.Stderr) {
		opts.Progress = a.showProgress
	}

	a.space = workspace.Open(opts)
	a.space.Machine.UserEntry = a.notifier.Raise
	return a
}

// selectAgent returns the engine of the agent that the flags, the environment or the working directory name.
func (a *app) selectAgent(ctx context.Context, need workspace.Need) (*cycle.Engine, error) {
	return a.space.Select(ctx, a.selector, need)
}

// allAgents lists the agents that forEachAgent visits.
func (a *app) allAgents(ctx context.Context) (engines []*cycle.Engine, err error) {
	err = a.forEachAgent(ctx, func(engine *cycle.Engine) error {
		engines = append(engines, engine)
		return nil
	})
	return engines, err
}

// forEachAgent calls visit for every agent on the machine or, with --repo, in one repository. It first archives
// the agents whose worktrees are gone. An error about one agent becomes a warning, so that it does not hide the others.
func (a *app) forEachAgent(ctx context.Context, visit func(*cycle.Engine) error) error {
	var onlyDir string
	if a.selector.Repo != "" {
		place, err := a.space.Locate(ctx, a.selector)
		if err != nil {
			return err
		}
		if !place.Known {
			return fmt.Errorf("no agent is set up for %s; check the name, or leave out --repo to see every repository",
				place.Repo)
		}
		onlyDir = place.Dir
	}

	engines, failures := a.space.Engines()
	failures = append(failures, a.space.RetireAbandoned(ctx))
	for _, engine := range engines {
		if onlyDir == "" || onlyDir == engine.Agent.Repository.Dir {
			failures = append(failures, visit(engine))
		}
	}

	for _, err := range failures {
		if err != nil {
			a.warn(err)
		}
	}
	return ctx.Err()
}

// untilOrphaned returns a context that ends when the parent process dies, because gh does not pass
// signals on to an extension.
func untilOrphaned(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		awaitParent(ctx)
		cancel()
	}()
	return ctx, cancel
}
