package workspace

import (
	"testing"
	"time"

	"gh-monitor/cmd/harness"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestWhenABranchIsSearched(t *testing.T) {
	type search = harness.BranchSearch
	type timing = searchTiming
	pushed := sessionBranch{pushed: "c1", current: true}
	unpushed, left := sessionBranch{current: true}, sessionBranch{pushed: "c1"}
	justNow := noon.Add(-time.Second)
	empty := search{Searched: justNow, Commit: "c1"}
	closed := search{Searched: justNow, Commit: "c1", Found: 7}
	wasCurrent := search{Searched: justNow, Commit: "c1", Current: true}
	settled := search{Searched: noon.Add(-time.Hour), Commit: "c1", Found: 7, Settled: true}

	for title, c := range map[string]struct {
		timing timing
		branch sessionBranch
		last   search
		want   bool
	}{
		"never before":                  {timing{}, unpushed, search{}, true},
		"just done":                     {timing{}, pushed, empty, false},
		"the clock was set back":        {timing{}, pushed, search{Searched: noon.Add(time.Hour), Commit: "c1"}, true},
		"after a push":                  {timing{}, sessionBranch{pushed: "c2", current: true}, settled, true},
		"after a webhook":               {timing{lastWebhook: noon}, pushed, empty, true},
		"it has its pull request":       {timing{occasion: AtTurnEnd, lastWebhook: noon}, pushed, settled, false},
		"its pull request is gone":      {timing{occasion: AtTurnEnd}, pushed, closed, true},
		"a printed URL":                 {timing{occasion: AfterPullURL}, pushed, settled, true},
		"a greeting":                    {timing{occasion: ForGreeting}, pushed, settled, true},
		"a greeting, for another":       {timing{occasion: ForGreeting}, left, empty, false},
		"a turn's end":                  {timing{occasion: AtTurnEnd}, pushed, empty, true},
		"the first, with none pushed":   {timing{occasion: AtTurnEnd, firstTurn: true}, unpushed, search{Searched: justNow}, true},
		"a later one, with none pushed": {timing{occasion: AtTurnEnd}, unpushed, search{Searched: justNow}, false},
		"just left":                     {timing{occasion: AtTurnEnd}, left, wasCurrent, true},
		"left earlier":                  {timing{occasion: AtTurnEnd}, left, empty, false},
	} {
		c.timing.now, c.timing.lastActive, c.timing.interval = noon, noon, time.Minute
		equal(t, title, c.timing.due(c.branch, c.last), c.want)
	}
}

func TestAnIdleSessionSearchesLessAndLess(t *testing.T) {
	for title, c := range map[string]struct {
		branch       sessionBranch
		inHour, aDay int
	}{
		"a pushed branch":    {sessionBranch{pushed: "c1", current: true}, 10, 102},
		"an unpushed branch": {sessionBranch{current: true}, 4, 28},
	} {
		last := harness.BranchSearch{Searched: noon, Commit: c.branch.pushed, Current: true}
		var inHour, aDay int
		for idle := upkeepInterval; idle <= 24*time.Hour; idle += upkeepInterval {
			timing := searchTiming{now: noon.Add(idle), lastActive: noon, interval: time.Minute}
			if !timing.due(c.branch, last) {
				continue
			}
			last.Searched = timing.now
			aDay++
			if idle <= time.Hour {
				inHour++
			}
		}
		equal(t, title+": requests in the first hour", inHour, c.inHour)
		equal(t, title+": requests in the first day", aDay, c.aDay)
	}
}

func TestWhenFollowingIsTriedAgain(t *testing.T) {
	for title, c := range map[string]struct {
		triedAfter, since time.Duration
		occasion          Occasion
		want              bool
	}{
		"at once":                    {time.Second, time.Second, AfterPullURL, false},
		"at the turn's end":          {time.Second, time.Second, AtTurnEnd, true},
		"after the interval":         {time.Second, time.Minute, WhileIdle, true},
		"an old one at a turn's end": {time.Hour, time.Minute, AtTurnEnd, false},
		"after half its age":         {time.Hour, 30 * time.Minute, WhileIdle, true},
	} {
		pending := harness.PendingPull{Opened: noon, Tried: noon.Add(c.triedAfter)}
		equal(t, title, attemptDue(pending, c.occasion, pending.Tried.Add(c.since), time.Minute), c.want)
	}
}
