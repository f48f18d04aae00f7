// Package cycle is the engine of gh-monitor. It reads a forge, records what is new as events in the agent's
// log, adds reactions and labels, and delivers the events. Commands, hooks, the MCP server and serve all call
// it. Start reading at Engine.Cycle.
//
// Every operation reads the log again, so an Engine holds no state of its own, and any number of processes
// may use one agent. The work is done by the packages under internal: store, inbox, schedule, messaging and
// watching. Packages bus and watch hold the rules.
package cycle

import (
	"context"
	"path/filepath"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/settings"
)

// Machine holds the directories and services that all agents of one user share.
type Machine struct {
	StateDir, CacheDir string
	Clock              forge.Clock
	Sync               disk.Sync
	// Client returns a client that reaches a host on behalf of an agent.
	Client func(agent settings.Agent, host string) (*forge.Client, error)
	// Engines lists every agent whose settings can be read.
	Engines func() []*Engine
	// Branch returns the branch that a checkout is on, and the owner of the repository that it is pushed to.
	// Either may be empty. If git knows only the pull request that the branch was made from, branch is that
	// pull request's ref.Ref.Head.
	Branch func(ctx context.Context, checkout string) (owner, branch string)
	// Command returns a shell command that acts as the agent from any directory.
	Command func(agent settings.Agent, args ...string) string
	// Warn is called with problems that do not make an operation fail.
	Warn func(error)
	// HeadStart is how long a delivery waits for the 👀 to be added to its messages. Zero means one second.
	HeadStart time.Duration
	// UserEntry, if not nil, is called after each transaction that leaves a new entry for Notify, if the
	// agent has a notify_command. Other locks may be held during the call, so it must not block.
	UserEntry func(*Engine)
}

// Engine runs operations for one agent.
type Engine struct {
	*Machine
	Agent   settings.Agent
	Profile settings.Profile
}

// Dir returns the directory that holds the agent's state.
func (e *Engine) Dir() string { return filepath.Join(e.StateDir, e.Agent.Dir()) }

// Repo returns the agent's repository.
func (e *Engine) Repo() forge.Repo { return e.Agent.Repository.Repo }

func (e *Engine) command(args ...string) string { return e.Command(e.Agent, args...) }

// open reads the agent's log, without locking it, to begin an operation.
func (e *Engine) open() (*agent.Agent, error) { return e.openAmong(e.Engines) }

// openAmong is like open, but finds the agent's peers in the list that everyone returns.
func (e *Engine) openAmong(everyone func() []*Engine) (*agent.Agent, error) {
	log, err := store.Open(store.Options{
		Dir:     e.Dir(),
		Sync:    e.Sync,
		Clock:   e.Clock,
		Prune:   prune,
		Warn:    e.Warn,
		Updated: e.reportUserEntries,
	})
	return &agent.Agent{
		ID:        e.Agent.ID,
		Identity:  e.Agent,
		Profile:   e.Profile,
		Log:       log,
		Clock:     e.Clock,
		StateDir:  e.StateDir,
		CacheDir:  e.CacheDir,
		Branch:    e.Branch,
		Command:   e.command,
		Warn:      e.Warn,
		NewClient: func(host string) (*forge.Client, error) { return e.Client(e.Agent, host) },
		Peers: func(keep func(settings.Agent, settings.Profile) bool) (peers []*agent.Agent) {
			for _, other := range everyone() {
				if other.Agent.Dir() == e.Agent.Dir() || !keep(other.Agent, other.Profile) {
					continue
				}
				if peer, err := other.openAmong(everyone); err == nil {
					peers = append(peers, peer)
				}
			}
			return peers
		},
	}, err
}

// prune removes finished rows. It runs after every write to the log.
func prune(tx *store.Tx) {
	inbox.Prune(tx)
	watching.Prune(tx)
}
