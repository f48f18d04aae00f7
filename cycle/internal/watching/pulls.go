package watching

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/access"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// maxExplained limits the job logs that are fetched for one failure.
const maxExplained = 5

// pollPulls fetches the pull requests of each login in one batch, and applies
// each snapshot to the agents that watch it.
func (f *fetcher) pollPulls(ctx context.Context, tasks []schedule.Task) {
	for len(tasks) > 0 && ctx.Err() == nil {
		var batch, rest []schedule.Task
		for _, task := range tasks {
			if task.Client == tasks[0].Client {
				batch = append(batch, task)
			} else {
				rest = append(rest, task)
			}
		}
		f.pollBatch(ctx, batch)
		tasks = rest
	}
}

// pollBatch fetches the pull requests of tasks that share a client, and applies the snapshots to each agent
// in one transaction.
func (f *fetcher) pollBatch(ctx context.Context, tasks []schedule.Task) {
	client := tasks[0].Client
	var login string
	err := tasks[0].Blocked()
	if err == nil {
		login, err = client.Account.Login(ctx)
	}
	if err != nil {
		for _, task := range tasks {
			task.Fail(ctx, cmp.Or(task.Err, err))
		}
		return
	}

	queries := make([]forge.PullQuery, len(tasks))
	for i, task := range tasks {
		queries[i] = sharedQuery(task.Readers)
	}

	results := client.Pulls.Snapshots(ctx, queries)
	fetchedAt := tasks[0].Readers[0].Agent.Now()

	var polls []*schedule.Poll
	reads := map[*schedule.Poll][]pullRead{}
	for i, task := range tasks {
		for _, r := range task.Readers {
			read := pullRead{source: r.Source, pull: results[i].Pull, err: results[i].Err, at: fetchedAt}
			read.rules = rulesFor(r.Agent, client, login, r.Source.Repo)
			f.fetchDetails(ctx, r.Agent, client, &read)
			if reads[r.Poll] == nil {
				polls = append(polls, r.Poll)
			}
			reads[r.Poll] = append(reads[r.Poll], read)
		}
	}

	for _, p := range polls {
		applyPulls(ctx, p, reads[p])
	}
}

// pullQuery returns the query for a pull request. It lets the forge leave out the discussion if the agent has
// already seen it.
func pullQuery(v *store.View, src schedule.Source) forge.PullQuery {
	w, tracker := src.Watches[0], v.Trackers.At(src.Key)
	query := forge.PullQuery{Repo: w.Repo, Number: w.Number, ID: tracker.ID, Stamp: tracker.Stamp}
	query.Recheck = src.Status.Recheck || tracker.EditsPending()
	if !tracker.HasTexts || slices.ContainsFunc(src.Watches, func(w watch.Watch) bool { return !w.Started }) {
		query.Stamp = "" // a new watch must see everything
	}
	return query
}

// sharedQuery returns one query that covers what all of the readers need.
func sharedQuery(readers []schedule.Reader) forge.PullQuery {
	shared := pullQuery(readers[0].Agent.View(), readers[0].Source)
	for _, r := range readers[1:] {
		own := pullQuery(r.Agent.View(), r.Source)
		if own.Stamp != shared.Stamp {
			shared.Stamp = ""
		}
		shared.Recheck = shared.Recheck || own.Recheck
	}
	shared.Changed = slices.ContainsFunc(readers, func(r schedule.Reader) bool { return r.Changed[r.Source.Key] })
	return shared
}

// rulesFor returns the settings and forge capabilities that package watch needs to decide what to report.
func rulesFor(a *agent.Agent, client *forge.Client, login string, repo forge.Repo) watch.Rules {
	set := a.Profile.Settings
	return watch.Rules{
		Source:       client.Can.Name,
		Drafts:       client.Can.Drafts,
		Agent:        a.ID,
		Login:        login,
		Settle:       set.Settle,
		StuckAfter:   set.StuckAfter,
		EndOnMerge:   set.EndOnMerge,
		EndOnClose:   set.EndOnClose,
		Archived:     a.View().Agent.Archived,
		QuietAuthors: quietAuthors(set.QuietAuthors, repo),
		Bus:          client.Bus != nil && a.Identity.Repository.Named(repo),
		Subscribed:   set.SubscribedTypes(),
	}
}

// quietAuthors returns the logins that the setting's names mean on a repository's host.
func quietAuthors(names []string, repo forge.Repo) (logins []string) {
	for _, name := range names {
		logins = append(logins, forge.TypedLogin(repo.Host, name))
	}
	return logins
}

// pullRead is all that was fetched about one pull request for one agent.
type pullRead struct {
	source schedule.Source
	rules  watch.Rules
	pull   forge.Pull
	at     time.Time
	// explained maps a failed check to the same check with its details, such as a log excerpt.
	explained map[forge.Check]forge.Check
	outsiders access.Outsiders

	// err is why there is no snapshot. gone is set if that is because the pull request no longer exists.
	err  error
	gone bool
}

