package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// NewID returns an id for a watch.
func NewID() string { return "w" + agent.RandomKey(7) }

// Start adds a watch to the holder's log. The requester is the agent that asked for it: the holder or its
// child. It returns the watch's id, and notes for the requester.
//
// The subject is read at once. If it cannot be read the watch is refused, unless the only cause is that the
// quota for pull requests is used up. Conditions that are already true are reported with the next delivery.
// If w is Late, its Since is on the local clock.
func Start(ctx context.Context, holder, requester *agent.Agent, w watch.Watch) (id string, notes []string, err error) {
	if err := holder.CheckActive(holder.View()); err != nil {
		return "", nil, err
	}
	if w.Kind == watch.Timer {
		return w.ID, nil, recordWithinLimits(ctx, holder, requester, w, func(tx *store.Tx) { tx.Watches.Put(w.ID, w) })
	}

	unlock, err := holder.LockPolling(ctx)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	id, err = extendDuplicate(ctx, holder, w)
	if id != "" || err != nil {
		return id, append([]string{"that " + string(w.Kind) + " exists already"}, openThreadNotes(holder, w)...), err
	}

	// Checking the limits now saves the requests for a watch that would be refused. They are checked again
	// later.
	if err := checkLimits(holder, requester, w); err != nil {
		return "", nil, err
	}

	notes, err = startReading(ctx, holder, requester, w)
	if err != nil {
		return w.ID, nil, err
	}
	return w.ID, append(notes, openThreadNotes(holder, w)...), nil
}

// extendDuplicate looks for an existing watch that is the same as w, and extends it to last at least as long.
// It returns that watch's id, or "".
func extendDuplicate(ctx context.Context, a *agent.Agent, w watch.Watch) (id string, err error) {
	err = a.Log.Update(ctx, func(tx *store.Tx) error {
		followRename(tx, a.Identity.Repository)
		for _, old := range tx.Watches.All() {
			sameSubject := store.SubjectKey(old.Subject()) == store.SubjectKey(w.Subject()) && old.Run == w.Run
			sameTerms := old.Kind == w.Kind && old.Keep == w.Keep && old.For == w.For &&
				slices.Equal(old.On, w.On) && slices.Equal(old.Also, w.Also)
			if sameSubject && sameTerms {
				old.Expires = times.Later(old.Expires, w.Expires)
				tx.Watches.Put(old.ID, old)
				id = old.ID
				break
			}
		}
		return nil
	})
	return id, err
}

// recordWithinLimits runs record in a transaction if the limits allow one more watch. The limits span agents, so a
// machine-wide lock makes sure that watches are recorded one at a time. No request is made under that lock.
func recordWithinLimits(
	ctx context.Context, holder, requester *agent.Agent, w watch.Watch, record func(*store.Tx),
) error {
	unlock, err := disk.Lock(ctx, filepath.Join(holder.StateDir, ".watches.lock"))
	if err != nil {
		return err
	}
	defer unlock()

	if err := holder.Log.Refresh(); err != nil {
		return err
	}
	if err := checkLimits(holder, requester, w); err != nil {
		return err
	}
	return holder.Log.Update(ctx, func(tx *store.Tx) error {
		if err := holder.CheckActive(tx.View); err != nil {
			return err
		}
		record(tx)
		return nil
	})
}

// firstRead is a new watch's subject, fetched and ready to be applied.
type firstRead struct {
	notes []string
	apply func(*store.Tx) applyResult
	// postponedBy is the rate limit that the first snapshot has to wait out, if any.
	postponedBy error
}

