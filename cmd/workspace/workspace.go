// Package workspace connects the engine to this machine. It knows where the files are and which adapter
// serves a host, and it works out which repository and agent a command or a session means.
//
// An agent is one of three kinds. A named agent has an id that somebody chose. A derived agent has an id made
// from the directory of a checkout, so that a session gets an inbox without any setup. DefaultAgent is used
// where neither applies.
package workspace

import (
	"errors"
	"io"
	"path/filepath"
	"sync"

	"github.com/adrg/xdg"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

const programName = "gh-monitor"

// Options say where a workspace sends its messages for the user. Only Warn is required.
type Options struct {
	Warn func(error)
	// Note receives the explanation of a choice that was made for the user. By default it goes to Warn.
	Note     func(text string)
	Debug    io.Writer
	Progress func(what string, rows int)
}

// Workspace gives access to this user's repositories and agents. It is safe for concurrent use.
type Workspace struct {
	Store   settings.Store
	Machine *cycle.Machine
	env     forge.Env
	note    func(text string)

	mu       sync.Mutex
	registry settings.Registry // as last read
	clients  map[string]*forge.Client
}

// Open returns the current user's workspace. It reads no file yet.
func Open(opts Options) *Workspace {
	configDir := filepath.Join(xdg.ConfigHome, programName)
	stateDir := filepath.Join(xdg.StateHome, programName)
	if stateDir == configDir { // as on macOS and Windows
		stateDir = filepath.Join(stateDir, "state")
	}

	w := &Workspace{
		Store:   settings.Store(configDir),
		note:    opts.Note,
		clients: map[string]*forge.Client{},
		env: forge.Env{
			Clock:    forge.SystemClock{},
			Memo:     disk.Memo(filepath.Join(stateDir, ".notes")),
			Debug:    opts.Debug,
			Progress: opts.Progress,
		},
	}
	if w.note == nil {
		w.note = func(text string) { opts.Warn(errors.New(Spell(text))) }
	}

	w.Machine = &cycle.Machine{
		StateDir: stateDir,
		CacheDir: filepath.Join(xdg.CacheHome, programName),
		Clock:    w.env.Clock,
		Sync:     disk.Durable,
		Client:   w.client,
		Branch:   currentBranch,
		Command:  w.command,
		Warn:     opts.Warn,
		Engines: func() []*cycle.Engine {
			engines, _ := w.Engines()
			return engines
		},
	}
	return w
}

// Registry reads the repositories and agents that are set up on this machine, and caches the result.
func (w *Workspace) Registry() settings.Registry {
	registry := w.Store.Registry()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.registry = registry
	return registry
}

// refreshRegistry reads the registry again, so that later calls of lastRegistry see what has changed.
func (w *Workspace) refreshRegistry() { w.Registry() }

// lastRegistry returns the registry as it was last read.
func (w *Workspace) lastRegistry() settings.Registry {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.registry
}

// Engine loads an agent's settings, and returns its engine.
func (w *Workspace) Engine(agent settings.Agent) (*cycle.Engine, error) {
	if len(agent.Checkouts) == 0 && !agent.Derived() {
		agent.Enlisted = w.setupCheckoutOf(agent)
	}
	profile, err := w.Store.Load(agent.Scope())
	return &cycle.Engine{Machine: w.Machine, Agent: agent, Profile: profile}, err
}

// usableEngine returns an agent's engine, or the reason why its settings cannot be used.
func (w *Workspace) usableEngine(agent settings.Agent, registry settings.Registry) (*cycle.Engine, error) {
	e, err := w.Engine(agent)
	if err != nil {
		return nil, err
	}
	return e, registry.Problem(agent)
}

// Engines returns the engine of every agent on this machine, and the distinct errors that leave any out.
func (w *Workspace) Engines() (engines []*cycle.Engine, broken []error) {
	registry := w.Registry()
	seen := map[string]bool{}
	for _, agent := range registry.Agents {
		e, err := w.usableEngine(agent, registry)
		switch {
		case err == nil:
			engines = append(engines, e)
		case !seen[err.Error()]:
			seen[err.Error()] = true
			broken = append(broken, err)
		}
	}
	return engines, broken
}

// bareEngine returns an engine without settings, which is enough to find an agent's files.
func (w *Workspace) bareEngine(agent settings.Agent) *cycle.Engine {
	return &cycle.Engine{Machine: w.Machine, Agent: agent}
}
