package harness

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
)

// consents has the harnesses in which the user has allowed an agent to be woken. Each maps to the path that
// its program had then, because a service manager gives serve a short PATH.
type consents map[Name]string

// with returns a copy of the consents in which one is given or withdrawn.
func (c consents) with(name Name, allow bool) consents {
	changed := consents{}
	maps.Copy(changed, c)
	if allow {
		changed[name], _ = exec.LookPath(string(name))
	} else {
		delete(changed, name)
	}
	return changed
}

func consentPath(e *cycle.Engine) string { return filepath.Join(e.Dir(), "wakeable.json") }

// consentsOf returns an agent's own consents and, unless init has named it, those for its checkout.
func consentsOf(e *cycle.Engine) consents {
	all := consents{}
	if checkout := e.Agent.Checkout(); checkout != "" && len(e.Agent.Checkouts) == 0 {
		waking := LoadChoices(e.Machine).Waking
		maps.Copy(all, waking[AllCheckouts])
		maps.Copy(all, waking[GitDir(checkout)])
	}
	maps.Copy(all, disk.LoadJSON[consents](consentPath(e)))
	return all
}

// CanWake reports whether setup --wake was run for the agent.
func CanWake(e *cycle.Engine) bool { return len(consentsOf(e)) > 0 }

// Allowed reports whether the agent may be woken in that harness.
func Allowed(e *cycle.Engine, name Name) bool {
	_, ok := consentsOf(e)[name]
	return ok
}

// Allow gives or withdraws the user's consent to wake the agent in a harness.
func Allow(ctx context.Context, e *cycle.Engine, name Name, allow bool) error {
	return disk.UpdateJSON(ctx, consentPath(e), disk.Durable, func(all *consents) error {
		*all = all.with(name, allow)
		return nil
	})
}

// InheritConsents gives an agent the consents that were given for the one whose place it takes.
func InheritConsents(ctx context.Context, from, to *cycle.Engine) error {
	inherited := disk.LoadJSON[consents](consentPath(from))
	if len(inherited) == 0 {
		return nil
	}
	return disk.UpdateJSON(ctx, consentPath(to), disk.Durable, func(own *consents) error {
		maps.Copy(inherited, *own)
		*own = inherited
		return nil
	})
}

// AllowIn gives or withdraws consent for the agents that sessions get automatically, now or later. scope is a
// GitDir, or AllCheckouts.
func AllowIn(ctx context.Context, m *cycle.Machine, scope string, name Name, allow bool) error {
	return editChoices(ctx, m, func(c *Choices) {
		c.Waking[scope] = c.Waking[scope].with(name, allow)
		if len(c.Waking[scope]) == 0 {
			delete(c.Waking, scope)
		}
	})
}

// AllowedIn reports whether AllowIn has given consent for a scope.
func AllowedIn(m *cycle.Machine, scope string, name Name) bool {
	_, ok := LoadChoices(m).Waking[scope][name]
	return ok
}

// programPath returns the path at which setup saw a harness's program, or its bare name if that path is gone.
func programPath(e *cycle.Engine, name Name) string {
	if path, err := exec.LookPath(consentsOf(e)[name]); err == nil {
		return path
	}
	return string(name)
}
