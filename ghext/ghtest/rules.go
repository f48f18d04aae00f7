package ghtest

import (
	"net/http"
	"slices"
)

// Rules guard the default branch.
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

// rules is what protection and the ruleset ask for together.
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

// rules is what the base of a pull request asks of it.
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
			"required_approving_review_count": rules.Approvals, "dismiss_stale_reviews": rules.DismissStale,
			"require_code_owner_reviews": false,
		},
	})
}

// renderRules renders the rules of a branch's ruleset: the one on checks and the one
// on reviews, as far as it has them.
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
		return object{"type": kind, "parameters": parameters, "ruleset_id": 1, "ruleset_source_type": "Repository", "ruleset_source": c.repo.fullName()}
	}
	return ok(renderRules(c.repo, c.params["branch"], func(rules *Rules) object {
		return rule("required_status_checks", object{
			"strict_required_status_checks_policy": rules.UpToDate,
			"required_status_checks":               mapSlice(rules.Checks, func(name string) object { return object{"context": name} }),
		})
	}, func(rules *Rules) object {
		return rule("pull_request", object{
			"required_approving_review_count": rules.Approvals, "required_review_thread_resolution": rules.ResolveThreads,
			"dismiss_stale_reviews_on_push": rules.DismissStale,
			"require_code_owner_review":     false, "require_last_push_approval": false,
		})
	}))
}

func (c *call) refNode(r *repo, branch string) any {
	if r.branches[branch] == nil {
		return nil
	}
	ref := object{
		"name": branch, "prefix": "refs/heads/", "target": r.branches[branch], "refUpdateRule": nil, "branchProtectionRule": nil,
		"rules": connectionField("RepositoryRule", func(args) []node { return ruleNodes(r, branch) }),
		"compare": resolver(func(a args) any {
			head := r.resolveRef(a.text("headRef"))
			if head == nil {
				return notResolved("a head ref '%s'.", a.text("headRef"))
			}
			return node{"Comparison", object{"behindBy": head.commitsBehind(r.branches[branch])}}
		}),
	}
	if rules := r.protection; rules != nil && branch == defaultBranch {
		shared := object{
			"pattern": branch, "requiredStatusCheckContexts": rules.Checks, "requiredApprovingReviewCount": rules.Approvals,
			"requiresConversationResolution": rules.ResolveThreads, "requiresCodeOwnerReviews": false,
		}
		ref["refUpdateRule"] = node{"RefUpdateRule", shared}
		if r.role(c.actor) == Admin {
			ref["branchProtectionRule"] = node{"BranchProtectionRule", object{
				"id":                   "BPR_" + r.nodeID,
				"requiresStatusChecks": len(rules.Checks) > 0, "requiresStrictStatusChecks": rules.UpToDate, "requiresApprovingReviews": rules.Approvals > 0,
				"requiredStatusChecks": mapSlice(rules.Checks, func(name string) node {
					return node{"RequiredStatusCheckDescription", object{"context": name, "app": nil}}
				}),
			}.with(shared)}
		}
	}
	ref["id"] = refPrefix + r.nodeID + ":" + branch
	return node{"Ref", ref}
}

func ruleNodes(r *repo, branch string) []node {
	rule := func(kind string, parameters node) node {
		ruleset := node{"RepositoryRuleset", object{"name": branch, "enforcement": "ACTIVE"}}
		return node{"RepositoryRule", object{"id": "RRU_" + kind, "type": kind, "parameters": parameters, "repositoryRuleset": ruleset}}
	}
	return renderRules(r, branch, func(rules *Rules) node {
		return rule("REQUIRED_STATUS_CHECKS", node{"RequiredStatusChecksParameters", object{
			"strictRequiredStatusChecksPolicy": rules.UpToDate,
			"requiredStatusChecks": mapSlice(rules.Checks, func(name string) node {
				return node{"StatusCheckConfiguration", object{"context": name, "integrationId": nil}}
			}),
		}})
	}, func(rules *Rules) node {
		return rule("PULL_REQUEST", node{"PullRequestParameters", object{
			"requiredApprovingReviewCount": rules.Approvals, "requiredReviewThreadResolution": rules.ResolveThreads,
		}})
	})
}
