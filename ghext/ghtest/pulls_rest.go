package ghtest

import (
	"cmp"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// simplePullJSON renders a pull request as lists and webhooks show it.
func (c *call) simplePullJSON(it *item) object {
	p := it.pull
	url := c.itemAPIURL(it, "pulls")
	web := c.itemWebURL(it)
	issue := c.itemAPIURL(it, "issues")
	side := func(r *repo, branch, sha string) object {
		return object{
			"label": r.owner.login + ":" + branch,
			"ref":   branch,
			"sha":   sha,
			"user":  c.userJSON(r.owner),
			"repo":  c.repoJSON(r),
		}
	}

	out := c.itemJSON(it).with(object{
		"url":                 url,
		"diff_url":            web + ".diff",
		"patch_url":           web + ".patch",
		"draft":               p.draft,
		"auto_merge":          nil,
		"merged_at":           it.state.asOf(c.asOf).mergedAt(),
		"merge_commit_sha":    hashOf(p.head.sha + c.baseOid(it)),
		"requested_reviewers": []object{},
		"requested_teams":     []object{},
		"head":                side(it.headRepo(), p.branch, p.head.sha),
		"base":                side(it.repo, p.baseBranch, c.baseOid(it)),
	})

	links := object{"self": href(url), "html": href(web)}
	for name, target := range map[string]string{
		"issue":           issue,
		"comments":        issue + "/comments",
		"review_comments": url + "/comments",
		"commits":         url + "/commits",
		"review_comment":  c.repoAPIURL(it.repo) + "/pulls/comments{/number}",
		"statuses":        c.repoAPIURL(it.repo) + "/statuses/" + p.head.sha,
	} {
		out[name+"_url"] = target
		links[name] = href(target)
	}
	return out.with(object{"_links": links})
}

func (c *call) getPull() *reply { return ok(c.fullPullJSON(c.item)) }

// fullPullJSON renders a pull request as a request for that one alone shows it, with its mergeability.
func (c *call) fullPullJSON(it *item) object {
	state := it.state.asOf(c.asOf)
	merge := c.mergeability(it)
	var mergeable any // null while it is unknown
	if merge.mergeable != "UNKNOWN" {
		mergeable = merge.mergeable == "MERGEABLE"
	}

	return c.simplePullJSON(it).with(object{
		"merged":                state.merged,
		"merged_by":             c.userJSON(ifElse(state.merged, it.repo.owner, nil)),
		"maintainer_can_modify": false,
		"mergeable":             mergeable,
		"rebaseable":            mergeable,
		"mergeable_state":       strings.ToLower(merge.status),
		"comments":              state.commentCount,
		"review_comments":       len(filter(c.commentsOf(it, forge.Inline), c.commentListed)),
		"commits":               len(it.pull.commits()),
		"changed_files":         len(it.pull.changes()),
		"additions":             len(it.pull.changes()),
		"deletions":             0,
	})
}

// listPulls lists pull requests. Like GitHub, it ignores a head filter that names no owner.
func (c *call) listPulls() *reply {
	owner, branch, hasHeadFilter := strings.Cut(c.query.Get("head"), ":")
	rows := c.repo.itemFeed.list(time.Time{}, c.asOf, func(it *item) bool {
		if it.pull == nil {
			return false
		}
		headMatches := strings.EqualFold(owner, it.headRepo().owner.login) && branch == it.pull.branch
		if hasHeadFilter && !headMatches {
			return false
		}
		return c.matchesStateFilter(it) && c.matchesFilter("base", it.pull.baseBranch)
	})

	byUpdate := c.query.Get("sort") == "updated"
	direction := cmp.Or(c.query.Get("direction"), ifElse(byUpdate, "asc", "desc"))
	return ok(paginate(c, sortRows(rows, byUpdate, direction == "desc"), c.simplePullJSON))
}
