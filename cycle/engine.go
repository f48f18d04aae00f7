// Package cycle owns the engine: it reads a forge, lets the pure packages
// decide, commits the result to the agent's log, carries out effects and
// delivers events. Commands, hooks, the MCP server and serve all call it.
//
// Every operation replays the log under the agent's lock, so an Engine holds no
// state of its own and any number of processes may use one agent.
package cycle

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/settings"
)

// Machine is what the agents of one user share.
type Machine struct {
	StateDir, CacheDir string
	Clock              forge.Clock
	Sync               disk.Sync
	// Client reaches a host on behalf of an agent.
	Client func(agent settings.Agent, host string) (*forge.Client, error)
	// Engines lists every agent whose settings can be read.
	Engines func() []*Engine
	// Branch names the branch that a checkout is on and the owner of the
	// repository it is pushed to. Either may be empty.
	Branch func(ctx context.Context, checkout string) (owner, branch string)
	// Command writes a shell command that acts as the agent from any directory.
	Command func(agent settings.Agent, args ...string) string
	// Warn is told of trouble that does not make an operation fail.
	Warn func(error)
}

// Engine acts for one agent.
type Engine struct {
	*Machine
	Agent   settings.Agent
	Profile settings.Profile
}

// Dir is where the agent's state is.
func (e *Engine) Dir() string { return filepath.Join(e.StateDir, e.Agent.Dir()) }

// Repo is the agent's repository.
func (e *Engine) Repo() forge.Repo { return e.Agent.Repository.Repo }

func (e *Engine) client(repo forge.Repo) (*forge.Client, error) { return e.Client(e.Agent, repo.Host) }

func (e *Engine) command(args ...string) string { return e.Command(e.Agent, args...) }

// peers lists the other agents on this machine.
func (e *Engine) peers() []*Engine {
	var others []*Engine
	for _, other := range e.Engines() {
		if other.Agent.Dir() != e.Agent.Dir() {
			others = append(others, other)
		}
	}
	return others
}

// readLag is how long a write may stay invisible.
func (e *Engine) readLag(client *forge.Client) time.Duration {
	if e.Profile.ClaimWait >= 0 {
		return e.Profile.ClaimWait
	}
	return client.Can.ReadLag
}

// session is one operation on the replayed log.
type session struct {
	*Engine
	*state
	log   *journal.Journal
	wrote bool
	// broken is the failed write after which memory and disk no longer agree.
	broken error

	// Set by connect.
	forge *forge.Client
	self  bus.Self

	// outage is set when the bus could not be read in this session.
	outage bool

	// What this session has read, so that one operation reads nothing twice.
	fetched map[int]forge.Item
	threads map[int][]forge.Comment
}

func (e *Engine) newSession() *session {
	return &session{Engine: e, state: newState(), fetched: map[int]forge.Item{}, threads: map[int][]forge.Comment{}}
}

// view replays the log for reading only.
func (e *Engine) view() (s *session, err error) {
	s = e.newSession()
	s.log, err = journal.Read(e.Dir(), s.apply)
	return s, err
}

// update runs work under the lock. What work changed is committed even if it
// fails, since a failure may be partial.
func (e *Engine) update(ctx context.Context, work func(*session) error) (err error) {
	s := e.newSession()
	if s.log, err = journal.Open(ctx, e.Dir(), e.Sync, s.apply); err != nil {
		return err
	}
	defer s.log.Close()
	err = work(s)
	if failed := s.commit(); failed != nil {
		return failed
	}
	if s.wrote {
		if untidy := s.tidy(); untidy != nil {
			e.Warn(untidy)
		}
	}
	return err
}

// commit makes every change so far durable, in one write.
func (s *session) commit() error {
	if s.broken != nil {
		return s.broken
	}
	record, err := s.record(s.now(), false)
	if err == nil && record != nil {
		err = s.log.Append(record)
		s.wrote = true
	}
	s.broken = err
	return err
}

func (s *session) now() time.Time { return s.Clock.Now().UTC() }

// connect readies the session to work on the agent's own repository.
func (s *session) connect(ctx context.Context) error {
	if s.forge != nil {
		return nil
	}
	client, err := s.client(s.Repo())
	if err != nil {
		return err
	}
	login, err := client.Account.Login(ctx)
	if err != nil {
		return err
	}
	if s.agent.RepoID == "" {
		s.agent.RepoID = s.Agent.Repository.ID
	}
	if s.agent.RepoID == "" {
		info, err := client.Account.Resolve(ctx, s.Repo())
		if err != nil {
			return err
		}
		s.agent.RepoID = info.ID
	}
	s.forge, s.self = client, s.identity()
	s.self.Login = login
	return nil
}

// identity is enough to name events, and needs no forge.
func (s *session) identity() bus.Self {
	return bus.Self{ID: s.Agent.ID, Roster: s.Profile.Roster, Repo: s.Repo(), RepoID: s.agent.RepoID}
}

// connectBus is connect for an operation that needs messages.
func (s *session) connectBus(ctx context.Context) error {
	if client, err := s.client(s.Repo()); err == nil && client.Bus == nil {
		return fmt.Errorf("agents cannot message each other on %s: %s; use a repository on another forge for messages", s.Repo().Host, client.Can.NoBus)
	}
	return s.connect(ctx)
}

// active refuses new work for an archived agent.
func (s *session) active() error {
	if s.agent.Archived {
		return fmt.Errorf("%s is archived; bring it back with `%s`", s.Agent.ID, s.command("init"))
	}
	return nil
}
