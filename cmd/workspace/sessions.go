package workspace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
	"gh-monitor/cycle"
	"gh-monitor/cycle/settings"
)

// maxSessions is how many sessions of one checkout get an agent.
const maxSessions = 32

// SessionRequest describes a session that needs its agent.
type SessionRequest struct {
	Selector Selector
	Harness  harness.Name
	ID       string
	Process  process.Process
	// Dirs are the directories that the session may belong to, best first.
	Dirs []string
	// Starting is set at the session's start, when the checkout's remotes are read again.
	Starting bool
	// MayHold reports whether the session holds, or may take, the agent that has this session record.
	MayHold func(harness.Session) bool
}

// SessionAgent returns the agent that a session works as, and the session's checkout. The engine is nil in a
// checkout that hooks do not serve, and finding that out runs no git. It makes no request and writes nothing.
func (w *Workspace) SessionAgent(ctx context.Context, req SessionRequest) (*cycle.Engine, string, error) {
	w.refreshRegistry()
	bound, _ := harness.BindingOf(w.Machine, req.ID)
	checkout, service := w.servedCheckout(req, bound)
	sel := req.Selector
	sel.Dir = checkout
	sel.outsideSession = true
	if sel.NamesAgent() || service.Reason == NotServed {
		e, err := w.namedSessionAgent(ctx, sel, service)
		return e, checkout, err
	}

	sel.Repo = cmp.Or(sel.Repo, service.Repo)
	if sel.Repo == "" && service.Reason != ByInit && bound.Checkout == checkout && !req.Starting {
		sel.Repo = bound.Repo // which saves running git
	}
	place, err := w.Place(ctx, sel)
	if errors.Is(err, ErrNoRepository) {
		return nil, checkout, nil
	}
	if err != nil {
		return nil, checkout, err
	}

	agent, err := w.availableAgent(req, place.Repository, checkout, service)
	if agent.ID == "" {
		return nil, checkout, err
	}
	e, err := w.sessionEngine(agent)
	if err == nil && service.Reason == Everywhere && !w.hasLogin(e.Agent) {
		return nil, checkout, nil
	}
	return e, checkout, err
}

// servedCheckout returns the first of a session's directories whose checkout hooks serve. A session that has
// left them all keeps the checkout of its binding.
func (w *Workspace) servedCheckout(req SessionRequest, bound harness.Binding) (string, Service) {
	dirs := req.Dirs
	if bound.Checkout != "" && !isMissing(bound.Checkout) {
		// A session stays with its checkout when it changes directory, but not when it is resumed in another.
		if req.Starting {
			dirs = append(slices.Clone(dirs), bound.Checkout)
		} else {
			dirs = append([]string{bound.Checkout}, dirs...)
		}
	}

	for _, dir := range dirs {
		checkout := Checkout(dir)
		if service := w.serviceOf(checkout, req.Harness); service.Reason != NotServed && !isMissing(checkout) {
			return checkout, service
		}
	}
	return Checkout(req.Dirs[len(req.Dirs)-1]), Service{}
}

