package watching

import (
	"context"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/access"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/ref"
)

// freshEnough is how old the last read of a pull request may be for its notices to be delivered without
// another.
const freshEnough = 10 * time.Second

// ConfirmScope says which notices are about to be shown to the agent, and so must be confirmed first.
type ConfirmScope struct {
	// Undelivered selects the notices that wait for delivery, and Open the open items.
	Undelivered, Open bool
}

// Includes reports whether an entry is to be shown, and may no longer be true.
func (s ConfirmScope) Includes(en inbox.Entry) bool {
	return s.Undelivered && MayGoStale(en) || s.Open && IsOpenNotice(en)
}

// unconfirmedNotices describes the notices on one pull request that may no longer be true.
type unconfirmedNotices struct {
	// notice is the newest of them.
	notice event.Event
	// shown is set if one of them is about to be shown to the agent or the user.
	shown bool
	// needsComments is set if the discussion must be read too.
	needsComments bool
}

// findUnconfirmed returns, by pull request, the notices to confirm: those that are about to be shown, and those
// that are open while their pull request has changed.
func findUnconfirmed(p *schedule.Poll, scope ConfirmScope) map[string]unconfirmedNotices {
	byPull := map[string]unconfirmedNotices{}
	neglected := newlyNeglected(p.Agent)
	mayChange := func(en inbox.Entry) bool { return MayGoStale(en) || IsOpenNotice(en) }
	for _, en := range inbox.List(p.Agent.View(), mayChange) {
		key := store.EventSubjectKey(en.Event)
		shown := scope.Includes(en) || neglected(en)
		if !shown && (!p.Changed[key] || !IsOpenNotice(en)) {
			continue
		}
		byPull[key] = unconfirmedNotices{
			notice:        en.Event,
			shown:         byPull[key].shown || shown,
			needsComments: byPull[key].needsComments || quotesComments(en) || isAboutDiscussion(en.Event),
		}
	}
	return byPull
}

// ConfirmNotices reads the pull requests of the notices that may no longer be true, and updates or closes
// those notices. A pull request that is still watched is only scheduled for the poll that follows. If a pull
// request cannot be read, its notices stay as they are. An open item causes no request unless it is about to
// be shown or its pull request has changed.
func ConfirmNotices(ctx context.Context, p *schedule.Poll, scope ConfirmScope) {
	a := p.Agent
	outdated := func(read time.Time) bool { return p.Everything || a.Now().Sub(read) > freshEnough }
	byPull := findUnconfirmed(p, scope)
	watched := a.View().PullWatches()

	queries := map[string][]forge.PullQuery{} // by host
	for _, key := range slices.Sorted(maps.Keys(byPull)) {
		unconfirmed := byPull[key]
		if len(watched[key]) > 0 {
			if unconfirmed.shown && outdated(p.Schedule.Statuses[key].Last) {
				p.ReadEarly(key)
				if unconfirmed.needsComments {
					p.RecheckDiscussion(key)
				}
			}
			continue
		}

		repo, err := ref.ParseRepo(unconfirmed.notice.Repo)
		mayHaveChanged := p.Changed[key] || outdated(times.Later(unconfirmed.notice.Time, p.Schedule.HeadsConfirmed))
		if err != nil || p.Hosts[repo.Host] != nil || !mayHaveChanged {
			continue
		}
		allowance := schedule.AllowanceFor(a, forge.SourcePulls, repo)
		if allowance.AffordsEarlyRead() && allowance.CheckReserve() == nil {
			tracker := a.View().Trackers.At(key)
			query := forge.PullQuery{
				Repo:   repo,
				Number: unconfirmed.notice.Number,
				ID:     tracker.ID,
				Stamp:  tracker.Stamp,
			}
			query.Recheck = unconfirmed.needsComments
			queries[repo.Host] = append(queries[repo.Host], query)
		}
	}

	for host, batch := range queries {
		confirmBatch(ctx, p, host, batch)
	}
}

// confirmBatch reads some unwatched pull requests of one host, and brings their notices up to date.
func confirmBatch(ctx context.Context, p *schedule.Poll, host string, queries []forge.PullQuery) {
	client, err := p.Agent.Client(host)
	if err != nil {
		return
	}

	results := client.Pulls.Snapshots(ctx, queries)
	p.Schedule.HeadsConfirmed = p.Agent.Now()
	p.Tried = true
	outsiders := make([]access.Outsiders, len(results))
	for i, result := range results {
		outsiders[i] = findOutsiders(ctx, p.Agent, client, queries[i].Repo, result.Pull, nil)
	}

	// A failure is kept in Log.Err, which the caller checks.
	_ = p.Agent.Log.Update(ctx, func(tx *store.Tx) error {
		for i, result := range results {
			p.Hosts.Observe(host, result.Err)
			if result.Err == nil {
				key := store.SubjectKey(ref.Ref{Repo: queries[i].Repo, Number: queries[i].Number})
				flagStale(tx, key, result.Pull.Head)
				reviseUndelivered(tx, key, result.Pull.Talk, outsiders[i])
				closeOvertaken(tx, key, result.Pull)
			}
		}
		return nil
	})
}
