// Package listening finds out whether anything will deliver an agent's events: a harness's hooks, serve, or
// a loop of cycles. It describes the result for doctor, status and subscribe.
package listening

import (
	"context"
	"slices"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/setup"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

// longestPollGap is the longest time since the last cycle at which someone still counts as running cycles in
// a loop.
const longestPollGap = 15 * time.Minute

// Report describes what brings an agent its events.
type Report struct {
	// Agent is the agent that Session and the rest are about.
	Agent    *cycle.Engine
	Checkout string
	// Hooks has the harnesses whose settings have our hooks, or cannot be read.
	Hooks []setup.Installation
	// Service says why the hooks apply to Checkout, if they do.
	Service workspace.Service
	// SessionAgent is the id of the agent that a new session in Checkout would work as. It is empty
	// if the checkout has no repository or no login.
	SessionAgent string
	Session      harness.Session
	// Awaited is set while some process waits for the agent's events.
	Awaited bool
	// Wakeable is set if serve is running and has a way to wake the agent.
	Wakeable bool
	// Polling is set if a cycle has been run for the agent recently.
	Polling bool
}

// Inspect finds out what brings an agent its events in a checkout. It makes no request.
func Inspect(ctx context.Context, space *workspace.Workspace, engine *cycle.Engine, checkout string) Report {
	r := Report{
		Agent: engine, Checkout: checkout, Session: harness.SessionOf(engine), Awaited: engine.Awaited(),
		Wakeable: space.Machine.Served() && (engine.Profile.WakeCommand != "" || harness.CanWake(engine)),
	}
	if status, err := engine.Status(); err == nil && r.Session.ID == "" {
		r.Polling = isPolling(status, engine.Clock.Now())
	}

	for _, name := range harness.Names() {
		found := setup.Inspect(name, checkout)
		if found.Installed() || found.Err != nil {
			r.Hooks = append(r.Hooks, found)
		}
		if !found.Installed() || r.SessionAgent != "" || checkout == "" {
			continue
		}
		sessionAgent, service, _ := space.CheckoutAgent(ctx, checkout, name)
		if service.Reason != workspace.NotServed {
			r.Service = service
		}
		if sessionAgent != nil {
			r.SessionAgent = sessionAgent.Agent.ID
		}
	}
	return r
}

// isPolling reports whether a cycle has run for the agent recently. The read that starts a watch does not
// count.
func isPolling(status cycle.Status, now time.Time) bool {
	const firstRead = 10 * time.Second // how long the read that starts a watch may take
	for _, w := range status.Watches {
		if status.LastCycle.Sub(w.Created) < firstRead {
			return false
		}
	}
	return now.Sub(status.LastCycle) < longestPollGap
}

// InspectHere is Inspect for the working directory. If the selector names no agent, and sessions there work
// as a different agent, the report is about that one.
func InspectHere(ctx context.Context, space *workspace.Workspace, engine *cycle.Engine, sel workspace.Selector) Report {
	checkout := workspace.Checkout(sel.Dir)
	if binding, inSession := space.CallingSession(sel); inSession && binding.AgentDir == engine.Agent.Dir() {
		checkout = binding.Checkout
	} else if sel.NamesAgent() || sel.Repo != "" {
		checkout = engine.Agent.Checkout()
	} else {
		sessionAgent, _, _ := space.CheckoutAgent(ctx, checkout, "")
		if sessionAgent != nil && sessionAgent.Agent.Dir() != engine.Agent.Dir() {
			engine = sessionAgent
		}
	}
	return Inspect(ctx, space, engine, checkout)
}

// anyHooksCanRun reports whether some harness has hooks whose program exists.
func (r Report) anyHooksCanRun() bool {
	return slices.ContainsFunc(r.Hooks, canRun)
}

// canRun reports whether hooks are installed and their program exists.
func canRun(found setup.Installation) bool {
	return found.Installed() && found.Hooks[0].Runs()
}

// sessionHasHooks reports whether the harness of the agent's session has hooks whose program exists.
func (r Report) sessionHasHooks() bool {
	return slices.ContainsFunc(r.Hooks, func(found setup.Installation) bool {
		return found.Harness == r.Session.Harness && canRun(found)
	})
}

// NoDeliveryNote returns a warning for a new subscription whose events nothing will deliver, or an empty string if
// something will.
func NoDeliveryNote(ctx context.Context, space *workspace.Workspace, engine *cycle.Engine, sel workspace.Selector) string {
	checkout := engine.Agent.Checkout()
	if checkout == "" {
		checkout = workspace.Checkout(sel.Dir)
	}
	r := Inspect(ctx, space, engine, checkout)

	const instead = "run `gh monitor cycle --wait` to get them"
	switch {
	case r.Awaited, r.Wakeable, r.Polling:
		return ""
	case r.Session.Open():
		return openSessionNote(r)
	case !r.anyHooksCanRun():
		return "Nothing will deliver its events by itself: no harness has working hooks. " +
			"Run `gh monitor setup HARNESS`, or " + instead + "."
	case r.SessionAgent != engine.Agent.ID && !engine.Agent.Derived() || r.SessionAgent == "":
		return "Nothing will deliver its events by itself: no session here works as " + engine.Agent.ID + ". " +
			"`gh monitor doctor` says why; " + instead + "."
	}
	return "Nothing will deliver its events until a session starts in " + checkout + "; " + instead + " without one."
}

// openSessionNote is NoDeliveryNote for an agent that an open session works as.
func openSessionNote(r Report) string {
	s := r.Session
	if !s.HasWaiter() && !r.sessionHasHooks() {
		return "Nothing will deliver its events by itself: " + string(s.Harness) + " has no working hooks. " +
			"Run `gh monitor setup " + string(s.Harness) + "`."
	}
	if waking := checkWaking(r); waking.Fix != "" {
		return "Nothing will deliver its events until the session of " + r.Agent.Agent.ID + " gets a prompt: it has no waiter."
	}
	return ""
}
