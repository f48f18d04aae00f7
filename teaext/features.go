package teaext

import (
	"context"
	"encoding/json"

	"gh-monitor/cycle/forge"
)

// repoFeatures says which parts of a repository are turned on.
type repoFeatures struct {
	repository
	Issues *bool `json:"has_issues"`
	Pulls  *bool `json:"has_pull_requests"`
	// Tracker is set where the issues are kept on another site. has_issues is true then.
	Tracker *json.RawMessage `json:"external_tracker"`
}

// noItems reports whether the repository says that it keeps neither issues nor pull requests.
func (u repoFeatures) noItems() bool {
	off := func(has *bool) bool { return has != nil && !*has }
	return off(u.Pulls) && (off(u.Issues) || u.Tracker != nil)
}

// endIfTurnedOff ends a list of items or comments that failed only because issues and pull
// requests are both turned off. It returns any other error. With one of the two off the
// lists just leave those out; with both, they answer 404 as if the repository were gone.
func (c *client) endIfTurnedOff(ctx context.Context, repo forge.Repo, state *resumeState, err error) error {
	if !forge.Is(err, forge.NotFound) {
		return err
	}

	found, r, lookUpErr := fetch[repoFeatures](ctx, c, getRequest(repo, ""))
	if lookUpErr != nil {
		return lookUpErr
	}
	if !found.noItems() {
		return err
	}

	state.setBegan(r.began)
	state.Listed = true
	return nil
}
