package ghtest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// pull is what a pull request has beyond an issue.
type pull struct {
	branch     string
	baseBranch string
	fork       *repo // nil when the branch is the repository's own
	head       *commit
	// ancestor is the last commit that head and base share, and pushedOnto the base
	// at the last push.
	mergeBase, baseAtLastPush *commit
	draft, queued             bool
	unknownReads              int
	reviews                   []*comment
	threads                   []*thread
	requests                  []*reviewRequest
	timeline                  []*timelineEntry
}

func (p *pull) file() string { return p.branch + ".txt" }

// changes holds the files that differ from the ancestor.
func (p *pull) changes() map[string]string {
	changed := map[string]string{}
	for path, text := range p.head.files {
		if p.mergeBase.files[path] != text {
			changed[path] = text
		}
	}
	return changed
}

func (it *item) base() *commit   { return it.repo.branches[it.pull.baseBranch] }
func (it *item) headRepo() *repo { return cmp.Or(it.pull.fork, it.repo) }

// behind reports whether the base has a commit that the head lacks.
func (it *item) behind() bool { return it.pull.head.commitsBehind(it.base()) > 0 }

// commitsBehind counts the commits in the history of other that are not in that of k.
func (k *commit) commitsBehind(other *commit) int {
	has := map[*commit]bool{}
	for ; k != nil; k = k.parent {
		has[k] = true
	}
	count := 0
	for ; other != nil && !has[other]; other = other.parent {
		count++
	}
	return count
}

func (c *call) baseOid(it *item) string {
	return ifElse(c.server.switches.StaleBaseOid || !it.state.current.isOpen(), it.pull.baseAtLastPush, it.base()).sha
}

func (c *call) moveHead(it *item, to *commit) {
	it.addTimelineEntry(ifElse(to.parent == it.pull.head, committed, forcePushed), "")
	c.dismissStale(it)
	it.pull.head, it.pull.baseAtLastPush = to, it.base()
	c.touchItem(it)
	c.emitItem(it, "synchronize")
}

// conflicts reports whether both sides changed a file, each in its own way.
func (it *item) conflicts() bool {
	for path, text := range it.pull.changes() {
		if theirs := it.base().files[path]; theirs != it.pull.mergeBase.files[path] && theirs != text {
			return true
		}
	}
	return false
}

// mergeability is one read of mergeable and mergeStateStatus, which shows only
// the first reason that stands in the way.
func (c *call) mergeability(it *item) (mergeable, status string) {
	p, rules := it.pull, it.rules()
	if p.unknownReads > 0 || !it.state.asOf(c.asOf).isOpen() {
		p.unknownReads = max(p.unknownReads-1, 0)
		return "UNKNOWN", "UNKNOWN"
	}
	if it.conflicts() {
		return "CONFLICTING", "DIRTY"
	}
	passing := p.head.passingByName()
	decision := c.reviewDecision(it)
	switch {
	case p.draft && c.server.switches.DraftMergeState:
		status = "DRAFT"
	case slices.ContainsFunc(rules.Checks, func(name string) bool { return !passing[name] }),
		decision != "" && decision != approved,
		rules.ResolveThreads && slices.ContainsFunc(c.threadsOf(it), func(t *thread) bool { return !t.resolved }):
		status = "BLOCKED"
	case rules.UpToDate && it.behind():
		status = "BEHIND"
	default:
		status = "CLEAN"
		for _, passed := range passing {
			status = ifElse(passed, status, "UNSTABLE")
		}
	}
	return "MERGEABLE", status
}

func (c *call) simplePullJSON(it *item) object {
	p, url, web, issue := it.pull, c.itemAPIURL(it, "pulls"), c.itemWebURL(it), c.itemAPIURL(it, "issues")
	side := func(r *repo, branch, sha string) object {
		return object{"label": r.owner.login + ":" + branch, "ref": branch, "sha": sha, "user": c.userJSON(r.owner), "repo": c.repoJSON(r)}
	}
	out := c.itemJSON(it).with(object{
		"url": url, "diff_url": web + ".diff", "patch_url": web + ".patch", "draft": p.draft, "auto_merge": nil,
		"merged_at": it.state.asOf(c.asOf).mergedAt(), "merge_commit_sha": hashOf(p.head.sha + c.baseOid(it)),
		"requested_reviewers": []object{}, "requested_teams": []object{},
		"head": side(it.headRepo(), p.branch, p.head.sha), "base": side(it.repo, p.baseBranch, c.baseOid(it)),
	})
	links := object{"self": href(url), "html": href(web)}
	for name, target := range map[string]string{
		"issue": issue, "comments": issue + "/comments", "review_comments": url + "/comments", "commits": url + "/commits",
		"review_comment": c.repoAPIURL(it.repo) + "/pulls/comments{/number}", "statuses": c.repoAPIURL(it.repo) + "/statuses/" + p.head.sha,
	} {
		out[name+"_url"], links[name] = target, href(target)
	}
	return out.with(object{"_links": links})
}

func (p *pull) commits() []*commit {
	var commits []*commit
	for k := p.head; k != nil && k != p.mergeBase; k = k.parent {
		commits = append(commits, k)
	}
	slices.Reverse(commits)
	return commits
}

func (c *call) getPull() *reply { return ok(c.fullPullJSON(c.item)) }

func (c *call) fullPullJSON(it *item) object {
	state := it.state.asOf(c.asOf)
	mergeable, status := c.mergeability(it)
	applies := ifElse[any](mergeable == "UNKNOWN", nil, mergeable == "MERGEABLE")
	return c.simplePullJSON(it).with(object{
		"merged": state.merged, "merged_by": c.userJSON(ifElse(state.merged, it.repo.owner, nil)), "maintainer_can_modify": false,
		"mergeable": applies, "rebaseable": applies, "mergeable_state": strings.ToLower(status),
		"comments": state.commentCount, "review_comments": len(filter(c.commentsOf(it, forge.Inline), c.commentListed)),
		"commits": len(it.pull.commits()), "changed_files": len(it.pull.changes()), "additions": len(it.pull.changes()), "deletions": 0,
	})
}

// listPulls ignores a head filter that names no owner, as GitHub does.
func (c *call) listPulls() *reply {
	owner, branch, filtered := strings.Cut(c.query.Get("head"), ":")
	rows := c.repo.itemFeed.list(time.Time{}, c.asOf, func(it *item) bool {
		return it.pull != nil && c.matchesStateFilter(it) && c.matchesFilter("base", it.pull.baseBranch) &&
			(!filtered || strings.EqualFold(owner, it.headRepo().owner.login) && branch == it.pull.branch)
	})
	byUpdate := c.query.Get("sort") == "updated"
	direction := cmp.Or(c.query.Get("direction"), ifElse(byUpdate, "asc", "desc"))
	return ok(paginate(c, sortRows(rows, byUpdate, direction == "desc"), c.simplePullJSON))
}
