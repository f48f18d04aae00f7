package bbext

import (
	"context"
	"net/http"

	"gh-monitor/cycle/forge"
)

// permissionCheck is the type of the check on whether this login may merge. It says nothing about the
// pull request.
const permissionCheck = "current_user_permission_check"

// mergeCheck is the result of one of the repository's conditions for merging.
type mergeCheck struct {
	Type     string `json:"type"`
	Status   string `json:"status"`
	Reason   string `json:"reason"`
	Blocking bool   `json:"blocking"`
	Check    struct {
		Kind string `json:"kind"` // of a standard check
		Name string `json:"name"` // of a custom one
	} `json:"check"`
}

// mergeStatus says whether a pull request can be merged, and what prevents it.
type mergeStatus struct {
	merge      forge.Merge
	blocked    bool
	mustUpdate bool // the branch is too far behind its base
	warnings   []string
}

// mergeStatusFromChecks sums up the merge checks of a pull request.
func mergeStatusFromChecks(checks []mergeCheck, openTasks int) mergeStatus {
	status := mergeStatus{warnings: mergeWarnings(checks, openTasks)}
	for _, c := range checks {
		if c.Blocking && c.Type != permissionCheck {
			status.blocked = true
		}
		if c.Blocking && c.Status == "FAILED" && c.Check.Kind == commitsBehind {
			status.mustUpdate = true
		}

		if c.Type != "git_mergeability_check" {
			continue
		}
		switch {
		case c.Status == "PASSED":
			status.merge = forge.MergeClean
		case c.Status == "FAILED" && c.Reason == "conflicts":
			status.merge = forge.MergeConflict
		}
	}
	return status
}

// readMergeStatus reads the merge checks, or the list of conflicts if they are unavailable. The pull
// request has just been read, so a refusal here never means that access was lost.
func (a *adapter) readMergeStatus(ctx context.Context, repo forge.Repo, p pull) (mergeStatus, error) {
	const feature = "merge checks"
	// Where the rules can never be read, open tasks are the one sign of a block.
	v := mergeStatus{blocked: p.TaskCount > 0}
	if !a.featureMissing(feature, repo) {
		r := requestForPull(repo, p.ID, "/mergeability/checks", "read the merge checks of")
		r.rateLimitGroup = feature
		checks, err := listAll[mergeCheck](ctx, a, r)
		unsupported := isDeniedOrMissing(err) && (hasStatus(err, http.StatusNotFound) || !forge.Is(err, forge.Unavailable))
		switch {
		case err == nil:
			return mergeStatusFromChecks(checks, p.TaskCount), nil
		case unsupported:
			a.markFeatureMissing(feature, repo)
		default:
			v.blocked = true // there may be rules, and a later read will tell
		}
	}

	var err error
	v.merge, err = a.readConflicts(ctx, repo, p.ID)
	return v, err
}

// readConflicts reports whether a pull request conflicts with its base, or MergeUnknown if Bitbucket
// does not say.
func (a *adapter) readConflicts(ctx context.Context, repo forge.Repo, number int) (forge.Merge, error) {
	const feature = "conflicts"
	if a.featureMissing(feature, repo) {
		return forge.MergeUnknown, nil
	}

	files, _, err := fetch[page[struct{}]](ctx, a, requestForPull(repo, number, "/conflicts", "read the conflicts of"))
	switch {
	case err == nil && len(files.Values) > 0:
		return forge.MergeConflict, nil
	case err == nil:
		return forge.MergeClean, nil
	case ctx.Err() != nil || forge.Is(err, forge.RateLimited):
		return forge.MergeUnknown, err
	case forge.Is(err, forge.LoginNeeded, forge.Forbidden): // a 404 may be this pull request's alone
		a.markFeatureMissing(feature, repo)
	}
	return forge.MergeUnknown, nil
}
