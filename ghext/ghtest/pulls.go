package ghtest

import (
	"cmp"
	"slices"
)

// pull holds what a pull request has beyond an issue.
type pull struct {
	branch         string
	baseBranch     string
	fork           *repo // nil when the branch is the repository's own
	head           *commit
	mergeBase      *commit // the last commit that head and base share
	baseAtLastPush *commit
	draft          bool
	queued         bool // it is in the merge queue
	unknownReads   int  // how many more reads find its mergeability UNKNOWN
	reviews        []*comment
	threads        []*thread
	requests       []*reviewRequest
	timeline       []*timelineEntry
}

// file returns the name of the one file that World.OpenPull adds.
func (p *pull) file() string { return p.branch + ".txt" }

// changes returns the files that differ from the merge base.
func (p *pull) changes() map[string]string {
	changed := map[string]string{}
	for path, text := range p.head.files {
		if p.mergeBase.files[path] != text {
			changed[path] = text
		}
	}
	return changed
}

func (it *item) base() *commit { return it.repo.branches[it.pull.baseBranch] }

func (it *item) headRepo() *repo { return cmp.Or(it.pull.fork, it.repo) }

// behind reports whether the base has a commit that the head lacks.
func (it *item) behind() bool { return it.pull.head.commitsBehind(it.base()) > 0 }

// baseOid returns the hash that GitHub shows as the pull request's base. It follows the base branch only while the
// pull request is open.
func (c *call) baseOid(it *item) string {
	if c.server.switches.StaleBaseOid || !it.state.current.isOpen() {
		return it.pull.baseAtLastPush.sha
	}
	return it.base().sha
}

// moveHead records a push to a pull request. It counts as forced unless the new commit is a child of the old
// head.
func (c *call) moveHead(it *item, to *commit) {
	it.addTimelineEntry(ifElse(to.parent == it.pull.head, committed, forcePushed), "")
	c.dismissStale(it)
	it.pull.head = to
	it.pull.baseAtLastPush = it.base()
	c.touchItem(it)
	c.emitItem(it, "synchronize")
}

// mergeState is a pull request's mergeable and mergeStateStatus, as GraphQL spells them.
type mergeState struct {
	mergeable string
	status    string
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

// mergeability returns the pull request's merge state. Each call counts as one read for World.Recompute.
func (c *call) mergeability(it *item) mergeState {
	if it.pull.unknownReads > 0 || !it.state.asOf(c.asOf).isOpen() {
		it.pull.unknownReads = max(it.pull.unknownReads-1, 0)
		return mergeState{mergeable: "UNKNOWN", status: "UNKNOWN"}
	}
	if it.conflicts() {
		return mergeState{mergeable: "CONFLICTING", status: "DIRTY"}
	}
	return mergeState{mergeable: "MERGEABLE", status: c.mergeStatus(it)}
}

// mergeStatus returns the mergeStateStatus of an open pull request without conflicts. Like GitHub's, it shows only
// the first thing that stands in the way of a merge.
func (c *call) mergeStatus(it *item) string {
	rules := it.rules()
	passing := it.pull.head.passingByName()
	decision := c.reviewDecision(it)

	needsChecks := slices.ContainsFunc(rules.Checks, func(name string) bool { return !passing[name] })
	needsReviews := decision != "" && decision != approved
	needsResolving := rules.ResolveThreads &&
		slices.ContainsFunc(c.threadsOf(it), func(thread *thread) bool { return !thread.resolved })

	switch {
	case it.pull.draft && c.server.switches.DraftMergeState:
		return "DRAFT"
	case needsChecks, needsReviews, needsResolving:
		return "BLOCKED"
	case rules.UpToDate && it.behind():
		return "BEHIND"
	}

	for _, passed := range passing {
		if !passed {
			return "UNSTABLE"
		}
	}
	return "CLEAN"
}

// commits returns the pull request's own commits, oldest first.
func (p *pull) commits() []*commit {
	var commits []*commit
	for commit := p.head; commit != nil && commit != p.mergeBase; commit = commit.parent {
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	return commits
}
