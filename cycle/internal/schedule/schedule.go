// Package schedule owns when each of an agent's sources is due, and its health.
// A source is something that is read from time to time: the agent's own
// repository, a watched pull request, or a watched run.
//
// The schedule is kept in the cache, so that an idle cycle leaves the log alone.
// Without it every source is due. Only the holder of the agent's poll lock saves it.
package schedule

import (
	"maps"
	"path/filepath"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// Home is the key of the agent's own repository: its messages and its automatic feedback.
const Home = "home"

// KeyOf returns the key of the source that a watch needs. The watches on one
// pull request share theirs.
func KeyOf(w watch.Watch) string {
	if w.Number > 0 {
		return store.SubjectKey(w.Subject())
	}
	return w.ID
}

// Status is how reading one source has been going.
type Status struct {
	// Last is when its last read began, and Ended when that ended.
	Last  time.Time `json:"last"`
	Ended time.Time `json:"ended,omitzero"`
	// UpToDate is when the last read began that left nothing to catch up on.
	UpToDate time.Time `json:"up_to_date,omitzero"`
	// CatchingUp keeps it due: its last read made progress and did not finish.
	CatchingUp bool `json:"catching_up,omitempty"`
	// Recheck asks for a pull request's comments in its next read.
	Recheck bool `json:"recheck,omitempty"`
	// IdlePolls counts the reads in a row that brought nothing.
	IdlePolls int        `json:"quiet,omitempty"`
	Pace      watch.Pace `json:"pace,omitempty"`
	Failures  int        `json:"failures,omitempty"`
	Error     string     `json:"error,omitempty"`
	RetryAt   time.Time  `json:"retry_at,omitzero"`
}

// Schedule is the status of all of an agent's sources.
type Schedule struct {
	Statuses map[string]Status `json:"slots"`
	// BranchWithoutPull was found to have no pull request, and is looked at again at NextSearch.
	BranchWithoutPull string    `json:"branch,omitempty"`
	NextSearch        time.Time `json:"search,omitzero"`
	// HeadsConfirmed is when the heads behind waiting notices were last read.
	HeadsConfirmed time.Time `json:"confirmed,omitzero"`
	// ClockOffset is how far the forge's clock was ahead of this machine's at the last read.
	ClockOffset time.Duration `json:"clock_offset,omitempty"`

	// Served selects the sources and times that apply to serve.
	Served bool `json:"-"`
	agent  *agent.Agent
}

func path(a *agent.Agent) string { return filepath.Join(a.CacheDir, a.Identity.Dir(), "schedule.json") }

// Load reads an agent's schedule.
func Load(a *agent.Agent) *Schedule {
	s := disk.LoadJSON[Schedule](path(a))
	if s.Statuses == nil {
		s.Statuses = map[string]Status{}
	}
	s.agent = a
	return &s
}

// Save writes the schedule. A failure only makes sources due sooner, so it is a warning.
func (s *Schedule) Save() {
	if err := disk.SaveJSON(path(s.agent), s, disk.Volatile); err != nil {
		s.agent.Warn(err)
	}
}

// Edit changes the status of a source.
func (s *Schedule) Edit(key string, change func(*Status)) {
	status := s.Statuses[key]
	change(&status)
	s.Statuses[key] = status
}

// Behind reports whether the agent may have a long backlog of comments to read.
func (s *Schedule) Behind() bool {
	if !s.agent.ReadsMessages() {
		return false
	}
	home := s.Statuses[Home]
	return home.CatchingUp || s.agent.Now().Sub(home.UpToDate) > time.Hour
}

// Latest returns the status of the agent's own repository or, if it does not read that, of the source read last.
func (s *Schedule) Latest() Status {
	latest, readsHome := s.Statuses[Home]
	for _, status := range s.Statuses {
		if !readsHome && status.Last.After(latest.Last) {
			latest = status
		}
	}
	return latest
}

// ExpectAnswer ends the back-off of an idle repository, because the agent has just posted.
func ExpectAnswer(a *agent.Agent) {
	if s := Load(a); s.Statuses[Home].IdlePolls > 0 {
		s.Edit(Home, func(status *Status) { status.IdlePolls = 0 })
		s.Save()
	}
}

// WaiterLock is the path of the lock that a process holds while it waits for an agent's events.
func WaiterLock(agentDir string) string { return filepath.Join(agentDir, "waiter.lock") }

const invalidationsKey = "pokes"

func invalidationMemo(cacheDir string) disk.Memo { return disk.Memo(filepath.Join(cacheDir, ".pokes")) }

// Invalidations returns when each repository was last invalidated, by forge.Repo.Key.
func Invalidations(cacheDir string) map[string]time.Time {
	return forge.LoadMemo[map[string]time.Time](invalidationMemo(cacheDir), invalidationsKey)
}

// Invalidate makes every source in a repository due, for all agents.
func Invalidate(cacheDir string, repo forge.Repo, now time.Time) error {
	return forge.UpdateMemo(invalidationMemo(cacheDir), invalidationsKey, func(all *map[string]time.Time) {
		if *all == nil {
			*all = map[string]time.Time{}
		}
		maps.DeleteFunc(*all, func(_ string, at time.Time) bool { return at.After(now) })
		(*all)[repo.Key()] = now
	})
}
