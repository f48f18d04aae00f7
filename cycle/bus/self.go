package bus

import "gh-monitor/cycle/forge"

// Self is the agent for whom messages are screened and routed, with what it trusts.
type Self struct {
	ID     string
	Login  string
	Roster Roster
	People People
	Repo   forge.Repo
	RepoID string
	// Peers holds the ids of other agents that people can name, beyond those of the roster and the thread.
	Peers []string
	// Answered holds the keys of other agents' questions to people that only look open:
	// the user has answered with a note, or the answer has been deleted.
	Answered []string
}

// EventID returns the event id for a fact about the agent's repository. The id is the same
// on every machine, and after the repository is renamed.
func (s Self) EventID(fact ...string) string {
	return forge.Digest(append([]string{s.Repo.Host, s.RepoID}, fact...)...)
}

// MessageID returns the id of the event that a comment becomes when it is delivered.
func (s Self) MessageID(key string) string { return s.EventID("message", key) }
