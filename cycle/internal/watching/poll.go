// Package watching reads the pull requests and runs that agents watch, and records their events. It also
// handles timers, links and automatic feedback. The rules for what a watch reports are in package watch.
//
// Each read is a fetch, with no lock on the log, followed by a transaction. The transaction looks the watches
// up again, so a slow fetch cannot undo an unwatch or an ack that happened meanwhile.
package watching

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// A watch whose subject cannot be read ends this long after its expiry, once
// this many reads in a row have failed.
const (
	expiryGrace      = ref.Day
	failuresToGiveUp = 10
)

// Poll reads the pull requests and runs that are due for any of the agents, each
// once for a login. The caller holds their poll locks.
func Poll(ctx context.Context, polls []*schedule.Poll) {
	f := newFetcher()
	f.pollPulls(ctx, schedule.Plan(polls, forge.SourcePulls))
	for _, task := range schedule.Plan(polls, forge.SourceRuns) {
		if ctx.Err() != nil {
			return // what was not tried has not failed, and stays due
		}
		f.pollRuns(ctx, task)
	}
}

// fetcher makes the requests of one pass, and caches the responses that several agents or watches may need.
type fetcher struct {
	explanations map[cacheKey[forge.Check]]forge.Check
	runs         map[cacheKey[forge.RunQuery]]cachedResponse[forge.Batch[forge.Run]]
	failedJobs   map[cacheKey[forge.Run]]cachedResponse[[]forge.Check]
	pings        map[*forge.Client]error
}

// cacheKey identifies a query about a repository, made with one login's client.
type cacheKey[Q comparable] struct {
	client *forge.Client
	repo   forge.Repo
	query  Q
}

// cachedResponse is the result of such a query.
type cachedResponse[T any] struct {
	value T
	err   error
}

func newFetcher() *fetcher {
	return &fetcher{
		explanations: map[cacheKey[forge.Check]]forge.Check{},
		runs:         map[cacheKey[forge.RunQuery]]cachedResponse[forge.Batch[forge.Run]]{},
		failedJobs:   map[cacheKey[forge.Run]]cachedResponse[[]forge.Check]{},
		pings:        map[*forge.Client]error{},
	}
}

// subjectIsGone reports whether a failed read shows that its subject no longer exists: the forge said "not
// found", and still answers other requests. A refusal does not show that, since single sign-on and IP allow
// lists can refuse everything for a while.
func (f *fetcher) subjectIsGone(ctx context.Context, client *forge.Client, err error) bool {
	if !forge.Is(err, forge.NotFound) {
		return false
	}
	pinger, canPing := client.Account.(forge.Pinger)
	if _, pinged := f.pings[client]; canPing && !pinged {
		f.pings[client] = pinger.Ping(ctx)
	}
	return f.pings[client] == nil
}

// applyNotFound records that a source's subject was not found. It returns the error
// to report, which is nil once the watches have ended.
func applyNotFound(tx *store.Tx, src schedule.Source, rules watch.Rules, cause error) error {
	watches := currentWatches(tx, src.Watches)
	if len(watches) == 0 {
		return nil
	}
	subject := watches[0].Subject()
	outcome := watch.StepMissed(watches, URL(tx.View, watches[0]), rules, tx.Now)
	if _, err := applyOutcome(tx, watches, outcome); err != nil {
		return err
	}
	if len(outcome.Live) > 0 {
		return fmt.Errorf("%s: %w", subject, cause)
	}
	unlink(tx, store.SubjectKey(subject))
	closeOvertaken(tx, store.SubjectKey(subject), forge.Pull{State: forge.PullClosed})
	return nil
}

// currentWatches returns the current rows of the watches that a fetch was made for, without those that have
// ended.
func currentWatches(tx *store.Tx, fetchedFor []watch.Watch) (watches []watch.Watch) {
	for _, old := range fetchedFor {
		if w, exists := tx.Watches.Get(old.ID); exists {
			watches = append(watches, w)
		}
	}
	return watches
}

