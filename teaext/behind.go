package teaext

import (
	"context"
	"strconv"

	"gh-monitor/cycle/forge"
)

// seemsBehind reports whether the base has moved past the merge base. For a moment after
// a push, the forge shows the new head with the old merge base, so it may be wrong.
func (p pull) seemsBehind() bool {
	return p.MergeBase != "" && p.Base.SHA != "" && p.MergeBase != p.Base.SHA
}

// applyOutdatedRule updates a snapshot whose branch is behind its base. It blocks the merge if the base
// requires an up-to-date branch, and adds a warning if the base may require one.
func (c *client) applyOutdatedRule(
	ctx context.Context, repo forge.Repo, p pull, base branchPolicy, out *forge.Pull,
) error {
	mayBlock := base.Protected && !base.admin.known() && out.Allowed
	ruleMatters := base.admin.BlocksOutdated || mayBlock
	if !ruleMatters || !p.seemsBehind() {
		return nil
	}

	behind, err := c.confirmBehind(ctx, repo, p)
	if mustReport(ctx, err) {
		return err
	}

	// Any other failure must not hide the rest of the snapshot. A fork's new head, for
	// one, is a 500 until it has been copied to the base's repository.
	switch {
	case base.admin.BlocksOutdated:
		// Even if the branch has just caught up, the forge refuses a merge until it has noticed.
		out.Allowed = false
		out.Warnings = nil
		out.MustUpdate = behind
	case behind || err != nil:
		out.Warnings = append(out.Warnings, "the branch is behind "+p.Base.Ref)
	}
	return nil
}

// commit is a row of a list of commits.
type commit struct {
	SHA string `json:"sha"`
}

type commits []commit

func (commits) valid() bool { return true }

// confirmBehind reports whether the base has a commit that the head lacks. The answer for two commits
// never changes, so a yes is cached and an idle poll does not ask again.
func (c *client) confirmBehind(ctx context.Context, repo forge.Repo, p pull) (bool, error) {
	login, err := c.credential()
	if err != nil {
		return false, err
	}
	key := login.cacheKey("behind-" + forge.Digest(repo.Key(), strconv.Itoa(p.Number)))
	pair := p.Head.SHA + " " + p.Base.SHA
	if forge.LoadMemo[string](c.env.Memo, key) == pair {
		return true, nil
	}

	req := getRequest(repo, "commits").with("sha", p.Base.SHA).with("not", p.Head.SHA).page(1, 1)
	for _, costly := range []string{"stat", "files", "verification"} {
		req = req.with(costly, "false")
	}

	missingCommits, _, err := fetch[commits](ctx, c, req)
	if err != nil || len(missingCommits) == 0 {
		return false, err
	}
	forge.StoreMemo(c.env.Memo, key, pair)
	return true, nil
}
