package ghtest

// refNode returns a branch for GraphQL, or nil if there is none. Only an administrator gets its
// branchProtectionRule.
func (c *call) refNode(r *repo, branch string) any {
	if r.branches[branch] == nil {
		return nil
	}
	ref := object{
		"name":                 branch,
		"prefix":               "refs/heads/",
		"target":               r.branches[branch],
		"refUpdateRule":        nil,
		"branchProtectionRule": nil,
		"rules":                connectionField("RepositoryRule", func(args) []node { return ruleNodes(r, branch) }),
		"compare": resolver(func(a args) any {
			head := r.resolveRef(a.text("headRef"))
			if head == nil {
				return notResolved("a head ref '%s'.", a.text("headRef"))
			}
			return newNode("Comparison", object{"behindBy": head.commitsBehind(r.branches[branch])})
		}),
	}
	if rules := r.protection; rules != nil && branch == defaultBranch {
		shared := object{
			"pattern":                        branch,
			"requiredStatusCheckContexts":    rules.Checks,
			"requiredApprovingReviewCount":   rules.Approvals,
			"requiresConversationResolution": rules.ResolveThreads,
			"requiresCodeOwnerReviews":       false,
		}
		ref["refUpdateRule"] = newNode("RefUpdateRule", shared)
		if r.role(c.actor) == Admin {
			ref["branchProtectionRule"] = newNode("BranchProtectionRule", object{
				"id":                         "BPR_" + r.nodeID,
				"requiresStatusChecks":       len(rules.Checks) > 0,
				"requiresStrictStatusChecks": rules.UpToDate,
				"requiresApprovingReviews":   rules.Approvals > 0,
				"requiredStatusChecks": mapSlice(rules.Checks, func(name string) node {
					return newNode("RequiredStatusCheckDescription", object{"context": name, "app": nil})
				}),
			}.with(shared))
		}
	}

	ref["id"] = refPrefix + r.nodeID + ":" + branch
	return newNode("Ref", ref)
}

// ruleNodes returns the rules of a branch's ruleset for GraphQL.
func ruleNodes(r *repo, branch string) []node {
	rule := func(kind string, parameters node) node {
		ruleset := newNode("RepositoryRuleset", object{"name": branch, "enforcement": "ACTIVE"})
		return newNode("RepositoryRule", object{
			"id":                "RRU_" + kind,
			"type":              kind,
			"parameters":        parameters,
			"repositoryRuleset": ruleset,
		})
	}
	checksRule := func(rules *Rules) node {
		return rule("REQUIRED_STATUS_CHECKS", newNode("RequiredStatusChecksParameters", object{
			"strictRequiredStatusChecksPolicy": rules.UpToDate,
			"requiredStatusChecks": mapSlice(rules.Checks, func(name string) node {
				return newNode("StatusCheckConfiguration", object{"context": name, "integrationId": nil})
			}),
		}))
	}
	reviewsRule := func(rules *Rules) node {
		return rule("PULL_REQUEST", newNode("PullRequestParameters", object{
			"requiredApprovingReviewCount":   rules.Approvals,
			"requiredReviewThreadResolution": rules.ResolveThreads,
		}))
	}

	return renderRules(r, branch, checksRule, reviewsRule)
}
