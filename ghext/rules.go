package ghext

import (
	"slices"

	"gh-monitor/cycle/forge"
)

const protectionFields = "requiredStatusCheckContexts requiredApprovingReviewCount requiresConversationResolution"

var (
	rulesField = connectionField{
		parentType: "Ref",
		field:      "rules",
		nodes: `parameters {
... on RequiredStatusChecksParameters { strictRequiredStatusChecksPolicy requiredStatusChecks { context } }
... on PullRequestParameters { requiredApprovingReviewCount requiredReviewThreadResolution }
}`,
	}

	baseFields = `id target { oid }
refUpdateRule { ` + protectionFields + ` }
branchProtectionRule { id requiresStatusChecks requiresStrictStatusChecks ` + protectionFields + ` }
` + rulesField.first(100)
)

// baseNode holds the rules of a base branch. Any reader sees its rulesets and refUpdateRule, which is
// the classic protection that applies to that reader. Only an admin, who may be exempt from it, sees
// branchProtectionRule.
type baseNode struct {
	ID                   string
	Target               struct{ Oid string }
	RefUpdateRule        protectionNode
	BranchProtectionRule struct {
		protectionNode
		ID                                               string
		RequiresStatusChecks, RequiresStrictStatusChecks bool
	}
	Rules connection[struct{ Parameters ruleParameters }]
}

// protectionNode is what both views of classic branch protection show.
type protectionNode struct {
	RequiredStatusCheckContexts    []string
	RequiredApprovingReviewCount   int
	RequiresConversationResolution bool
}

// ruleParameters is a ruleset's rule on checks, or its rule on reviews.
type ruleParameters struct {
	RequiredStatusChecks             []struct{ Context string }
	StrictRequiredStatusChecksPolicy bool

	RequiredApprovingReviewCount   int
	RequiredReviewThreadResolution bool
}

// mergeRules is what a base is known to require, by protection and rulesets together.
type mergeRules struct {
	checks          []string
	approvals       int
	upToDate        bool
	resolvedThreads bool
}

// rules combines the branch's classic protection and its rulesets.
func (b baseNode) rules() mergeRules {
	var rules mergeRules
	for _, p := range []protectionNode{b.RefUpdateRule, b.BranchProtectionRule.protectionNode} {
		rules.checks = append(rules.checks, p.RequiredStatusCheckContexts...)
		rules.approvals = max(rules.approvals, p.RequiredApprovingReviewCount)
		rules.resolvedThreads = rules.resolvedThreads || p.RequiresConversationResolution
	}
	// An up-to-date branch is required only if some check is required too.
	if p := b.BranchProtectionRule; p.RequiresStatusChecks && len(p.RequiredStatusCheckContexts) > 0 {
		rules.upToDate = p.RequiresStrictStatusChecks
	}

	for _, rule := range b.Rules.Nodes {
		p := rule.Parameters
		for _, check := range p.RequiredStatusChecks {
			rules.checks = append(rules.checks, check.Context)
			rules.upToDate = rules.upToDate || p.StrictRequiredStatusChecksPolicy
		}
		rules.approvals = max(rules.approvals, p.RequiredApprovingReviewCount)
		rules.resolvedThreads = rules.resolvedThreads || p.RequiredReviewThreadResolution
	}
	return rules
}

// hidesUpToDate reports whether the base may require an up-to-date branch by a
// setting that this login cannot read.
func (b baseNode) hidesUpToDate() bool {
	return b.BranchProtectionRule.ID == "" && len(b.RefUpdateRule.RequiredStatusCheckContexts) > 0
}

// mustResolveThreads reports whether the reviews suffice, but the base requires resolved threads and
// some are open.
func (n *pullNode) mustResolveThreads(pull forge.Pull) bool {
	if pull.State != forge.PullOpen || pull.Allowed || n.IsInMergeQueue || !n.BaseRef.rules().resolvedThreads {
		return false
	}
	someOpen := slices.ContainsFunc(n.ReviewThreads.Nodes, func(t threadNode) bool { return !t.IsResolved })
	return someOpen && pull.ReviewsMet
}

// reviewsSuffice reports whether a pull request has the approvals that it needs. It goes by GitHub's
// decision. That can be null even when changes are requested, and then the reviews are counted.
func reviewsSuffice(decision string, reviews []forge.Review, needed int) bool {
	if decision != "" {
		return decision == "APPROVED"
	}

	approvals := 0
	for _, review := range reviews {
		if review.Outsider {
			continue
		}
		if !review.Approved {
			return false
		}
		approvals++
	}
	return approvals >= needed
}