// namedSessionAgent returns the recorded agent that a flag or a variable names for a session, if there is one.
func (w *Workspace) namedSessionAgent(ctx context.Context, sel Selector, service Service) (*cycle.Engine, error) {
	id, err := sel.agentID()
	_, exists := findAgent(w.lastRegistry().Agents, id)
	if service.Reason == NotServed && sel.Repo == "" && !exists {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	sel.Repo = cmp.Or(sel.Repo, service.Repo)
	place, err := w.Place(ctx, sel)
	switch {
	case errors.Is(err, ErrNoRepository):
		return nil, nil
	case err != nil:
		return nil, err
	case !place.Known:
		return nil, nil
	}

	sel.Repo = place.Repo.String()
	e, err := w.Select(ctx, sel, Look)
	if err != nil || !w.isRecorded(e.Agent) {
		return nil, err
	}
	return e, nil
}

// availableAgent returns the first agent that a session may hold, or the zero Agent if there is none.
//
// A session keeps a derived agent that has work, and gives up an empty one only for the checkout's own named agent.
// A new session takes over work that has no session. A session that already has an agent does not, since the
// one that left the work may be about to resume.
func (w *Workspace) availableAgent(
	req SessionRequest, repo settings.Repository, checkout string, service Service,
) (settings.Agent, error) {
	mayHold := func(agent settings.Agent) bool { return req.MayHold(harness.SessionOf(w.bareEngine(agent))) }
	held, holds := w.heldAgent(req, repo, checkout)
	if holds && mayHold(held) {
		boundHere := slices.Contains(held.Checkouts, checkout)
		if boundHere || (held.Derived() && w.hasWork(held)) {
			return held, nil
		}
	}

	own, err := w.checkoutAgent(repo, checkout, service)
	if err != nil {
		return settings.Agent{}, err
	}
	var candidates []settings.Agent
	if !own.Derived() {
		candidates = append(candidates, own)
	}
	if holds && held.Worktree == checkout && held.Repository.Dir == repo.Dir {
		candidates = append(candidates, held)
	}
	candidates = append(candidates, w.derivedWithWork(repo, checkout)...)
	candidates = append(candidates, own)
	if i := slices.IndexFunc(candidates, mayHold); i >= 0 {
		return candidates[i], nil
	}

	for nth := 2; nth <= maxSessions; nth++ {
		if agent := w.derivedAgent(repo, checkout, nth); agent.Derived() && mayHold(agent) {
			return agent, nil
		}
	}
	return settings.Agent{}, nil
}

// heldAgent returns the agent of a session's binding or, as after /clear, of its process's last
// session in the checkout.
func (w *Workspace) heldAgent(req SessionRequest, repo settings.Repository, checkout string) (settings.Agent, bool) {
	binding, ok := harness.BindingOf(w.Machine, req.ID)
	if !ok {
		binding, ok = w.previousBinding(req, checkout)
	}
	if !ok || (binding.Derived && isMissing(binding.Checkout)) {
		return settings.Agent{}, false
	}
	if agent, recorded := w.agentAt(binding.AgentDir); recorded {
		return agent, true
	}
	return w.boundAgent(binding, repo)
}

// previousBinding returns the binding of the session that a process has left for a new one. If the process
// runs several sessions in the checkout, it prefers one that is marked as vacant.
func (w *Workspace) previousBinding(req SessionRequest, checkout string) (previous harness.Binding, found bool) {
	for _, binding := range harness.Bindings(w.Machine) {
		if binding.Process != req.Process || binding.Checkout != checkout {
			continue
		}
		session := binding.Record(w.Machine)
		if !session.Open() || !req.MayHold(session) {
			continue
		}
		if !found || session.Vacant {
			previous, found = binding, true
		}
	}
	return previous, found
}

// boundAgent returns the agent of a binding, if that is one of the repository's.
func (w *Workspace) boundAgent(binding harness.Binding, repo settings.Repository) (settings.Agent, bool) {
	if filepath.Dir(binding.AgentDir) != repo.Dir {
		return settings.Agent{}, false
	}
	if agent, recorded := w.agentAt(binding.AgentDir); recorded {
		return agent, true
	}
	return settings.Agent{Repository: repo, ID: binding.Agent, Worktree: binding.Checkout}, binding.Derived
}

// derivedWithWork lists the derived agents of a checkout that have work.
func (w *Workspace) derivedWithWork(repo settings.Repository, checkout string) []settings.Agent {
	return filter(w.lastRegistry().Of(repo), func(a settings.Agent) bool {
		return a.Worktree == checkout && w.hasWork(a)
	})
}

// AgentsWithoutSession lists the derived agents of a checkout that have work, but no open session.
func (w *Workspace) AgentsWithoutSession(repo settings.Repository, checkout string) []string {
	return agentIDs(filter(w.derivedWithWork(repo, checkout), func(a settings.Agent) bool {
		return !harness.SessionOf(w.bareEngine(a)).Open()
	}))
}

func (w *Workspace) hasWork(agent settings.Agent) bool {
	e, err := w.Engine(agent)
	if err != nil {
		return false
	}
	load, _ := e.Workload() // the hook reports a log that cannot be read
	return !load.Idle() && !load.Archived
}

// sessionEngine returns the engine for a session's agent. An agent that is not recorded yet is first given
// its forge and login.
func (w *Workspace) sessionEngine(agent settings.Agent) (*cycle.Engine, error) {
	if err := w.lastRegistry().Problem(agent); err != nil {
		return nil, err
	}

	if !w.isRecorded(agent) {
		if kind, login, err := w.forgeForAgent(agent, ""); err == nil {
			agent.Repository.Forge, agent.Login = kind, login
		}
	}

	e, err := w.Engine(agent)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// AttachSession completes a session's move to an agent that it did not hold before. A derived agent is
// reactivated, and takes over the default agent's watches for its checkout. Any other agent that has no
// checkout yet is assigned this one, if setup was run there.
func (w *Workspace) AttachSession(ctx context.Context, e *cycle.Engine, checkout string) error {
	if !e.Agent.Derived() {
		hasCheckout := len(e.Agent.Checkouts) > 0 || e.Agent.Enlisted != ""
		if hasCheckout || !w.isSetUpFor(checkout, e.Agent.Repository) {
			return nil
		}
		e.Agent.Enlisted = checkout
		return harness.ChooseAgent(ctx, e, checkout)
	}

	if w.isRecorded(e.Agent) {
		reactivateErr := w.reactivate(ctx, e)
		takeOverErr := w.takeOverDefault(ctx, e)
		return errors.Join(reactivateErr, takeOverErr)
	}
	if w.defaultHasWatchesFor(ctx, e) {
		return w.Enroll(ctx, e)
	}
	return nil
}

// bindingEngine returns the agent of a binding, if its settings can be read.
func (w *Workspace) bindingEngine(ctx context.Context, binding harness.Binding) (*cycle.Engine, bool) {
	place, err := w.Place(ctx, Selector{Repo: binding.Repo, outsideSession: true})
	agent, ok := w.boundAgent(binding, place.Repository)
	if err != nil || !ok {
		return nil, false
	}
	e, err := w.sessionEngine(agent)
	return e, err == nil
}