// applyOutcome adds the notices' events, and updates or deletes the watches. It returns the types of the
// notices that had already been reported. An error means only that the history could not be searched; the
// outcome is still recorded.
func applyOutcome(
	tx *store.Tx, watches []watch.Watch, outcome watch.Outcome,
) (alreadyReported []event.Type, err error) {
	for _, w := range watches {
		if !slices.ContainsFunc(outcome.Live, func(live watch.Watch) bool { return live.ID == w.ID }) {
			tx.Watches.Delete(w.ID)
		}
	}

	for _, w := range outcome.Live {
		tx.Watches.Put(w.ID, w)
	}

	alreadyReported = outcome.Already
	for _, notice := range outcome.Notices {
		e := notice.Event
		if notice.Replaces {
			inbox.Revise(tx, e, notice.Comment)
			continue
		}
		routing := inbox.Routing{
			ToAgent: e.Audience == event.Agent,
			ToUser:  e.Audience == event.User || e.Has(event.FlagEscalate),
			Comment: notice.Comment,
			Origin:  originOf(watches, e.Watch),

			Actionable: e.Audience == event.Agent && watch.IsActionable(e),
		}
		if notice.Run == nil && e.Type != event.Merged {
			inbox.Add(tx, e, routing)
			continue
		}
		// No tracker remembers a run, or a pull request after its merge, so the history must prevent a
		// repeat.
		added, historyErr := inbox.AddOnce(tx, e, routing)
		if !added {
			alreadyReported = append(alreadyReported, e.Type)
		}
		err = cmp.Or(err, historyErr)
	}
	return alreadyReported, err
}

// originOf returns the checkout in which the watch with that id was made.
func originOf(watches []watch.Watch, id string) string {
	if i := slices.IndexFunc(watches, func(w watch.Watch) bool { return w.ID == id }); i >= 0 {
		return watches[i].Origin
	}
	return ""
}

// URL returns the web address of a watch's subject, once a read has shown it.
func URL(v *store.View, w watch.Watch) string {
	return cmp.Or(w.Runs.URL, v.Trackers.At(store.SubjectKey(w.Subject())).URL)
}

// NextTimer returns when the next timer is due, or zero if there is none.
func NextTimer(v *store.View) (due time.Time) {
	for w := range v.Watches.Values() {
		if w.Kind == watch.Timer && (due.IsZero() || w.Due.Before(due)) {
			due = w.Due
		}
	}
	return due
}

// FireTimers turns the timers that are due into events. It needs no forge.
func FireTimers(ctx context.Context, a *agent.Agent) error {
	if due := NextTimer(a.View()); due.IsZero() || due.After(a.Now()) {
		return nil
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		for id, w := range tx.Watches.All() {
			if w.Kind == watch.Timer && !w.Due.After(tx.Now) {
				inbox.Add(tx, w.Fire(tx.Now), inbox.Routing{ToAgent: true, Origin: w.Origin})
				tx.Watches.Delete(id)
			}
		}
		return nil
	})
}

// Expire ends the watches whose time is up. Whatever happened before then must still be reported, so a watch
// continues while its last read failed or a result waits to be confirmed. It is given up only when reads have
// kept failing until well past its expiry.
func Expire(tx *store.Tx, sources []schedule.Source) {
	for _, src := range sources {
		for _, w := range currentWatches(tx, src.Watches) {
			if reason := expiryReason(w, src.Status); reason != "" {
				ended := w.End(src.Allowance.Forge(), URL(tx.View, w), reason, tx.Now)
				inbox.Add(tx, ended, inbox.Routing{ToAgent: true, Origin: w.Origin})
				tx.Watches.Delete(w.ID)
			}
		}
	}
}

// expiryReason returns why a watch ends now, or "" if it continues.
func expiryReason(w watch.Watch, status schedule.Status) string {
	switch {
	case w.Kind != watch.Plain || status.Last.Before(w.Expires):
		return ""
	case status.Failures >= failuresToGiveUp && status.Last.Sub(w.Expires) >= expiryGrace:
		return "it expired, and its subject could not be read at the end"
	case status.Failures > 0 || status.Pace == watch.Settling:
		return ""
	}
	return "it expired"
}
