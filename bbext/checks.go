package bbext

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// buildStatus is what Pipelines or another CI system reports about a commit.
type buildStatus struct {
	Key         string `json:"key"`
	Name        string `json:"name"`
	State       string `json:"state"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Commit      commit `json:"commit"`
	Links       struct {
		Commit struct {
			Href string `json:"href"`
		} `json:"commit"`
	} `json:"links"`
	UpdatedOn time.Time `json:"updated_on"`
}

var buildNumberPrefix = regexp.MustCompile(`^Pipeline #\d+`)

// name returns the status's name without the build number that Pipelines adds, which changes with every push.
func (s buildStatus) name() string {
	return buildNumberPrefix.ReplaceAllString(cmp.Or(s.Name, s.Key), "Pipeline")
}

// isForCommit reports whether the status belongs to the commit. It compares by prefix, since either
// hash may be abbreviated.
func (s buildStatus) isForCommit(head string) bool {
	hash := cmp.Or(s.Commit.Hash, path.Base(s.Links.Commit.Href))
	return strings.HasPrefix(hash, head) || strings.HasPrefix(head, hash)
}

// readChecks returns the checks on a pull request's head. If they cannot be read and trying again would
// not help, it returns the reason in unavailable.
func (a *adapter) readChecks(
	ctx context.Context, repo forge.Repo, p fetchedPull,
) (checks []forge.Check, unavailable string, err error) {
	if p.Source.Commit.Hash == "" {
		return nil, "Bitbucket no longer shows the head commit; its fork may have been deleted", nil
	}

	r := requestForPull(repo, p.ID, "/statuses", "read the build statuses of")
	r.query = url.Values{"pagelen": {strconv.Itoa(longPageSize)}, "sort": {"created_on"}}
	rows, err := listAll[buildStatus](ctx, a, r)
	if forge.Is(err, forge.LoginNeeded, forge.Forbidden, forge.NotFound) {
		return nil, err.Error(), nil
	}

	checks = checksFromStatuses(rows, p.Source.Commit.Hash)
	if err == nil && p.state() == forge.PullOpen {
		a.markHeldChecks(ctx, repo, p, rows, checks)
	}
	return checks, "", err
}

// latestStatuses returns the latest status of each key on head.
func latestStatuses(rows []buildStatus, head string) map[string]buildStatus {
	latest := map[string]buildStatus{}
	for _, s := range rows {
		if s.isForCommit(head) && !s.UpdatedOn.Before(latest[s.Key].UpdatedOn) {
			latest[s.Key] = s
		}
	}
	return latest
}

// checksFromStatuses returns a check for each status key on head. A stopped build counts as failed,
// unless another build of the same name was not stopped.
func checksFromStatuses(rows []buildStatus, head string) []forge.Check {
	latest := latestStatuses(rows, head)
	ran := map[string]bool{}
	for _, s := range latest {
		ran[s.name()] = ran[s.name()] || s.State != "STOPPED"
	}

	var checks []forge.Check
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		s := latest[key]
		check := forge.Check{ID: key, Name: s.name(), State: forge.CheckFailed, Finished: s.UpdatedOn.UTC()}
		if u, err := url.Parse(s.URL); err == nil && u.IsAbs() {
			check.URL = s.URL
		}
		switch s.State {
		case "SUCCESSFUL":
			check.State = forge.CheckPassed
		case "FAILED":
			check.Reason = s.Description
		case "STOPPED":
			if ran[check.Name] {
				continue
			}
			check.Reason = "stopped"
			check.Cancelled = true
		default:
			check.State = forge.CheckPending
			check.Finished = time.Time{}
		}
		checks = append(checks, check)
	}
	return checks
}