// fetchDetails fetches the details that applying a snapshot will need: the logs of failed checks, and the access
// of authors. To find out which ones will be reported, it evaluates the snapshot once without recording
// anything.
func (f *fetcher) fetchDetails(ctx context.Context, a *agent.Agent, client *forge.Client, read *pullRead) {
	if read.err != nil {
		read.gone = f.subjectIsGone(ctx, client, read.err)
		return
	}

	src := read.source
	own := pullQuery(a.View(), src)
	if discussion := read.pull.Talk; discussion != nil && discussion.Stamp == own.Stamp && !own.Recheck {
		read.pull.Talk = nil // it was fetched for another agent
	}

	if discussion := read.pull.Talk; discussion != nil && read.rules.Bus {
		read.rules.FromPeople = people.Messages(a, read.pull.Number, discussion.Comments)
	}

	read.explained = map[forge.Check]forge.Check{}
	_, outcome, _ := watch.StepPull(a.View().Trackers.At(src.Key), src.Watches, read.pull, read.rules, read.at)
	read.outsiders = findOutsiders(ctx, a, client, src.Repo, read.pull, outcome.Notices)
	for _, notice := range outcome.Notices {
		causes := watch.Causes(notice.Failed)
		for _, check := range causes[:min(len(causes), maxExplained)] {
			lookup := cacheKey[forge.Check]{client: client, repo: src.Repo, query: check}
			read.explained[check] = f.explain(ctx, a, lookup)
		}
	}
}

// explain returns a failed check with the details that the forge has, such as a log excerpt. If those cannot
// be fetched it returns the check unchanged, so that the notice still goes out.
func (f *fetcher) explain(ctx context.Context, a *agent.Agent, lookup cacheKey[forge.Check]) forge.Check {
	if known, ok := f.explanations[lookup]; ok {
		return known
	}
	// Logs use the same quota as runs.
	if schedule.AllowanceFor(a, forge.SourceRuns, lookup.repo).CheckReserve() != nil {
		return lookup.query
	}
	explained, err := lookup.client.Pulls.Explain(ctx, lookup.repo, lookup.query)
	if err != nil {
		explained = lookup.query
	}
	f.explanations[lookup] = explained
	return explained
}

// applyPulls applies an agent's reads in one transaction, and then records the result of each in its
// schedule.
func applyPulls(ctx context.Context, p *schedule.Poll, reads []pullRead) {
	results := make([]applyResult, len(reads))
	err := p.Agent.Log.Update(ctx, func(tx *store.Tx) error {
		for i, read := range reads {
			switch {
			case read.gone:
				results[i].err = applyNotFound(tx, read.source, read.rules, read.err)
			case read.err != nil:
				results[i].err = read.err
			default:
				results[i] = applyPull(tx, currentWatches(tx, read.source.Watches), read)
			}
		}
		return nil
	})
	if err != nil {
		return // the failure is kept in Log.Err, which the caller checks
	}

	for i, result := range results {
		p.Record(ctx, reads[i].source, result.pace, result.err)
	}
}

// applyResult is the result of applying one read.
type applyResult struct {
	pace watch.Pace
	// alreadyReported lists the types that a new watch does not report because they were already reported to the
	// agent.
	alreadyReported []event.Type
	err             error
}

// applyPull compares a snapshot with the pull request's tracker, and records the events that the watches ask
// for.
func applyPull(tx *store.Tx, watches []watch.Watch, read pullRead) (result applyResult) {
	key := read.source.Key
	flagStale(tx, key, read.pull.Head)
	read.rules.Undelivered = reviseUndelivered(tx, key, read.pull.Talk, read.outsiders)
	if len(watches) == 0 {
		return result
	}

	markUnreadSummaries(tx, read)
	tracker, outcome, pace := watch.StepPull(tx.Trackers.At(key), watches, read.pull, read.rules, read.at)
	tx.Trackers.Put(key, tracker)
	if read.pull.State != forge.PullOpen {
		unlink(tx, key)
	}

	for i, notice := range outcome.Notices {
		notice.Event = read.outsiders.FlagEvent(notice.Event)
		outcome.Notices[i] = notice.Explained(read.explained)
	}

	result.pace = pace
	result.alreadyReported, result.err = applyOutcome(tx, watches, outcome)
	closeOwnChangeRequests(tx, outcome.Notices, read.rules.Login)
	closeOvertaken(tx, key, read.pull)
	return result
}

// Triage records the outcome that the agent gave a notice. That decides whether a later failure counts as a
// failed attempt at a fix.
func Triage(tx *store.Tx, e event.Event, outcome, note string) {
	key := store.EventSubjectKey(e)
	if tracker, ok := tx.Trackers.Get(key); ok {
		tx.Trackers.Put(key, tracker.Triage(e.ID, outcome, note))
	}
}
