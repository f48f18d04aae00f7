package settings

import (
	"cmp"
	"path/filepath"

	"gh-monitor/cycle/disk"
)

// Agent is an agent that has been set up on this machine.
type Agent struct {
	Repository Repository `yaml:"-"`
	ID         string     `yaml:"id"`              // written for people to read; the file's name decides
	Login      string     `yaml:"login,omitempty"` // the name of its tea login
	Parent     string     `yaml:"parent,omitempty"`
	Checkouts  []string   `yaml:"checkouts,omitempty"` // the directories that init bound to it
	// Worktree is set for a derived agent, which nobody has named: it is the checkout that its id comes from.
	Worktree string `yaml:"worktree,omitempty"`
	// Enlisted is the checkout in which setup has installed the agent, if that is not among Checkouts.
	Enlisted string `yaml:"-"`
}

// Derived reports whether the agent got its id from a worktree, and not from init or --as.
func (a Agent) Derived() bool { return a.Worktree != "" }

// Checkout returns the directory in which the agent works, or none. Of several, it is the one bound last.
func (a Agent) Checkout() string {
	if len(a.Checkouts) > 0 {
		return a.Checkouts[len(a.Checkouts)-1]
	}
	return cmp.Or(a.Worktree, a.Enlisted)
}

// Scope returns the scope of the agent's settings file.
func (a Agent) Scope() Scope { return Scope{Repo: a.Repository.Dir, Agent: a.ID} }

// Dir returns the directory of the agent's state, relative to the state root.
func (a Agent) Dir() string { return filepath.Join(a.Repository.Dir, disk.Name(a.ID)) }

func (st Store) readAgent(repo Repository, id string) (Agent, error) {
	agent := Agent{Repository: repo, ID: id}
	f, err := readFile(st.Path(agent.Scope()))
	if err != nil {
		return agent, err
	}
	return decodeAgent(f, repo, id)
}

// decodeAgent reads the file's agent section. The agent has its repository and id
// even with an error.
func decodeAgent(f *file, repo Repository, id string) (Agent, error) {
	agent, err := decodeSection[Agent](f, agentKey, "id", "login", "parent", "checkouts", "worktree")
	agent.Repository = repo
	agent.ID = id
	return agent, err
}
