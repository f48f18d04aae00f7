package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
)

// Over its life a checkout can have three agents in turn: the default agent, a derived one, and one that init
// names. At each change its watches and its session move to the new agent, or they would fall silent.

// namedOrigin is the origin of a watch that was made with --as, which stays with that agent.
const namedOrigin = "--as"

// origin returns the value for a watch's Origin.
func (sel Selector) origin() string {
	if sel.NamesAgent() {
		return namedOrigin
	}
	return Checkout(sel.Dir)
}

// replacedDefault returns the default agent that a derived agent replaces, or nil. belongs reports, from a
// watch's origin, whether that watch should move to the derived agent.
func (w *Workspace) replacedDefault(e *cycle.Engine) (old *cycle.Engine, belongs func(origin string) bool) {
	checkout := e.Agent.Worktree
	agent, ok := findAgent(w.lastRegistry().Of(e.Agent.Repository), DefaultAgent)
	if !ok || checkout == "" || sessionSuffix.MatchString(e.Agent.ID) {
		return nil, nil
	}
	old, err := w.Engine(agent)
	if err != nil {
		return nil, nil
	}

	// An older release did not record where a watch was made. A session in a linked worktree is
	// probably newer than such a watch, and leaves it.
	gitDir := harness.GitDir(checkout)
	linked := gitDir != "" && filepath.Dir(gitDir) != checkout
	newerThanWatch := linked && harness.SessionOf(e).Open()
	takesUnknown := !newerThanWatch && !w.claimedElsewhere(agent, checkout)
	return old, func(origin string) bool { return origin == checkout || (origin == "" && takesUnknown) }
}

// defaultHasWatchesFor reports whether the default agent has a watch that belongs to a derived agent's checkout.
func (w *Workspace) defaultHasWatchesFor(ctx context.Context, e *cycle.Engine) (found bool) {
	old, belongs := w.replacedDefault(e)
	if old == nil {
		return false
	}
	if load, _ := old.Workload(); load.Idle() {
		return false
	}

	// Adopt is used only to list the origins. It is allowed to take nothing, so a failure changes nothing.
	_ = e.Adopt(ctx, old, func(origin string) bool {
		found = found || belongs(origin)
		return false
	})
	return found
}

// takeOverDefault gives a derived agent the watches, consents and session that the default
// agent had in its checkout.
func (w *Workspace) takeOverDefault(ctx context.Context, e *cycle.Engine) error {
	old, belongs := w.replacedDefault(e)
	if old == nil {
		return nil
	}

	if err := e.Adopt(ctx, old, belongs); err != nil {
		return err
	}
	// The consent to wake it was for this checkout's sessions.
	if w.holdsSessionIn(old, e.Agent.Worktree) {
		if err := harness.InheritConsents(ctx, old, e); err != nil {
			return err
		}
	}
	return w.moveSession(ctx, old, e, e.Agent.Worktree)
}

// moveSession passes an agent's session on to its successor, if that session is in the checkout.
func (w *Workspace) moveSession(ctx context.Context, old, successor *cycle.Engine, checkout string) error {
	if !w.holdsSessionIn(old, checkout) {
		return nil
	}
	return harness.Move(ctx, old, successor, checkout)
}

// holdsSessionIn reports whether an agent's session, open or not, belongs to a checkout.
func (w *Workspace) holdsSessionIn(e *cycle.Engine, checkout string) bool {
	return slices.ContainsFunc(harness.Bindings(w.Machine), func(b harness.Binding) bool {
		return b.AgentDir == e.Agent.Dir() && b.Checkout == checkout
	})
}

// takeOverDefaultSession gives the agent that init has bound to a checkout the default agent's session there.
// The watches that were made there go with it, since nobody would hear of them otherwise.
func (w *Workspace) takeOverDefaultSession(ctx context.Context, e *cycle.Engine, checkout string) error {
	agent, ok := findAgent(w.lastRegistry().Of(e.Agent.Repository), DefaultAgent)
	if !ok || e.Agent.ID == DefaultAgent || !w.holdsSessionIn(w.bareEngine(agent), checkout) {
		return nil
	}
	old, err := w.Engine(agent)
	if err != nil {
		return err
	}

	madeHere := func(origin string) bool { return origin == checkout || origin == "" }
	if err := e.Adopt(ctx, old, madeHere); err != nil {
		return err
	}
	return harness.Move(ctx, old, e, checkout)
}

// TakeOverCheckout gives the agent that init has bound to a checkout the watches and the
// session of the checkout's derived agent. A derived agent with open requests keeps them, since
// its answers come to its own id.
func (w *Workspace) TakeOverCheckout(ctx context.Context, e *cycle.Engine, checkout string) error {
	w.refreshRegistry()
	if err := w.takeOverDefaultSession(ctx, e, checkout); err != nil {
		return err
	}

	old, err := w.Engine(w.derivedAgent(e.Agent.Repository, checkout, 1))
	if err != nil || !old.Agent.Derived() {
		return err
	}
	load, err := old.Workload()
	if err != nil {
		return err
	}
	if load.Owed+load.Awaited > 0 {
		w.note(fmt.Sprintf("%s, which worked here before, has open requests and keeps its watches; see `%s`.",
			old.Agent.ID, old.Command(old.Agent, "status")))
		return nil
	}

	if w.isRecorded(old.Agent) && !load.Archived {
		if err := e.Adopt(ctx, old, func(string) bool { return true }); err != nil {
			return err
		}
		if err := old.Retire(ctx, e.Agent.ID+" has taken its place"); err != nil {
			return err
		}
	}
	return w.moveSession(ctx, old, e, checkout)
}
