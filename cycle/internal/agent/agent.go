// Package agent holds what the engine's packages need to work for one agent: its settings, its open log, its
// forge clients and its poll lock.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/settings"
)

// MaxNote bounds a note on an event or a timer, in characters.
const MaxNote = 2000

// Agent is one agent for the length of one operation. It is not safe for concurrent use.
type Agent struct {
	ID       string
	Identity settings.Agent
	Profile  settings.Profile
	Log      *store.Log

	Clock forge.Clock
	// StateDir and CacheDir are the machine's, which all its agents share.
	StateDir, CacheDir string
	// NewClient returns a new client that reaches a host as this agent.
	NewClient func(host string) (*forge.Client, error)
	// Peers opens the machine's other agents that keep accepts, if their log can be read.
	Peers func(keep func(settings.Agent, settings.Profile) bool) []*Agent
	// Branch returns the branch that a checkout is on, and the owner of the repository that it is pushed to.
	Branch func(ctx context.Context, checkout string) (owner, branch string)
	// Command returns a shell command that acts as this agent.
	Command func(args ...string) string
	// Warn is called with problems that do not make the operation fail.
	Warn func(error)

	clients map[string]*forge.Client
}

// Repo returns the agent's own repository.
func (a *Agent) Repo() forge.Repo { return a.Identity.Repository.Repo }

// CurrentName returns the current name of the agent's repository, given any name that it has had. It returns
// any other repository with its canonical host.
func (a *Agent) CurrentName(repo forge.Repo) forge.Repo {
	return a.Identity.Repository.CurrentName(repo)
}

// View returns the agent's tables as this operation last saw them.
func (a *Agent) View() *store.View { return a.Log.View() }

// Now returns the local time in UTC.
func (a *Agent) Now() time.Time { return a.Clock.Now().UTC() }

// Client returns the client for a host, the same one each time. It reaches the
// agent's repository by its id, in case another has taken its name.
func (a *Agent) Client(host string) (*forge.Client, error) {
	if client, ok := a.clients[host]; ok {
		return client, nil
	}

	client, err := a.NewClient(host)
	if err != nil {
		return nil, err
	}

	repoID := cmp.Or(a.Identity.Repository.ID, a.View().Agent.RepoID)
	if pinner, ok := client.Account.(forge.RepoPinner); ok && host == a.Repo().Host && repoID != "" {
		pinner.PinRepo(a.Repo(), repoID)
	}

	if a.clients == nil {
		a.clients = map[string]*forge.Client{}
	}

	a.clients[host] = client
	return client, nil
}

// LockPolling takes the lock that keeps two polls or posts of one agent from racing, and then refreshes the
// view. The lock is held across requests, so an operation that needs no forge must not take it.
func (a *Agent) LockPolling(ctx context.Context) (unlock func(), err error) {
	unlock, err = disk.Lock(ctx, filepath.Join(a.Log.Dir, "poll.lock"))
	if err != nil {
		return nil, err
	}
	if err := a.Log.Refresh(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// CheckActive returns an error if the agent is archived, and so takes no new work.
func (a *Agent) CheckActive(v *store.View) error {
	if v.Agent.Archived {
		return fmt.Errorf("%s is archived; bring it back with `%s`", a.ID, a.Command("init"))
	}
	return nil
}

// EndReason returns why the agent has nothing more to wait for, or "" if it is still active.
func (a *Agent) EndReason() string {
	if err := a.CheckActive(a.View()); err != nil {
		return err.Error()
	}
	if met := a.View().Agent.Stopped; met != "" && met == a.Profile.Until {
		return fmt.Sprintf("the stop condition %s is met; `%s` starts again", met, a.Command("init"))
	}
	return ""
}

// RandomKey returns that many random lower-case letters and digits.
func RandomKey(length int) string { return strings.ToLower(rand.Text()[:length]) }
