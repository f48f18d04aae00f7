package harness

import (
	"context"
	"path/filepath"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
)

// Choices is what the user has chosen with setup, beyond the checkouts in which it was run.
type Choices struct {
	// Everywhere has the harnesses whose hooks serve every checkout.
	Everywhere map[Name]bool `json:"everywhere,omitempty"`
	// Agents maps a checkout to the id of the agent that works there, where init has bound none.
	Agents map[string]string `json:"agents,omitempty"`
	// Waking has the consents for agents that init has not named. Each key is a GitDir or AllCheckouts.
	Waking map[string]consents `json:"waking,omitempty"`
}

// AllCheckouts is the scope of a consent that was given with --everywhere.
const AllCheckouts = "*"

func choicesPath(m *cycle.Machine) string { return filepath.Join(m.StateDir, ".setup.json") }

// LoadChoices reads the user's choices.
func LoadChoices(m *cycle.Machine) Choices { return disk.LoadJSON[Choices](choicesPath(m)) }

// ServesEverywhere reports whether a harness serves every checkout. An empty name asks about any harness.
func (c Choices) ServesEverywhere(name Name) bool {
	return c.Everywhere[name] || (name == "" && len(c.Everywhere) > 0)
}

// ServeEverywhere makes a harness's hooks serve every checkout, or only those that are set up.
func ServeEverywhere(ctx context.Context, m *cycle.Machine, name Name, serve bool) error {
	return editChoices(ctx, m, func(c *Choices) {
		if serve {
			c.Everywhere[name] = true
		} else {
			delete(c.Everywhere, name)
		}
	})
}

// ChooseAgent records that an agent works in a checkout.
func ChooseAgent(ctx context.Context, e *cycle.Engine, checkout string) error {
	return editChoices(ctx, e.Machine, func(c *Choices) { c.Agents[checkout] = e.Agent.ID })
}

// editChoices changes the stored choices under their lock. The maps that change is given are not nil.
func editChoices(ctx context.Context, m *cycle.Machine, change func(*Choices)) error {
	return disk.UpdateJSON(ctx, choicesPath(m), disk.Durable, func(c *Choices) error {
		if c.Everywhere == nil {
			c.Everywhere = map[Name]bool{}
		}
		if c.Agents == nil {
			c.Agents = map[string]string{}
		}
		if c.Waking == nil {
			c.Waking = map[string]consents{}
		}
		change(c)
		return nil
	})
}
