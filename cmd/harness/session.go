package harness

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gh-monitor/cmd/harness/process"
	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/journal"
)

// State is what the session that holds an agent is doing.
type State string

// The states.
const (
	// None means that no session was ever seen.
	None State = "none"
	// Busy means that the session is in a turn, which includes waiting for the user's permission.
	Busy State = "busy"
	// Idle means that the session is open and between turns.
	Idle State = "idle"
	// Exited means that the session has ended.
	Exited State = "exited"
)

// Session is the stored record of the session that holds an agent, or held it last.
type Session struct {
	Harness Name            `json:"harness"`
	ID      string          `json:"id"`
	Dir     string          `json:"dir"` // where the session was first seen
	Process process.Process `json:"process"`
	// Reported is the state as of the last hook, and Since is when that state began.
	Reported State     `json:"state"`
	Since    time.Time `json:"since"`
	// Service is set if the session lives in OpenCode's background service.
	Service bool `json:"service,omitempty"`
	// Vacant is set once the process has left this session for another, as after /clear.
	Vacant bool `json:"vacant,omitempty"`
	// Viewer is a process that may have the session open without having said so.
	Viewer process.Process `json:"viewer,omitzero"`

	// Greeted is set once the session has been told which agent it is.
	Greeted bool `json:"greeted,omitempty"`
	// RulesShown is set while the model's context holds the rules for triage.
	RulesShown bool `json:"told_rules,omitempty"`
	// Replay lists the ids of the open events that only an earlier session was shown.
	Replay []string `json:"replay,omitempty"`
	// Continued counts how often in a row a hook has kept the turn from ending.
	Continued int `json:"continued,omitempty"`
	// Waiter is the id of the one process that may wake the session: a hook that runs in the background, and
	// waits for events while the session is idle.
	Waiter int `json:"waiter,omitempty"`

	// Began is when the session was opened, and TurnBegan is when its latest turn began.
	Began     time.Time `json:"began,omitzero"`
	TurnBegan time.Time `json:"turn_began,omitzero"`
	// Prompts counts the prompts that the session has had.
	Prompts int `json:"prompts,omitempty"`
	// TurnFile is the harness's own file that shows the end of a turn for which no hook runs.
	TurnFile string `json:"turn_file,omitempty"`
	// HookTurns has the times at which hooks started the agent's recent turns.
	HookTurns []time.Time `json:"hook_turns,omitempty"`

	// OtherWorktree is the last worktree, besides its own checkout, in which the session has worked.
	OtherWorktree string `json:"visited,omitempty"`
	// Branches has the last search for a pull request on each branch that the session has been on, by OWNER:BRANCH.
	Branches map[string]BranchSearch `json:"branches,omitempty"`
	// Opened lists the pull requests that the session was seen to open, and Guessed those that
	// were found on its branches.
	Opened  []string `json:"opened,omitempty"`
	Guessed []string `json:"guessed,omitempty"`
	// Pending lists those of them that are not followed yet.
	Pending []PendingPull `json:"pending,omitempty"`
	// Unwatched lists the pull requests that the agent has stopped following on purpose.
	Unwatched []string `json:"unwatched,omitempty"`
	// NewestPull is the highest number of a pull request whose URL one of the session's tools has printed.
	NewestPull int `json:"newest_pull,omitempty"`
}

// BranchSearch is what a session has learnt of one branch's pull request.
type BranchSearch struct {
	// Searched is when the forge was last asked, and Commit what had been pushed by then.
	Searched time.Time `json:"searched"`
	Commit   string    `json:"commit,omitempty"`
	// Answered is set once the forge has answered.
	Answered bool `json:"answered,omitempty"`
	// Found is the number of the last pull request that was dealt with.
	Found int `json:"found,omitempty"`
	// Settled is set if the search showed that pull request, and Current if the checkout was on the branch.
	Settled bool `json:"settled,omitempty"`
	Current bool `json:"current,omitempty"`
}

// PendingPull is a pull request that a session has opened, and that its agent has yet to follow.
type PendingPull struct {
	Repo   forge.Repo `json:"repo"`
	Number int        `json:"number"`
	// Opened is when it was opened, and Tried when following it last failed.
	Opened time.Time `json:"opened"`
	Tried  time.Time `json:"tried,omitzero"`
}

// State returns the reported state, unless the session's process has died or its turn was cut short.
func (s Session) State() State {
	switch {
	case s.ID == "":
		return None
	case s.Process.Dead():
		return Exited
	case s.Reported == Busy && s.turnEnded():
		return Idle
	}
	return s.Reported
}

// Open reports whether the session is busy or idle.
func (s Session) Open() bool { return s.ID != "" && s.Reported != Exited && !s.Process.Dead() }

// HasWaiter reports whether a waiter is running for the session.
func (s Session) HasWaiter() bool {
	_, running := process.Find(s.Waiter)
	return running && s.Open()
}

// StateOf returns the state of the session that holds the agent.
func StateOf(e *cycle.Engine) State { return SessionOf(e).State() }

// SessionOf returns the record of the session that holds the agent, or the zero Session.
func SessionOf(e *cycle.Engine) Session { return disk.LoadJSON[Session](sessionPath(e)) }

// Update changes the record of the session under its lock.
func Update(ctx context.Context, e *cycle.Engine, change func(*Session) error) error {
	return updateIn(ctx, e.Dir(), change)
}

func updateIn(ctx context.Context, agentDir string, change func(*Session) error) error {
	// The next hook writes it anew, so a hook need not wait for the disk.
	return disk.UpdateJSON(ctx, sessionPathIn(agentDir), disk.Volatile, change)
}

// EndWaiter tells the waiter of an agent's session to exit, if there is one and affected returns true for the
// session. agentDir is relative to the state root.
func EndWaiter(
	ctx context.Context, m *cycle.Machine, agentDir string, affected func(Session) bool,
) (ended bool, err error) {
	dir := filepath.Join(m.StateDir, agentDir)
	if s := disk.LoadJSON[Session](sessionPathIn(dir)); !s.HasWaiter() || !affected(s) {
		return false, nil
	}
	err = updateIn(ctx, dir, func(s *Session) error {
		s.Waiter = 0
		return nil
	})
	return err == nil, err
}

// RemoveUnused deletes the directory of an agent that has had sessions, but never a log.
func RemoveUnused(agentDir string) error {
	if _, err := os.Stat(journal.Path(agentDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(agentDir)
}

func sessionPath(e *cycle.Engine) string { return sessionPathIn(e.Dir()) }

func sessionPathIn(agentDir string) string { return filepath.Join(agentDir, "session.json") }
