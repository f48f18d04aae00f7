package cycle

import (
	"context"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

func (p *poll) readRun(ctx context.Context, src source) (watch.Pace, error) {
	client, err := p.client(src.repo)
	if err == nil {
		err = p.checkReserve(src)
	}
	if err != nil {
		return 0, err
	}
	w := src.watches[0]
	read, err := fetchRuns(ctx, client, w)
	if err != nil {
		return watch.Recent, p.missed(src.watches, watch.Rules{Source: client.Can.Name}, err)
	}
	pace, _ := p.judgeRuns(ctx, client, w, read)
	return pace, nil
}

// fetchRuns also reads the attempts that began and ended between two reads.
func fetchRuns(ctx context.Context, client *forge.Client, w watch.Watch) (forge.Batch[forge.Run], error) {
	read, err := client.Runs.Runs(ctx, w.Repo, w.Query())
	if err != nil || w.Run.Run == 0 || w.Run.Attempt > 0 || !w.Started || len(read.Rows) == 0 {
		return read, err
	}
	read.Rows = slices.Clone(read.Rows)
	for attempt := w.Runs.Attempt; attempt < read.Rows[0].Attempt; attempt++ {
		earlier, err := client.Runs.Runs(ctx, w.Repo, forge.RunQuery{RunTarget: forge.RunTarget{Run: w.Run.Run, Attempt: attempt}})
		if forge.Is(err, forge.Unavailable, forge.RateLimited, forge.LoginNeeded) {
			return read, err
		}
		// Not every forge keeps earlier attempts.
		read.Rows = append(read.Rows, slices.DeleteFunc(slices.Clone(earlier.Rows), func(r forge.Run) bool { return r.Attempt != attempt })...)
	}
	return read, nil
}

func (s *session) judgeRuns(ctx context.Context, client *forge.Client, w watch.Watch, read forge.Batch[forge.Run]) (watch.Pace, []event.Type) {
	out := watch.StepRun(w, read, watch.Rules{Source: client.Can.Name}, s.now())
	for i, n := range out.Notices {
		if n.Run == nil || !n.Run.Failed {
			continue
		}
		jobs, err := client.Runs.FailedJobs(ctx, w.Repo, *n.Run)
		if out.Notices[i].Event.Details.Checks = watch.Listed(jobs); err != nil {
			out.Notices[i].Event.Reason = "the failed jobs could not be read; the run's page lists them"
		}
	}
	already := s.takeOutcome([]watch.Watch{w}, out)
	if len(out.Live) > 0 && out.Live[0].Runs.Active {
		return watch.Busy, already
	}
	return watch.Recent, already
}
