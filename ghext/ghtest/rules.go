package ghtest

import (
	"net/http"
	"slices"
)

// Rules are the conditions for a merge into the default branch.
type Rules struct {
	Checks []string
	// UpToDate is part of GitHub's rule on checks, so a client can read it only beside some Checks.
	UpToDate       bool
	Approvals      int
	ResolveThreads bool
	// DismissStale dismisses approvals on a push or a change of base.
	DismissStale bool
}

// Require makes checks required, through branch protection.
func (w *World) Require(checks ...string) { w.Protect(Rules{Checks: checks}) }

// Protect sets branch protection, which only an administrator can read in full.
func (w *World) Protect(rules Rules) { w.Server.withLock(func() { w.repo.protection = &rules }) }

// SetRuleset sets a ruleset. It adds to branch protection and does not show there.
func (w *World) SetRuleset(rules Rules) { w.Server.withLock(func() { w.repo.ruleset = &rules }) }

// rules returns the branch protection and the ruleset combined.
func (r *repo) rules() (all Rules) {
	for _, rules := range []*Rules{r.protection, r.ruleset} {
		if rules != nil {
			all = Rules{
				Checks:         slices.Concat(all.Checks, rules.Checks),
				UpToDate:       all.UpToDate || rules.UpToDate,
				Approvals:      max(all.Approvals, rules.Approvals),
				ResolveThreads: all.ResolveThreads || rules.ResolveThreads,
				DismissStale:   all.DismissStale || rules.DismissStale,
			}
		}
	}
	return all
}

// rules returns the rules of a pull request's base. Only the default branch has any.
func (it *item) rules() Rules {
	if it.pull.baseBranch != defaultBranch {
		return Rules{}
	}
	return it.repo.rules()
}

func requiredChecksJSON(rules *Rules) object {
	return object{
		"contexts": append([]string{}, rules.Checks...),
		"checks":   mapSlice(rules.Checks, func(name string) object { return object{"context": name, "app_id": nil} }),
	}
}

func (c *call) getProtection() *reply {
	rules := c.repo.protection
	if !c.hasRole(Admin) {
		return notFound()
	}
	if rules == nil || c.params["branch"] != defaultBranch {
		return errorReply(http.StatusNotFound, "Branch not protected")
	}

	return ok(object{
		"required_status_checks":           requiredChecksJSON(rules).with(object{"strict": rules.UpToDate}),
		"required_conversation_resolution": object{"enabled": rules.ResolveThreads},
		"required_pull_request_reviews": object{
			"required_approving_review_count": rules.Approvals,
			"dismiss_stale_reviews":           rules.DismissStale,
			"require_code_owner_reviews":      false,
		},
	})
}

// renderRules renders a branch's ruleset as a list. It holds the rule on checks and the rule on reviews, if
// the ruleset has them.
func renderRules[T any](r *repo, branch string, checks, reviews func(*Rules) T) []T {
	out := []T{}
	if rules := r.ruleset; rules != nil && branch == defaultBranch {
		if len(rules.Checks) > 0 {
			out = append(out, checks(rules))
		}
		if rules.Approvals > 0 || rules.ResolveThreads || rules.DismissStale {
			out = append(out, reviews(rules))
		}
	}
	return out
}

func (c *call) listRules() *reply {
	rule := func(kind string, parameters object) object {
		return object{
			"type":                kind,
			"parameters":          parameters,
			"ruleset_id":          1,
			"ruleset_source_type": "Repository",
			"ruleset_source":      c.repo.fullName(),
		}
	}
	checksRule := func(rules *Rules) object {
		checks := mapSlice(rules.Checks, func(name string) object { return object{"context": name} })
		return rule("required_status_checks", object{
			"strict_required_status_checks_policy": rules.UpToDate,
			"required_status_checks":               checks,
		})
	}
	reviewsRule := func(rules *Rules) object {
		return rule("pull_request", object{
			"required_approving_review_count":   rules.Approvals,
			"required_review_thread_resolution": rules.ResolveThreads,
			"dismiss_stale_reviews_on_push":     rules.DismissStale,
			"require_code_owner_review":         false,
			"require_last_push_approval":        false,
		})
	}

	return ok(renderRules(c.repo, c.params["branch"], checksRule, reviewsRule))
}
