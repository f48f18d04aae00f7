package cycle

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// homeSource is the agent's own repository: its bus and its automatic feedback.
const homeSource = "home"

// slot is how reading one source has been going. Slots are kept in the cache,
// so that an idle cycle leaves the log alone; without one a source is due.
type slot struct {
	Last     time.Time  `json:"last"`
	Ended    time.Time  `json:"ended,omitzero"`  // of the read that began at Last
	Quiet    int        `json:"quiet,omitempty"` // reads in a row that brought nothing
	Pace     watch.Pace `json:"pace,omitempty"`
	Failures int        `json:"failures,omitempty"`
	Error    string     `json:"error,omitempty"`
	RetryAt  time.Time  `json:"retry_at,omitzero"`
}

type schedule struct {
	Slots map[string]slot `json:"slots"`
	// Branch has no pull request, and is searched for again at Search.
	Branch string    `json:"branch,omitempty"`
	Search time.Time `json:"search,omitzero"`
	// Confirmed is when the heads behind waiting notices were last looked at.
	Confirmed time.Time `json:"confirmed,omitzero"`
}

func (e *Engine) schedulePath() string {
	return filepath.Join(e.CacheDir, e.Agent.Dir(), "schedule.json")
}

func (e *Engine) loadSchedule() schedule {
	var sched schedule
	data, _ := os.ReadFile(e.schedulePath())
	if json.Unmarshal(data, &sched) != nil || sched.Slots == nil {
		return schedule{Slots: map[string]slot{}}
	}
	return sched
}

func (e *Engine) saveSchedule(sched schedule) {
	data, err := json.Marshal(sched)
	if err == nil {
		err = disk.Replace(e.schedulePath(), data, disk.FileMode, disk.Volatile)
	}
	if err != nil {
		e.Warn(err)
	}
}

// expectAnswer ends the bus's back-off.
func (s *session) expectAnswer() {
	sched := s.loadSchedule()
	if home := sched.Slots[homeSource]; home.Quiet > 0 {
		home.Quiet = 0
		sched.Slots[homeSource] = home
		s.saveSchedule(sched)
	}
}

func (m *Machine) pokes() disk.Memo { return disk.Memo(filepath.Join(m.CacheDir, ".pokes")) }

// Poke makes every source in a repository due, for all agents.
func (m *Machine) Poke(repo forge.Repo) error {
	now := m.Clock.Now()
	return forge.Revise(m.pokes(), "pokes", func(pokes *map[string]time.Time) {
		maps.DeleteFunc(*pokes, func(_ string, at time.Time) bool { return at.After(now) })
		if *pokes == nil {
			*pokes = map[string]time.Time{}
		}
		(*pokes)[repo.Key()] = now
	})
}

// source is something that is read from time to time.
type source struct {
	key     string
	kind    forge.Source
	repo    forge.Repo
	watches []watch.Watch
	slot    slot
	gap     time.Duration
	due     time.Time
	// batched is set where reading one more adds no request.
	batched bool
}

// sources lists what the agent reads, and when each is next due.
func (s *session) sources(sched schedule) []source {
	var all []source
	if !s.agent.Archived {
		all = append(all, source{key: homeSource, kind: forge.SourceBus, repo: s.Repo()})
	}
	pulls := s.pullWatches()
	for id, w := range s.watches.all() {
		if key := pullKey(w.Subject()); w.Subject().IsRun() {
			all = append(all, source{key: id, kind: forge.SourceRuns, repo: w.Repo, watches: []watch.Watch{w}})
		} else if len(pulls[key]) > 0 {
			all = append(all, source{key: key, kind: forge.SourcePulls, repo: w.Repo, watches: pulls[key]})
			delete(pulls, key)
		}
	}
	pokes := forge.Recall[map[string]time.Time](s.pokes(), "pokes")
	limits := map[[2]string]limit{}
	for i := range all {
		src := &all[i]
		key := [2]string{src.repo.Host, string(src.kind)}
		if _, ok := limits[key]; !ok {
			limits[key] = s.limit(*src)
		}
		l := limits[key]
		src.slot, src.batched = sched.Slots[src.key], !l.can.Parallel && !l.can.Metered
		src.gap = s.gap(*src, l)
		src.due = src.dueAt(s.now(), pokes[src.repo.Key()])
	}
	return all
}

func (src source) dueAt(now, poked time.Time) time.Time {
	last := src.slot.Last
	switch {
	case last.IsZero(), last.After(now): // never read, or the clock was set back
		return time.Time{}
	case poked.After(last) && !poked.After(now):
		return later(poked, src.slot.RetryAt)
	}
	if src.slot.Pace == watch.Settling {
		last = later(last, src.slot.Ended) // what must hold was seen only then
	}
	due := last.Add(src.gap)
	for _, w := range src.watches {
		due = soonest(due, w.Expires)
	}
	return later(due, src.slot.RetryAt)
}

// limit is what a forge and its quota allow.
type limit struct {
	can forge.Capabilities
	// left is the share of the quota that remains.
	left  float64
	quota forge.Quota
}

// reserve is the share of a quota that is left to the user's own work.
const reserve = 0.2

func (s *session) limit(src source) limit {
	client, err := s.client(src.repo)
	if err != nil {
		return limit{left: 1}
	}
	l := limit{can: client.Can, left: 1}
	// An idle bus costs no quota, and a message is worth what it does cost.
	if src.kind == forge.SourceBus {
		return l
	}
	if quota, ok := client.Account.Quota(src.kind); ok && quota.Limit > 0 {
		l.quota, l.left = quota, float64(quota.Remaining)/float64(quota.Limit)
	}
	return l
}

// gap is the time from one read of a source to the next.
func (s *session) gap(src source, l limit) time.Duration {
	interval, sl := s.Profile.Interval, src.slot
	gap, least := interval, l.can.PullEvery
	switch {
	case sl.Failures > 0:
		gap = forge.Backoff(sl.Failures, interval, 2*interval)
	case src.kind == forge.SourceBus:
		// Jitter keeps agents that started together from reading together.
		jitter := interval / 1000 * time.Duration(crc32.ChecksumIEEE(fmt.Append(nil, s.Agent.Dir(), sl.Last.UnixNano()))%100)
		return interval + interval*time.Duration(min(sl.Quiet, 3))*3/10 + jitter
	case sl.Pace == watch.Settling:
		gap = min(s.Profile.Settle, interval)
	case sl.Pace == watch.Busy && src.kind == forge.SourceRuns:
		gap = interval / 4
	case sl.Pace == watch.Busy:
		gap = interval / 2
	case sl.Pace == watch.Settled:
		gap = 5 * interval
	}
	if src.kind == forge.SourceRuns {
		if least = l.can.IdleRunEvery; sl.Pace == watch.Busy {
			least = l.can.RunEvery
		}
	}
	gap = max(gap, least, time.Second)
	switch {
	case l.left < 1.5*reserve:
		return 4 * gap
	case l.left < 2*reserve:
		return 2 * gap
	}
	return gap
}
