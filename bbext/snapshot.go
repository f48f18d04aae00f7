package bbext

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
)

const maxParallelPulls = 4

// fetchedPull is a pull request with the time at which it was read.
type fetchedPull struct {
	pull
	now time.Time
}

// Snapshots reads the state of each pull request, several at a time. The results are in the order of
// the queries.
func (a *adapter) Snapshots(ctx context.Context, queries []forge.PullQuery) []forge.PullResult {
	numbers := map[forge.Repo][]int{}
	for _, q := range queries {
		numbers[q.Repo] = append(numbers[q.Repo], q.Number)
	}

	known := map[forge.Repo]map[int]fetchedPull{}
	for repo := range numbers {
		known[repo] = a.readPullList(ctx, repo, numbers[repo])
	}

	results := make([]forge.PullResult, len(queries))
	slots := make(chan struct{}, maxParallelPulls)
	var running sync.WaitGroup
	for i, q := range queries {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			if snapshot, err := a.snapshot(ctx, q, known[q.Repo][q.Number]); err != nil {
				results[i].Err = err
			} else {
				results[i].Pull = snapshot
			}
		})
	}
	running.Wait()
	return results
}

// readPullList reads several open pull requests in one request. The API promises neither the filter nor
// the participants, so any that it cannot supply, for whatever reason, is left out and read alone
// later.
func (a *adapter) readPullList(ctx context.Context, repo forge.Repo, numbers []int) map[int]fetchedPull {
	const feature = "pull list"
	if len(numbers) < 2 || a.featureMissing(feature, repo) {
		return nil
	}

	var terms []string
	for _, n := range numbers {
		terms = append(terms, "id="+strconv.Itoa(n))
	}

	r := listPullsRequest(repo, "("+strings.Join(terms, " OR ")+")")
	r.query.Set("fields", "+values.participants,+values.draft,+values.queued")
	rows, now, err := fetch[page[pull]](ctx, a, r)
	found := map[int]fetchedPull{}
	for _, p := range rows.Values {
		if p.valid() && p.Participants != nil {
			found[p.ID] = fetchedPull{pull: p, now: now}
		}
	}
	if forge.Is(err, forge.Refused) || len(found) < len(rows.Values) {
		a.markFeatureMissing(feature, repo)
	}
	return found
}

// snapshot reads everything about one pull request. p is zero unless readPullList has supplied it. No
// read is skipped because of updated_on, which a status, a resolved thread or a moved base may leave
// unchanged.
func (a *adapter) snapshot(ctx context.Context, q forge.PullQuery, p fetchedPull) (s forge.Pull, err error) {
	if p.ID == 0 {
		p.pull, p.now, err = fetch[pull](ctx, a, requestForPull(q.Repo, q.Number, "", "read"))
		if err != nil {
			return s, err
		}
	}

	s = forge.Pull{
		ID:         strconv.Itoa(p.ID),
		RepoID:     p.Destination.Repository.UUID,
		Number:     p.ID,
		URL:        pullURL(q.Repo, p.ID),
		Title:      p.Title,
		State:      p.state(),
		Draft:      p.Draft,
		Now:        p.now,
		Head:       p.Source.Commit.Hash,
		Base:       p.Destination.Commit.Hash,
		BaseBranch: p.Destination.Branch.Name,
	}

	s.Checks, s.ChecksUnavailable, err = a.readChecks(ctx, q.Repo, p)
	if err != nil {
		return s, err
	}
	s.Reviews, err = a.readReviews(ctx, q.Repo, p.pull)
	if err != nil {
		return s, err
	}

	discussion, err := a.readDiscussion(ctx, q.Repo, p.ID)
	if err != nil {
		return s, err
	}

	discussion.Stamp = forge.Digest(fmt.Sprintf("%#v %#v", discussion, s.Reviews))
	if discussion.Stamp != q.Stamp || q.Recheck {
		s.Talk = &discussion
	}
	if s.State != forge.PullOpen {
		return s, nil
	}

	s.AwaitedReviewers = awaitedReviewers(p.Participants)
	status, err := a.readMergeStatus(ctx, q.Repo, p.pull)
	s.Merge = status.merge
	s.MustUpdate = status.mustUpdate
	s.Warnings = status.warnings
	canMerge := !status.blocked && status.merge != forge.MergeConflict
	s.Allowed = canMerge && !p.Draft && !p.Queued && allApproved(s.Reviews)
	return s, err
}

// Explain returns the check unchanged, because a build status has no further detail to fetch.
func (a *adapter) Explain(_ context.Context, _ forge.Repo, check forge.Check) (forge.Check, error) {
	return check, nil
}
