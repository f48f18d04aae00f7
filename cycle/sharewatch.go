package cycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// snapshotLife bounds how long a snapshot is handed on, since an agent takes it
// for the present when it judges how long checks have held still.
const snapshotLife = 5 * time.Second

type sharedPulls struct {
	forge.Pulls
	seat   *seat
	client *forge.Client
}

// pullAnswer is a snapshot, and the stamp that it was asked for with.
type pullAnswer = answer[string, forge.Pull]

// Snapshots reads, along with what this agent lacks, what the others will ask for.
func (p sharedPulls) Snapshots(ctx context.Context, queries []forge.PullQuery) []forge.PullResult {
	answers := make([]pullAnswer, len(queries))
	missing := map[subject]forge.PullQuery{}
	for i, q := range queries {
		var ok bool
		if answers[i], ok = p.recall(q); !ok {
			of := pullSubject(p.client, q)
			if everyones, planned := p.seat.plan.pulls[of]; planned && everyones.pull.Stamp != q.Stamp {
				q.Stamp = ""
			}
			missing[of] = q
		}
	}
	read := p.read(ctx, missing)
	results := make([]forge.PullResult, len(queries))
	for i, q := range queries {
		a, fresh := read[pullSubject(p.client, q)]
		if !fresh {
			a = answers[i]
		}
		results[i] = forge.PullResult{Pull: copyPull(a.value, q.Stamp), Err: a.err}
	}
	return results
}

// recall takes a snapshot without its talk only if the agent has that talk.
func (p sharedPulls) recall(q forge.PullQuery) (pullAnswer, bool) {
	of, now := pullSubject(p.client, q), p.seat.member.Clock.Now()
	return recall(p.seat, &p.seat.pulls, of, p.seat.now(of.repo), func(a pullAnswer) bool {
		return now.Sub(a.came) <= snapshotLife && (a.err != nil || a.value.Talk != nil || a.asked == q.Stamp)
	})
}

func (p sharedPulls) read(ctx context.Context, wanted map[subject]forge.PullQuery) map[subject]pullAnswer {
	if len(wanted) == 0 {
		return nil
	}
	for of, in := range p.seat.plan.pulls {
		// Where each costs its own requests, none is read that a later agent may not get to use.
		if _, asked := wanted[of]; !asked && of.client == p.client && in.batched && len(p.seat.pulls[of]) == 0 {
			wanted[of] = in.pull
		}
	}
	queries := slices.SortedFunc(maps.Values(wanted), func(a, b forge.PullQuery) int {
		return cmp.Or(cmp.Compare(a.Repo.Key(), b.Repo.Key()), cmp.Compare(a.Number, b.Number))
	})
	began := make([]moment, len(queries))
	for i, q := range queries {
		began[i] = p.seat.now(q.Repo.Key())
	}
	read := map[subject]pullAnswer{}
	for i, result := range p.Pulls.Snapshots(ctx, queries) {
		of := pullSubject(p.client, queries[i])
		read[of] = keep(p.seat, &p.seat.pulls, of, pullAnswer{moment: began[i], asked: queries[i].Stamp, value: result.Pull, err: result.Err})
	}
	return read
}

// copyPull is a snapshot for an agent that has seen the talk behind stamp.
func copyPull(pull forge.Pull, stamp string) forge.Pull {
	pull.Checks, pull.Missing, pull.Reviews = slices.Clone(pull.Checks), slices.Clone(pull.Missing), slices.Clone(pull.Reviews)
	if talk := pull.Talk; talk != nil && talk.Stamp != stamp {
		own := *talk
		own.Comments, own.Threads = slices.Clone(talk.Comments), slices.Clone(talk.Threads)
		pull.Talk = &own
	} else {
		pull.Talk = nil
	}
	return pull
}

// PullForBranch is asked when the items have changed, so the answer must follow them.
func (p sharedPulls) PullForBranch(ctx context.Context, repo forge.Repo, owner, branch string) (int, error) {
	return inOrder(p.seat, &p.seat.branches, about(p.client, repo, owner+":"+branch), func() (int, error) {
		return p.Pulls.PullForBranch(ctx, repo, owner, branch)
	})
}

func (p sharedPulls) Explain(ctx context.Context, repo forge.Repo, check forge.Check) (forge.Check, error) {
	a := once(p.seat, &p.seat.explained, about(p.client, repo, fmt.Sprint(check)), nil, func() (forge.Check, error) {
		return p.Pulls.Explain(ctx, repo, check)
	})
	return a.value, a.err
}

type sharedRuns struct {
	runs   forge.Runs
	seat   *seat
	client *forge.Client
}

// Runs is shared between equal questions only. Widening one would void its tag,
// and turn a free read into a charged one.
func (r sharedRuns) Runs(ctx context.Context, repo forge.Repo, query forge.RunQuery) (forge.Batch[forge.Run], error) {
	a := once(r.seat, &r.seat.runs, about(r.client, repo, fmt.Sprintf("%+v", query)), nil, func() (forge.Batch[forge.Run], error) {
		return r.runs.Runs(ctx, repo, query)
	})
	a.value.Rows = slices.Clone(a.value.Rows)
	return a.value, a.err
}

func (r sharedRuns) FailedJobs(ctx context.Context, repo forge.Repo, run forge.Run) ([]forge.Check, error) {
	a := once(r.seat, &r.seat.jobs, about(r.client, repo, fmt.Sprint(run)), nil, func() ([]forge.Check, error) {
		return r.runs.FailedJobs(ctx, repo, run)
	})
	return slices.Clone(a.value), a.err
}
