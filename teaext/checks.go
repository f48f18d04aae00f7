package teaext

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

type status struct {
	record
	Context     string    `json:"context"`
	State       string    `json:"status"`
	Description string    `json:"description"`
	URL         string    `json:"target_url"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// checks ignores the forge's own verdict, which covers one page only.
func (c *client) checks(ctx context.Context, repo forge.Repo, sha string) ([]forge.Check, error) {
	if sha == "" {
		return nil, forge.Errorf(forge.NotFound, "push its branch again", "the pull request has no head commit")
	}
	statuses, _, err := list[status]{what: "checks", req: get(repo, "commits/%s/status", url.PathEscape(sha)), field: "statuses"}.read(ctx, c)
	// Two passes over the pages can catch two states of one check.
	latest := map[string]status{}
	for _, s := range statuses {
		if old, ok := latest[s.Context]; !ok || s.ID > old.ID {
			latest[s.Context] = s
		}
	}
	var checks []forge.Check
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		s := latest[name]
		check := forge.Check{Name: name, State: checkState(s.State), URL: c.absolute(s.URL)}
		if check.State != forge.CheckPending {
			check.Finished = s.UpdatedAt.UTC()
		}
		if check.State == forge.CheckFailed {
			check.Reason = s.Description
		}
		checks = append(checks, check)
	}
	return checks, err
}

// checkState reads the word of a status or a job. Gitea accepts any word for a
// status, and counts one that it does not know as pending.
func checkState(word string) forge.CheckState {
	switch word {
	case "success", "skipped", "warning":
		return forge.CheckPassed
	case "failure", "error", "cancelled":
		return forge.CheckFailed
	}
	return forge.CheckPending
}

// absolute completes the links of Actions jobs, which start at the host's root.
func (c *client) absolute(link string) string {
	base, baseErr := url.Parse(c.login.URL + "/")
	target, err := url.Parse(link)
	if link == "" || cmp.Or(baseErr, err) != nil {
		return ""
	}
	return base.ResolveReference(target).String()
}
