package ghext

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

var _ forge.PullOutliner = (*adapter)(nil)

type restPull struct {
	Number    int
	URL       string `json:"html_url"`
	State     string
	Merged    bool
	User      *actor
	Head      struct{ SHA string }
	CreatedAt time.Time `json:"created_at"`
}

// PullOutline returns only a pull request's state and head. It costs one REST request.
func (a *adapter) PullOutline(ctx context.Context, repo forge.Repo, number int) (forge.Pull, error) {
	req := request{action: "read " + itemName(repo, number), path: fmt.Sprintf("pulls/%d", number)}
	found, r, err := fetch[restPull](ctx, a, repo, req)
	if err == nil && found.Number != number {
		err = notAPIError(req, r)
	}
	if err != nil {
		return forge.Pull{}, err
	}

	pull := forge.Pull{Number: number, State: forge.PullState(found.State), Head: found.Head.SHA, Now: r.began}
	if found.Merged {
		pull.State = forge.PullMerged
	}
	return pull, nil
}

// listBranchPullsByREST is listBranchPulls without GraphQL. REST takes one head owner for each request,
// so it tries the only ones that can rank: owner, the repository's owner and this login.
func (a *adapter) listBranchPullsByREST(
	ctx context.Context, repo forge.Repo, owner, branch string,
) (branchPulls, error) {
	viewer, err := a.Login(ctx)
	if err != nil {
		return branchPulls{}, err
	}
	info, err := a.Resolve(ctx, repo)
	if err != nil {
		return branchPulls{}, err
	}

	pulls := branchPulls{viewer: viewer, now: info.Now}
	asked := map[string]bool{"": true}
	for _, from := range []string{owner, info.Repo.Owner, viewer} {
		if asked[strings.ToLower(from)] || len(pulls.candidates) > 0 {
			continue
		}
		asked[strings.ToLower(from)] = true

		path := "pulls?state=open&head=" + url.QueryEscape(from+":"+branch) + "&"
		rows, err := listAll[restPull](ctx, a, repo, "pull requests", path)
		if err != nil {
			return branchPulls{}, err
		}
		for _, row := range rows {
			pulls.candidates = append(pulls.candidates, branchCandidate{
				Number:              row.Number,
				URL:                 row.URL,
				CreatedAt:           row.CreatedAt,
				Author:              row.User,
				IsCrossRepository:   !strings.EqualFold(from, info.Repo.Owner),
				HeadRepositoryOwner: &actor{Login: from},
			})
		}
	}
	return pulls, nil
}
