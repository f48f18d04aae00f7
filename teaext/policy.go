package teaext

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// refusalTTL is how long a login that was refused the admins' rules does not ask again.
const refusalTTL = time.Hour

// branchPolicy is what this login knows of a base branch's protection. The zero value knows nothing.
type branchPolicy struct {
	publicRules
	// admin is zero unless the login can read it and it matters to the pull request.
	admin adminRules
}

// adminRules is the part of a branch's protection that only admins may read.
type adminRules struct {
	Name           string `json:"rule_name"`
	BlocksOutdated bool   `json:"block_on_outdated_branch"`
	IgnoresStale   bool   `json:"ignore_stale_approvals"`
}

func (a adminRules) known() bool { return a.Name != "" }

// protections are the rules of all of a repository's branches.
type protections []adminRules

func (protections) valid() bool { return true }

// readPolicy reads the protection of a pull request's base. It asks for the admins' part
// only if the branch seems to be behind or an approval is stale.
func (c *client) readPolicy(
	ctx context.Context, repo forge.Repo, p pull, reviews []review, shared *branchRulesCache,
) (branchPolicy, error) {
	public, err := readOnce(&shared.rules, repo, p.Base.Ref, func() (publicRules, error) {
		return c.readPublicRules(ctx, repo, p.Base.Ref)
	})
	if forge.Is(err, forge.Forbidden, forge.NotFound) {
		return branchPolicy{}, nil
	}
	if err != nil {
		return branchPolicy{}, err
	}

	staleMatters := public.Approvals > 0 && slices.ContainsFunc(latestVerdicts(reviews), review.staleApproval)
	adminRulesMatter := p.seemsBehind() || staleMatters
	if public.RuleName == "" || !adminRulesMatter {
		return branchPolicy{publicRules: public}, nil
	}
	admin, err := readOnce(&shared.adminRules, repo, p.Base.Ref, func() (adminRules, error) {
		return c.readAdminRules(ctx, repo, public.RuleName)
	})
	return branchPolicy{publicRules: public, admin: admin}, err
}

// readAdminRules returns the named rule, or the zero value if the login may not read it.
// That can happen to an admin too, whose token is limited.
func (c *client) readAdminRules(ctx context.Context, repo forge.Repo, name string) (adminRules, error) {
	login, err := c.credential()
	if err != nil {
		return adminRules{}, err
	}
	key := login.cacheKey("refused-rules-" + forge.Digest(repo.Key()))
	now := c.env.Clock.Now()
	refusedAt := forge.LoadMemo[time.Time](c.env.Memo, key)
	if now.Sub(refusedAt).Abs() < refusalTTL {
		return adminRules{}, nil
	}

	all, _, err := fetch[protections](ctx, c, getRequest(repo, "branch_protections"))
	if forge.Is(err, forge.Forbidden, forge.NotFound) {
		forge.StoreMemo(c.env.Memo, key, now)
		return adminRules{}, nil
	}

	for _, rule := range all {
		if rule.Name == name {
			return rule, nil
		}
	}
	return adminRules{}, err
}

// apply sets the fields of a snapshot that depend on the base's rules for checks and reviews.
func (p branchPolicy) apply(out *forge.Pull, statuses commitStatuses, reviews []review) {
	var warned []string // the required checks in the state "warning"
	for i, s := range statuses.latest {
		required := p.requires(s.Context)
		out.Checks[i].Required = required
		if required && s.State == stateWarning {
			warned = append(warned, s.Context)
		}
	}
	if out.ChecksUnavailable == "" {
		out.Missing = p.missingChecks(out.Checks)
	}

	allReviews := latestVerdicts(reviews)
	freshReviews := slices.DeleteFunc(slices.Clone(allReviews), review.staleApproval)
	needsStale := !p.reviewsMet(freshReviews)

	checksMet := p.checksMet(out.Checks) && (len(warned) == 0 || !statuses.warningBlocks)
	out.ReviewsMet = p.reviewsMet(allReviews) && (!needsStale || !p.admin.IgnoresStale)
	out.Allowed = out.Merge == forge.MergeClean && checksMet && out.ReviewsMet
	if !out.Allowed {
		return
	}

	if needsStale && !p.admin.known() {
		out.Warnings = append(out.Warnings, "an approval that it needs is stale")
	}
	if statuses.anyFailed() {
		// A failure hides whether the server counts a warning as a success.
		for _, name := range warned {
			out.Warnings = append(out.Warnings, fmt.Sprintf("the required check %s ended with a warning", name))
		}
	}
}
