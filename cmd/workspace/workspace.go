// Package workspace owns the wiring between this machine and the engine: where
// files are, which adapter serves a host, and which repository and agent a
// command means.
package workspace

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/adrg/xdg"
	"github.com/cli/go-gh/v2/pkg/config"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

const name = "gh-monitor"

// Options are a workspace's ways of speaking to the user. Only Warn is required.
type Options struct {
	Warn     func(error)
	Debug    io.Writer
	Progress func(what string, rows int)
}

// Workspace is this user's agents. It is safe for concurrent use.
type Workspace struct {
	Store   settings.Store
	Machine *cycle.Machine
	env     forge.Env

	mu       sync.Mutex
	registry settings.Registry // as last read
	clients  map[string]*forge.Client
}

// Open reads nothing yet.
func Open(opts Options) *Workspace {
	configDir, stateDir := filepath.Join(xdg.ConfigHome, name), filepath.Join(xdg.StateHome, name)
	if stateDir == configDir { // as on macOS and Windows
		stateDir = filepath.Join(stateDir, "state")
	}
	w := &Workspace{Store: settings.Store(configDir), clients: map[string]*forge.Client{}}
	w.env = forge.Env{Clock: forge.SystemClock{}, Memo: disk.Memo(filepath.Join(stateDir, ".notes")), Debug: opts.Debug, Progress: opts.Progress}
	w.Machine = &cycle.Machine{
		StateDir: stateDir, CacheDir: filepath.Join(xdg.CacheHome, name), Clock: w.env.Clock, Sync: disk.Durable,
		Client: w.client, Branch: currentBranch, Command: w.command, Warn: opts.Warn,
		Engines: func() []*cycle.Engine {
			engines, _ := w.Engines()
			return engines
		},
	}
	return w
}

// Registry reads who is set up on this machine.
func (w *Workspace) Registry() settings.Registry {
	registry := w.Store.Registry()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.registry = registry
	return registry
}

func (w *Workspace) lastRegistry() settings.Registry {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.registry
}

// Engine reads an agent's settings.
func (w *Workspace) Engine(agent settings.Agent) (*cycle.Engine, error) {
	profile, err := w.Store.Load(agent.Scope())
	return &cycle.Engine{Machine: w.Machine, Agent: agent, Profile: profile}, err
}

// Engines lists every agent on this machine, and why any is left out.
func (w *Workspace) Engines() (engines []*cycle.Engine, broken []error) {
	registry := w.Registry()
	for _, agent := range registry.Agents {
		e, err := w.Engine(agent)
		if err == nil {
			err = registry.Problem(agent)
		}
		if err == nil {
			engines = append(engines, e)
		} else if !slices.ContainsFunc(broken, func(told error) bool { return told.Error() == err.Error() }) {
			broken = append(broken, err)
		}
	}
	return engines, broken
}

// Executable is the path of this program.
func Executable() string {
	path, err := os.Executable()
	if err != nil {
		return name
	}
	return path
}

// program is how a person runs this tool here: through gh wherever that can work.
var program = sync.OnceValue(func() []string {
	if os.Getenv("GH_EXTENSION") != "" {
		return []string{"gh", "monitor"}
	}
	_, noExtension := os.Stat(filepath.Join(config.DataDir(), "extensions", name))
	_, noGH := exec.LookPath("gh")
	_, notOnPath := exec.LookPath(name)
	switch {
	case notOnPath == nil && (noGH != nil || noExtension != nil):
		return []string{name}
	case noGH != nil:
		return []string{Executable()}
	}
	return []string{"gh", "monitor"}
})

// command puts the agent's flags after the operands and before any other flag.
func (w *Workspace) command(agent settings.Agent, args ...string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--") })
	if at < 0 {
		at = len(args)
	}
	repo := agent.Repository.Repo
	where := repo.String()
	namesakes := slices.DeleteFunc(slices.Clone(w.lastRegistry().Repositories), func(r settings.Repository) bool {
		return !r.Named(forge.Repo{Owner: repo.Owner, Name: repo.Name})
	})
	if repo.Host == "github.com" && len(namesakes) == 1 {
		where = repo.Path()
	}
	return ref.Shell(slices.Concat(program(), args[:at], []string{"-R", where, "--as", agent.ID}, args[at:])...)
}

// SaveScript writes the agent's cycle script and returns its path.
func (w *Workspace) SaveScript(e *cycle.Engine) (string, error) {
	words := []string{"exec", filepath.ToSlash(Executable()), "cycle", "-R", e.Repo().String(), "--as", e.Agent.ID}
	if e.Agent.Login != "" {
		words = append(words, "--login", e.Agent.Login)
	}
	script := "#!/bin/sh\n# One cycle for " + e.Agent.ID + ". Written by gh monitor init.\n"
	// A scheduler may run it without the variables that say where the files are.
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "GH_CONFIG_DIR"} {
		if value := os.Getenv(variable); value != "" {
			script += "export " + variable + "=" + ref.Shell(value) + "\n"
		}
	}
	path := filepath.Join(e.Dir(), "cycle.sh")
	return path, disk.Replace(path, []byte(script+ref.Shell(words...)+" \"$@\"\n"), disk.DirMode, disk.Durable)
}
