package harness

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"gh-monitor/cmd/harness/process"
	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
)

// Binding records which agent a session works as. An agent has at most one binding: that of the session that
// holds it, or held it last.
type Binding struct {
	Session  string          `json:"session"`
	Process  process.Process `json:"process"`
	Checkout string          `json:"checkout"`

	Repo  string `json:"repo"`
	Agent string `json:"agent"`
	// AgentDir is where the agent's state is, under the state root.
	AgentDir string `json:"agent_dir"`
	// Derived is set if the agent has its id from Checkout. Such an agent may have no settings file yet.
	Derived bool `json:"derived,omitempty"`
}

func bindingsPath(m *cycle.Machine) string { return filepath.Join(m.StateDir, ".sessions.json") }

// Bindings lists the machine's bindings.
func Bindings(m *cycle.Machine) []Binding { return disk.LoadJSON[[]Binding](bindingsPath(m)) }

// BindingOf returns a session's binding, if it has one.
func BindingOf(m *cycle.Machine, session string) (Binding, bool) {
	for _, binding := range Bindings(m) {
		if binding.Session == session {
			return binding, true
		}
	}
	return Binding{}, false
}

// Record returns the record of the session that holds the binding's agent.
func (b Binding) Record(m *cycle.Machine) Session {
	return disk.LoadJSON[Session](sessionPathIn(filepath.Join(m.StateDir, b.AgentDir)))
}

// Bind records that a session works as an agent. An agent that it held before becomes
// free, and forgets the session, so that serve does not resume one that is open.
func Bind(ctx context.Context, e *cycle.Engine, s Session, checkout string) error {
	binding := Binding{
		Session:  s.ID,
		Process:  s.Process,
		Checkout: cmp.Or(e.Agent.Worktree, checkout),
		Repo:     e.Repo().String(),
		Agent:    e.Agent.ID,
		AgentDir: e.Agent.Dir(),
		Derived:  e.Agent.Derived(),
	}
	before := Bindings(e.Machine)
	if slices.Contains(before, binding) {
		return nil
	}

	for _, old := range before {
		if old.Session != s.ID || old.AgentDir == binding.AgentDir {
			continue
		}
		if err := old.clearSession(ctx, e.Machine); err != nil {
			return err
		}
	}

	return disk.UpdateJSON(ctx, bindingsPath(e.Machine), disk.Volatile, func(all *[]Binding) error {
		*all = slices.DeleteFunc(*all, func(old Binding) bool {
			return old.Session == s.ID || old.AgentDir == binding.AgentDir
		})
		*all = append(*all, binding)
		return nil
	})
}

// clearSession erases the session from the record of the binding's agent, so that the next session starts afresh.
func (b Binding) clearSession(ctx context.Context, m *cycle.Machine) error {
	return updateIn(ctx, filepath.Join(m.StateDir, b.AgentDir), func(held *Session) error {
		if held.ID == b.Session {
			*held = Session{}
		}
		return nil
	})
}

// Unbind forgets a binding, and frees its agent.
func Unbind(ctx context.Context, m *cycle.Machine, binding Binding) error {
	if err := binding.clearSession(ctx, m); err != nil {
		return err
	}
	return disk.UpdateJSON(ctx, bindingsPath(m), disk.Volatile, func(all *[]Binding) error {
		*all = slices.DeleteFunc(*all, func(other Binding) bool { return other == binding })
		return nil
	})
}

// Move passes the session that holds one agent on to another agent, unless an open session holds that one.
// The session's waiter follows it, and the session is greeted again with its next prompt.
func Move(ctx context.Context, from, to *cycle.Engine, checkout string) error {
	moving := SessionOf(from)
	if moving.ID == "" {
		return nil
	}
	moving.Greeted = false

	var moved bool
	err := Update(ctx, to, func(held *Session) error {
		moved = !held.Open()
		if moved {
			*held = moving
		}
		return nil
	})
	if err != nil || !moved {
		return err
	}
	return Bind(ctx, to, moving, checkout)
}