// startReading reads a new watch's subject for the first time, and records the watch together with the
// result.
func startReading(ctx context.Context, holder, requester *agent.Agent, w watch.Watch) (notes []string, err error) {
	client, err := holder.Client(w.Repo.Host)
	if err != nil {
		return nil, err
	}

	poll := schedule.NewPoll(holder)
	fetch := fetchFirstSnapshot
	if w.Subject().IsRun() {
		fetch = fetchFirstRuns
	}

	first, err := fetch(ctx, holder, client, w)
	if err != nil {
		return nil, fmt.Errorf("cannot watch %s: %w", w.Subject(), forge.ReasonOnly(err))
	}

	var result applyResult
	if err := recordWithinLimits(ctx, holder, requester, w, func(tx *store.Tx) {
		result = first.apply(tx)
	}); err != nil {
		return nil, err
	}
	if result.err != nil {
		holder.Warn(result.err)
	}

	poll.Record(ctx, schedule.Source{Key: schedule.KeyOf(w), Repo: w.Repo}, result.pace, first.postponedBy)
	poll.Schedule.Save()

	if len(result.alreadyReported) == 0 {
		return first.notes, nil
	}

	types := event.Join(result.alreadyReported, ", ")
	note := fmt.Sprintf("already reported, and not repeated: %s; see `%s`", types, holder.Command("log"))
	return append(first.notes, note), nil
}

// fetchFirstSnapshot makes the first read for a watch on a pull request.
func fetchFirstSnapshot(
	ctx context.Context, a *agent.Agent, client *forge.Client, w watch.Watch,
) (first firstRead, err error) {
	if w.Repo.Host != a.Repo().Host {
		forge.HintRepo(client, w.Repo)
	}

	login, err := client.Account.Login(ctx)
	if err != nil {
		return first, err
	}

	key := schedule.KeyOf(w)
	others := a.View().PullWatches()[key]
	src := schedule.Source{Key: key, Repo: w.Repo, Watches: append(slices.Clone(others), w)}

	result := client.Pulls.Snapshots(ctx, []forge.PullQuery{pullQuery(a.View(), src)})[0]
	switch pull := result.Pull; {
	case errors.Is(result.Err, forge.ErrPartialAPI) && forge.Is(result.Err, forge.RateLimited) && !w.NeedsBaseline():
		return postponeFirstSnapshot(ctx, a, client, w, result.Err)
	case result.Err != nil:
		return first, explainMissingPull(ctx, client, w.Subject(), result.Err)
	case pull.ChecksUnavailable != "" && w.NeedsChecks():
		return first, fmt.Errorf("checks unavailable: %s; without them the choices are %s",
			pull.ChecksUnavailable, event.Join(typesWithoutChecks(), ", "))
	case pull.State != forge.PullOpen:
		first.notes = []string{fmt.Sprintf("#%d is %s already", pull.Number, pull.State)}
	}

	if w.Late {
		w.Since = onForgeClock(w.Since, a.Now(), result.Pull.Now)
	}

	read := pullRead{source: src, rules: rulesFor(a, client, login, w.Repo), pull: result.Pull, at: a.Now()}
	newFetcher().fetchDetails(ctx, a, client, &read)
	first.apply = func(tx *store.Tx) applyResult { return applyPull(tx, append(currentWatches(tx, others), w), read) }
	return first, nil
}

// onForgeClock converts a local time to the forge's clock, given a reading of both clocks. It errs on the
// early side.
func onForgeClock(local, localNow, forgeNow time.Time) time.Time {
	const slack = 2 * time.Second // the forge's clock is read in whole seconds
	if !forgeNow.IsZero() {
		local = local.Add(forgeNow.Sub(localNow))
	}
	return local.Add(-slack).UTC()
}

// explainMissingPull returns a clearer error if a pull request was not found because its number is an
// issue's. Otherwise it returns err.
func explainMissingPull(ctx context.Context, client *forge.Client, subject ref.Ref, err error) error {
	if !forge.Is(err, forge.NotFound) || client.Bus == nil {
		return err
	}
	if item, itemErr := client.Threads.Item(ctx, subject.Repo, subject.Number); itemErr != nil || item.Pull {
		return err
	}
	return forge.Errorf(forge.NotFound, "give the number of a pull request; messages on an issue arrive without a watch",
		"#%d is an issue", subject.Number)
}

