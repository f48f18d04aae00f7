package watching

import (
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// runRead is all that was fetched for one watch on a run or a workflow.
type runRead struct {
	rules watch.Rules
	runs  forge.Batch[forge.Run]
	at    time.Time
	// failedJobs is keyed by the failed runs that will be reported.
	failedJobs map[forge.Run]cachedResponse[[]forge.Check]
}

// pollRuns fetches one run or workflow, and applies it to each watch on it.
func (f *fetcher) pollRuns(ctx context.Context, task schedule.Task) {
	if err := task.Blocked(); err != nil {
		task.Fail(ctx, err)
		return
	}

	for _, r := range task.Readers {
		read, err := f.fetchRuns(ctx, task.Client, r.Source.Watches[0], r.Agent)
		if err != nil && !f.subjectIsGone(ctx, task.Client, err) {
			r.Record(ctx, r.Source, watch.Recent, err)
			continue
		}

		var result applyResult
		logErr := r.Agent.Log.Update(ctx, func(tx *store.Tx) error {
			if err != nil {
				result.err = applyNotFound(tx, r.Source, read.rules, err)
			} else if watches := currentWatches(tx, r.Source.Watches); len(watches) > 0 {
				result = applyRuns(tx, watches[0], read)
			}
			return nil
		})
		if logErr == nil {
			r.Record(ctx, r.Source, result.pace, result.err)
		}
	}
}

// fetchRuns reads the runs that a watch asks for, and the failed jobs of those it will report.
func (f *fetcher) fetchRuns(ctx context.Context, client *forge.Client, w watch.Watch, a *agent.Agent) (runRead, error) {
	read := runRead{
		rules:      watch.Rules{Source: client.Can.Name},
		failedJobs: map[forge.Run]cachedResponse[[]forge.Check]{},
	}
	var err error
	if read.runs, err = f.listAttempts(ctx, client, w); err != nil {
		return read, err
	}

	read.at = a.Clock.Now().UTC()
	read.runs.Rows = countAttempts(ctx, client, w, read)

	for _, notice := range watch.StepRun(w, read.runs, read.rules, read.at).Notices {
		if notice.Run == nil || !notice.Run.Failed {
			continue
		}
		lookup := cacheKey[forge.Run]{client: client, repo: w.Repo, query: *notice.Run}
		jobs, known := f.failedJobs[lookup]
		if !known {
			jobs.value, jobs.err = client.Runs.FailedJobs(ctx, w.Repo, *notice.Run)
			jobs.value = f.explainJobs(ctx, a, client, w.Repo, jobs.value)
			f.failedJobs[lookup] = jobs
		}
		read.failedJobs[*notice.Run] = jobs
	}
	return read, nil
}

// countAttempts returns the runs that were read, with the attempt filled in for each
// unnumbered one that will be reported. If that fails, the watch's own count stands.
func countAttempts(ctx context.Context, client *forge.Client, w watch.Watch, read runRead) []forge.Run {
	counter, ok := client.Runs.(forge.AttemptCounter)
	if !ok {
		return read.runs.Rows
	}

	runs := slices.Clone(read.runs.Rows)
	for _, notice := range watch.StepRun(w, read.runs, read.rules, read.at).Notices {
		if notice.Run == nil || !notice.Run.Unnumbered {
			continue
		}
		i := slices.IndexFunc(runs, func(r forge.Run) bool { return r.ID == notice.Run.ID })
		if count, err := counter.CountAttempts(ctx, w.Repo, runs[i]); err == nil {
			runs[i].Attempt = count
		}
	}
	return runs
}

// explainJobs returns a run's failed jobs, with logs for the first few that caused the failure.
func (f *fetcher) explainJobs(
	ctx context.Context, a *agent.Agent, client *forge.Client, repo forge.Repo, jobs []forge.Check,
) []forge.Check {
	explained := slices.Clone(jobs)
	causes := watch.Causes(jobs)
	for _, job := range causes[:min(len(causes), maxExplained)] {
		lookup := cacheKey[forge.Check]{client: client, repo: repo, query: job}
		explained[slices.Index(jobs, job)] = f.explain(ctx, a, lookup)
	}
	return explained
}

// listAttempts lists a watch's runs, with the attempts that began and ended between two reads.
func (f *fetcher) listAttempts(
	ctx context.Context, client *forge.Client, w watch.Watch,
) (forge.Batch[forge.Run], error) {
	batch, err := f.listRuns(ctx, cacheKey[forge.RunQuery]{client: client, repo: w.Repo, query: w.Query()})
	followsAttempts := w.Run.Run > 0 && w.Run.Attempt == 0 && w.Started
	if err != nil || !followsAttempts || len(batch.Rows) == 0 {
		return batch, err
	}

	batch.Rows = slices.Clone(batch.Rows)
	for attempt := w.Runs.Attempt; attempt < batch.Rows[0].Attempt; attempt++ {
		query := forge.RunQuery{RunTarget: forge.RunTarget{Run: w.Run.Run, Attempt: attempt}}
		earlier, err := f.listRuns(ctx, cacheKey[forge.RunQuery]{client: client, repo: w.Repo, query: query})
		if forge.Is(err, forge.Unavailable, forge.RateLimited, forge.LoginNeeded, forge.Forbidden) {
			return batch, err
		}
		// Not every forge keeps earlier attempts.
		for _, run := range earlier.Rows {
			if run.Attempt == attempt {
				batch.Rows = append(batch.Rows, run)
			}
		}
	}
	return batch, nil
}

// listRuns lists runs, and shares the response only between equal queries. Widening a query would invalidate
// its ETag, and turn a free read into one that costs quota.
func (f *fetcher) listRuns(ctx context.Context, lookup cacheKey[forge.RunQuery]) (forge.Batch[forge.Run], error) {
	runs, known := f.runs[lookup]
	if !known {
		runs.value, runs.err = lookup.client.Runs.Runs(ctx, lookup.repo, lookup.query)
		f.runs[lookup] = runs
	}
	return runs.value, runs.err
}

// applyRuns records the events that a watch reports for the runs that were read.
func applyRuns(tx *store.Tx, w watch.Watch, read runRead) applyResult {
	outcome := watch.StepRun(w, read.runs, read.rules, read.at)
	for i, notice := range outcome.Notices {
		if notice.Run == nil || !notice.Run.Failed {
			continue
		}
		jobs, e := read.failedJobs[*notice.Run], &outcome.Notices[i].Event
		watch.AddFailedJobs(e, jobs.value)
		if jobs.err != nil {
			e.Reason = "the failed jobs could not be read; the run's page lists them"
		}
	}

	result := applyResult{pace: watch.Recent}
	if len(outcome.Live) > 0 && outcome.Live[0].Runs.Active {
		result.pace = watch.Busy
	}

	result.alreadyReported, result.err = applyOutcome(tx, []watch.Watch{w}, outcome)
	return result
}
