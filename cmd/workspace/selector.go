package workspace

import (
	"cmp"
	"os"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

// Selector is what a command's flags, arguments and surroundings say about its repository and agent.
type Selector struct {
	// Repo, As and Login are the values of --repo, --as and --login.
	Repo, As, Login string
	// Dir is the working directory. Empty means that of this process.
	Dir string
	// Named is the repository of a reference that the command acts in. Fallback is
	// used only if nothing else names a repository. Either may lack its host.
	Named, Fallback forge.Repo
	// Session is the id of the calling session, for a caller that does not have it in its environment.
	Session string

	// outsideSession is set if a session that started this process must be ignored.
	outsideSession bool
	// takesItemNumber is set for a command that takes an item's number or branch. Those belong to the working
	// directory's repository.
	takesItemNumber bool
}

// agentID returns the id that --as or GH_MONITOR_AGENT gives, or "".
func (sel Selector) agentID() (string, error) {
	if text := cmp.Or(sel.As, os.Getenv("GH_MONITOR_AGENT")); text != "" {
		return agentmsg.ParseID(text)
	}
	return "", nil
}

// NamesAgent reports whether a flag or GH_MONITOR_AGENT says which agent is meant.
func (sel Selector) NamesAgent() bool {
	id, _ := sel.agentID()
	return id != ""
}

// repoText returns the repository that --repo or GH_REPO gives, or "".
func (sel Selector) repoText() string { return cmp.Or(sel.Repo, os.Getenv("GH_REPO")) }

func (sel Selector) namesRepo() bool { return sel.repoText() != "" }

// allows reports whether the selector names no agent, or that of a binding.
func (sel Selector) allows(binding harness.Binding) bool {
	id, _ := sel.agentID()
	return id == "" || id == binding.Agent
}

// forBinding returns a selector for the agent of a binding.
func (sel Selector) forBinding(binding harness.Binding) Selector {
	return Selector{Repo: binding.Repo, As: binding.Agent, Dir: sel.Dir, Session: sel.Session}
}
