package teaext

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

// The states of a commit status or a job that say more than checkState does.
const (
	stateWarning   = "warning"
	stateSkipped   = "skipped"
	stateCancelled = "cancelled"
)

// Actions reports a cancelled job as a failure and, on Forgejo, a skipped one as a success.
// These descriptions tell them apart. Unlike error messages, they are never translated.
const (
	cancelledDescription = "Has been cancelled"
	skippedDescription   = "Has been skipped"
)

// commitStatus is what Actions or another CI system reports about a commit.
type commitStatus struct {
	record
	Context     string    `json:"context"`
	State       string    `json:"status"`
	Description string    `json:"description"`
	URL         string    `json:"target_url"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// commitStatuses holds the statuses of one commit.
type commitStatuses struct {
	// latest holds one status for each check, sorted by name.
	latest []commitStatus
	// warningBlocks is set when the server shows that it does not take a warning for a
	// success. Forgejo sums such statuses up as "warning", and Gitea as "success".
	warningBlocks bool
}

func (s commitStatuses) anyFailed() bool {
	return slices.ContainsFunc(s.latest, func(one commitStatus) bool {
		return checkState(one.State) == forge.CheckFailed
	})
}

// readStatuses reads a commit's statuses. The forge's own combined state covers only one page, so it is
// used for nothing but warningBlocks.
func (c *client) readStatuses(ctx context.Context, repo forge.Repo, sha string) (commitStatuses, error) {
	var out commitStatuses
	if sha == "" {
		return out, forge.Errorf(forge.NotFound, "push its branch again", "the pull request has no head commit")
	}

	rows, _, err := pagedList[commitStatus]{
		noun:  "checks",
		req:   getRequest(repo, "commits/%s/status", url.PathEscape(sha)),
		field: "statuses",
		inspect: func(body []byte) {
			if gjson.GetBytes(body, "state").Str == stateWarning {
				out.warningBlocks = true
			}
		},
	}.readAll(ctx, c)

	// Two passes over the pages can catch two states of one check.
	latest := map[string]commitStatus{}
	for _, s := range rows {
		if old, ok := latest[s.Context]; !ok || s.ID > old.ID {
			latest[s.Context] = s
		}
	}

	for _, name := range slices.Sorted(maps.Keys(latest)) {
		out.latest = append(out.latest, latest[name])
	}
	return out, err
}

// toCheck converts a commit status.
func (c *client) toCheck(s commitStatus) forge.Check {
	check := forge.Check{Name: s.Context, State: checkState(s.State), URL: c.absoluteURL(s.URL)}
	switch check.State {
	case forge.CheckPassed:
		check.Finished = s.UpdatedAt.UTC()
		check.Skipped = s.State == stateSkipped || s.Description == skippedDescription
	case forge.CheckFailed:
		check.Finished = s.UpdatedAt.UTC()
		check.Reason = s.Description
		check.Cancelled = s.State == stateCancelled || s.Description == cancelledDescription
	}
	return check
}

// checkState converts the state of a commit status or a job. Gitea accepts any word for a status, and
// counts one that it does not know as pending.
func checkState(word string) forge.CheckState {
	switch word {
	case "success", stateSkipped, stateWarning:
		return forge.CheckPassed
	case "failure", "error", stateCancelled:
		return forge.CheckFailed
	}
	return forge.CheckPending
}

// absoluteURL resolves a link against the server's URL, since those of Actions jobs start at the host's
// root. It returns "" for an empty or invalid link.
func (c *client) absoluteURL(link string) string {
	base, baseErr := url.Parse(c.login.URL + "/")
	parsed, err := url.Parse(link)
	if link == "" || cmp.Or(baseErr, err) != nil {
		return ""
	}
	return base.ResolveReference(parsed).String()
}
