package teaext

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// job is a job of an Actions run. It has the fields of both forges.
type job struct {
	record
	Name   string `json:"name"`
	URL    string `json:"html_url"` // Forgejo 16 gives none
	Status string `json:"status"`
	// Gitea's.
	Conclusion  string    `json:"conclusion"`
	CompletedAt time.Time `json:"completed_at"`
	RunAttempt  int       `json:"run_attempt"`
	// Forgejo's.
	Attempt int `json:"attempt"`
}

// jobsField is the gjson path to a run's jobs: Gitea's field "jobs", or else Forgejo's bare array.
const jobsField = "[jobs,@this].0"

var _ forge.AttemptCounter = (*client)(nil)

// listJobs lists a run's jobs in the order of its page. It is empty on a Forgejo that cannot list them.
func (c *client) listJobs(ctx context.Context, repo forge.Repo, run forge.Run) ([]job, error) {
	req := getRequest(repo, "actions/runs/%s/jobs", url.PathEscape(run.ID))
	jobs, _, err := pagedList[job]{noun: "jobs", req: req, field: jobsField, unpaged: true}.readAll(ctx, c)
	if c.lacksRoute(ctx, repo, err) {
		return nil, nil
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs, err
}

// CountAttempts returns the highest attempt among the run's jobs, which are numbered even where the run is not.
func (c *client) CountAttempts(ctx context.Context, repo forge.Repo, run forge.Run) (int, error) {
	return readPinned(ctx, c, repo, func(name forge.Repo) (int, error) {
		return c.countAttempts(ctx, name, run)
	})
}

func (c *client) countAttempts(ctx context.Context, repo forge.Repo, run forge.Run) (int, error) {
	jobs, err := c.listJobs(ctx, repo, run)
	count := 1
	for _, j := range jobs {
		count = max(count, j.RunAttempt, j.Attempt)
	}
	return count, err
}

// FailedJobs lists the failed jobs of a run. It is empty on a Forgejo that cannot list jobs.
func (c *client) FailedJobs(ctx context.Context, repo forge.Repo, run forge.Run) ([]forge.Check, error) {
	return readPinned(ctx, c, repo, func(name forge.Repo) ([]forge.Check, error) {
		return c.failedJobs(ctx, name, run)
	})
}

func (c *client) failedJobs(ctx context.Context, repo forge.Repo, run forge.Run) ([]forge.Check, error) {
	jobs, err := c.listJobs(ctx, repo, run)
	var failed []forge.Check
	for position, j := range jobs {
		if checkState(j.Conclusion) != forge.CheckFailed && checkState(j.Status) != forge.CheckFailed {
			continue
		}
		check := forge.Check{ID: formatID(j.ID), Name: j.Name, State: forge.CheckFailed, URL: c.absoluteURL(j.URL)}
		check.Cancelled = j.Conclusion == stateCancelled || j.Status == stateCancelled
		if check.URL == "" {
			check.URL = fmt.Sprintf("%s/jobs/%d", run.URL, position)
		}
		if j.CompletedAt.Unix() > 0 {
			check.Finished = j.CompletedAt.UTC()
		}
		failed = append(failed, check)
	}
	return failed, err
}

// Explain adds an excerpt of an Actions job's log, if this login can find and read it.
func (c *client) Explain(ctx context.Context, repo forge.Repo, check forge.Check) (forge.Check, error) {
	log, err := readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) (string, bool, error) {
		log, err := c.jobLog(ctx, target.name, check)
		return log, log == "", err
	})
	if mustReport(ctx, err) {
		return check, err
	}
	// The forge answers 500 for a job that never ran, so no other failure is worth a retry.
	if log != "" {
		check.Log = logTail(log)
	}
	return check, nil
}

// jobLog returns the whole log of a check's job, or "" if there is none.
func (c *client) jobLog(ctx context.Context, repo forge.Repo, check forge.Check) (string, error) {
	id := check.ID
	if id == "" {
		var err error
		id, err = c.jobIDForLink(ctx, repo, check.URL)
		if id == "" {
			return "", err
		}
	}

	r, err := c.send(ctx, getRequest(repo, "actions/jobs/%s/logs", url.PathEscape(id)))
	if err != nil || strings.HasPrefix(r.header.Get("Content-Type"), "text/html") {
		return "", err
	}
	return string(r.body), nil
}

// jobIDForLink returns the id of the failed job that a commit status links to, or "" if it links to none.
func (c *client) jobIDForLink(ctx context.Context, repo forge.Repo, link string) (string, error) {
	wanted, ok := parseRunLink(link)
	if !ok {
		return "", nil
	}

	found, _, err := c.findRun(ctx, repo, wanted.run)
	if err != nil {
		return "", err
	}

	jobs, err := c.failedJobs(ctx, repo, found.toRun())
	for _, j := range jobs {
		if own, _ := parseRunLink(j.URL); own == wanted {
			return j.ID, nil
		}
	}
	return "", err
}
