package schedule

import (
	"fmt"
	"maps"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// degradedAfter is how many reads of a source must fail in a row to be worth an event.
const degradedAfter = 3

// Worst returns the status of the source that has failed most often in a row.
func (s *Schedule) Worst() (worst Status) {
	for _, key := range slices.Sorted(maps.Keys(s.Statuses)) {
		if status := s.Statuses[key]; status.Failures > worst.Failures {
			worst = status
		}
	}
	return worst
}

// ReportHealth forgets the sources that the agent no longer has. It then adds
// one event when reading has begun to fail, and one when it works again.
func (s *Schedule) ReportHealth(tx *store.Tx) {
	live := map[string]bool{}
	for _, src := range listSources(s.agent) {
		live[src.Key] = true
	}
	maps.DeleteFunc(s.Statuses, func(key string, _ Status) bool { return !live[key] })

	worst, reported := s.Worst(), tx.Agent.Degraded
	e := event.Event{Time: tx.Now, Repo: s.agent.Repo().String(), Audience: event.Agent}
	switch {
	case tx.Agent.Archived:
	case reported == "" && worst.Failures >= degradedAfter:
		e.ID = forge.Digest("degraded", s.agent.Identity.Dir(), e.Time.String())
		e.Type, e.Reason = event.Degraded, worst.Error
		e.Summary = fmt.Sprintf("the last %d reads failed, so events may come late; none is lost", worst.Failures)
		inbox.Add(tx, e, inbox.Routing{ToAgent: true, ToUser: true})
		tx.Agent.Degraded = e.ID
	case reported != "" && worst.Failures == 0:
		e.ID, e.Type, e.Summary = forge.Digest("recovered", reported), event.Recovered, "the forge can be read again"
		inbox.Add(tx, e, inbox.ToAgent)
		inbox.Overtake(tx, reported)
		inbox.Dismiss(tx, reported)
		tx.Agent.Degraded = ""
	}
}
