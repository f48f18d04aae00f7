package cycle

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

const (
	// freshEnough is how old a read may be for a notice about a head to go out on it.
	freshEnough = 10 * time.Second
	// withheld is the triage of a failure that the agent never had the chance to fix.
	withheld = "stale"
)

// perishable reports whether an event waits to tell something about a head that may move.
func perishable(en entry) bool {
	t := en.Event.Type
	return en.Mark.Due && en.Event.Number > 0 && (strings.HasPrefix(string(t), "pr.ci.") || t == event.Ready) && !slices.Contains(en.Mark.Flags, event.FlagStale)
}

// flagStale marks the waiting notices about other commits than head.
func (s *session) flagStale(key, head string) {
	for _, en := range s.entries(func(en entry) bool {
		return perishable(en) && eventPullKey(en.Event) == key && en.Event.SHA != head
	}) {
		s.marks.edit(en.Event.ID, func(m *mark) { m.flag(event.FlagStale, true) })
		s.triage(en.Event, withheld, "")
	}
}

// unconfirmedHeads has, for each pull request, the last perishable notice that
// this poll is about to deliver.
func (p *poll) unconfirmedHeads() map[string]event.Event {
	last := map[string]event.Event{}
	for _, en := range p.entries(func(en entry) bool { return p.delivering && perishable(en) }) {
		last[eventPullKey(en.Event)] = en.Event
	}
	return last
}

func (p *poll) outdated(read time.Time) bool {
	return p.reach == All || p.now().Sub(read) > freshEnough
}

// confirmHeads looks at the heads behind notices whose watch has ended. A
// notice goes out as it is if that fails.
func (p *poll) confirmHeads(ctx context.Context) {
	heads, watched := p.unconfirmedHeads(), p.pullWatches()
	queries := map[string][]forge.PullQuery{}
	for _, key := range slices.Sorted(maps.Keys(heads)) {
		e, t := heads[key], p.trackers.at(key)
		repo, err := ref.ParseRepo(e.Repo)
		src := source{kind: forge.SourcePulls, repo: repo}
		if err == nil && len(watched[key]) == 0 && p.outdated(later(e.Time, p.sched.Confirmed)) && p.affordsEarly(src) && p.checkReserve(src) == nil {
			queries[repo.Host] = append(queries[repo.Host], forge.PullQuery{Repo: repo, Number: e.Number, ID: t.ID, Stamp: t.Stamp})
		}
	}
	for _, batch := range queries {
		client, err := p.client(batch[0].Repo)
		if err != nil {
			continue
		}
		for i, result := range client.Pulls.Snapshots(ctx, batch) {
			if result.Err == nil {
				p.flagStale(pullKey(ref.Ref{Repo: batch[i].Repo, Number: batch[i].Number}), result.Pull.Head)
			}
		}
		p.sched.Confirmed, p.read = p.now(), true
	}
}