// openThreadNotes returns a note for a new subscriber about the review threads that are already open, since
// no event will report them.
func openThreadNotes(a *agent.Agent, w watch.Watch) []string {
	tracker := a.View().Trackers.At(schedule.KeyOf(w))
	if w.Kind != watch.Subscription || tracker.State != forge.PullOpen || tracker.OpenThreadCount == 0 {
		return nil
	}
	noun := "open threads"
	if tracker.OpenThreadCount == 1 {
		noun = "open thread"
	}
	return []string{fmt.Sprintf("#%d already has %d %s, which no event will announce; see `%s`",
		w.Number, tracker.OpenThreadCount, noun, a.Command("status"))}
}

// typesWithoutChecks lists the pull request events that can be reported without reading checks.
func typesWithoutChecks() []event.Type {
	return slices.DeleteFunc(event.Match("pr.*"), func(t event.Type) bool {
		return watch.Watch{Kind: watch.Plain, On: []event.Type{t}}.NeedsChecks()
	})
}

// fetchFirstRuns makes the first read for a watch on a run or a workflow.
func fetchFirstRuns(
	ctx context.Context, a *agent.Agent, client *forge.Client, w watch.Watch,
) (first firstRead, err error) {
	info, err := client.Account.Resolve(ctx, w.Repo)
	if err != nil {
		return first, err
	}

	w.Runs.RepoID = info.ID
	read, err := newFetcher().fetchRuns(ctx, client, w, a)
	if err != nil {
		return first, err
	}

	if w.Run.Run == 0 {
		for _, run := range w.InProgress(read.runs.Rows) {
			subject := ref.Ref{Repo: w.Repo, Run: forge.RunTarget{Run: run.Ref}}
			note := fmt.Sprintf("run %d is in progress and will not count; to follow it, watch %s", run.Number, subject)
			first.notes = append(first.notes, note)
		}
	}

	first.apply = func(tx *store.Tx) applyResult { return applyRuns(tx, w, read) }
	return first, nil
}

// Unwatch ends the watch with the given id or, if id is empty, every watch and link on the subject. It
// returns what it ended, and makes no request.
func Unwatch(ctx context.Context, a *agent.Agent, id string, subject ref.Ref) (ended []string, err error) {
	subject.Repo = a.CurrentName(subject.Repo)
	key := store.SubjectKey(subject)
	err = a.Log.Update(ctx, func(tx *store.Tx) error {
		followRename(tx, a.Identity.Repository)
		for _, w := range tx.Watches.All() {
			onSubject := id == "" && w.Kind != watch.Timer && store.SubjectKey(w.Subject()) == key
			if !onSubject && !strings.EqualFold(w.ID, id) {
				continue
			}
			ended = append(ended, w.ID)
			tx.Watches.Delete(w.ID)
			if w.Kind == watch.Feedback {
				stopFeedback(tx, w.Subject())
			}
		}

		if link, linked := tx.Links.Get(key); linked && id == "" {
			stopFeedback(tx, subject)
			if len(ended) == 0 || link.Role != watch.Reviewing {
				ended = append(ended, "the link to "+link.Subject().String())
			}
		}
		if len(ended) == 0 {
			return fmt.Errorf("%s has no watch %s; `%s` lists its watches",
				a.ID, cmp.Or(id, "on "+subject.String()), a.Command("status"))
		}
		return nil
	})
	return ended, err
}

// ExplicitWatchIDs returns the ids of the watches that were asked for, as opposed to automatic feedback.
func ExplicitWatchIDs(v *store.View) (ids []string) {
	for id, w := range v.Watches.All() {
		if w.Kind != watch.Feedback {
			ids = append(ids, id)
		}
	}
	return ids
}

// EndExplicitWatches ends the watches that were asked for, and returns their ids.
func EndExplicitWatches(tx *store.Tx) []string {
	ids := ExplicitWatchIDs(tx.View)
	for _, id := range ids {
		tx.Watches.Delete(id)
	}
	return ids
}
