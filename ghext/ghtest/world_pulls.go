package ghtest

import (
	"cmp"

	"gh-monitor/cycle/forge/forgetest"
)

func (c *call) mustPull(number int) *item {
	it := c.mustItem(number)
	c.require(it.pull != nil, "#%d is not a pull request", number)
	return it
}

func (w *World) onPull(number int, f func(*call, *item)) {
	w.act(forgetest.Owner, func(c *call) { f(c, c.mustPull(number)) })
}

func (c *call) openPull(title, branch string, fork *repo) int {
	base := c.repo.branches[defaultBranch]
	p := &pull{branch: branch, baseBranch: defaultBranch, fork: fork, mergeBase: base, baseAtLastPush: base}
	p.head = c.newCommit(base, map[string]string{p.file(): title + "\n"})
	if fork == nil {
		c.moveBranch(branch, p.head)
	}
	return c.openItem(title, "", p).number
}

// OpenPull opens a pull request from a new branch that adds the file BRANCH.txt.
func (w *World) OpenPull(as forgetest.User, title, branch string) int {
	return actWithResult(w, as, func(c *call) int { return c.openPull(title, branch, nil) })
}

// OpenForkPull is OpenPull from the user's fork, which cannot itself be read.
func (w *World) OpenForkPull(as forgetest.User, title, branch string) int {
	return actWithResult(w, as, func(c *call) int {
		fork := &repo{
			objectID:  c.server.newID("R", nil, nil),
			owner:     c.actor,
			name:      c.repo.name,
			fork:      true,
			createdAt: c.server.now(),
			pushedAt:  c.server.now(),
		}
		return c.openPull(title, branch, fork)
	})
}

// push moves a pull request's head, and its branch unless that is in a fork.
func (c *call) push(it *item, to *commit) {
	if it.pull.fork != nil {
		c.moveHead(it, to)
		return
	}
	c.moveBranch(it.pull.branch, to)
}

// Push adds a commit to the pull request and returns its hash.
func (w *World) Push(number int) (sha string) {
	w.onPull(number, func(c *call, it *item) {
		p := it.pull
		commit := c.newCommit(p.head, map[string]string{p.file(): p.head.files[p.file()] + "more\n"})
		c.push(it, commit)
		sha = commit.sha
	})
	return sha
}

// Head returns the hash of the pull request's head.
func (w *World) Head(number int) (sha string) {
	w.onPull(number, func(_ *call, it *item) { sha = it.pull.head.sha })
	return sha
}

// Rebase force-pushes the pull request onto the base, which ends any conflict.
func (w *World) Rebase(number int) {
	w.onPull(number, func(c *call, it *item) {
		commit := c.newCommit(it.base(), it.pull.changes())
		it.pull.mergeBase = it.base()
		c.push(it, commit)
	})
}

// Commit writes a file on a branch, which it starts from the default branch if
// need be, and returns the hash.
func (w *World) Commit(branch, path, text string) string {
	return actWithResult(w, forgetest.Owner, func(c *call) string {
		parent := cmp.Or(c.repo.branches[branch], c.repo.branches[defaultBranch])
		commit := c.newCommit(parent, map[string]string{path: text})
		c.moveBranch(branch, commit)
		return commit.sha
	})
}

// AdvanceBase adds a commit to the pull request's base that conflicts with nothing.
// Every pull request into that branch is then behind, until its Rebase.
func (w *World) AdvanceBase(number int) {
	w.onPull(number, func(c *call, it *item) {
		changes := map[string]string{"CHANGES.md": "after " + it.base().sha + "\n"}
		c.moveBranch(it.pull.baseBranch, c.newCommit(it.base(), changes))
	})
}

// SetBase points the pull request at another branch, which it starts from the old
// base if need be. Under Rules.DismissStale on either base, that dismisses its approvals.
func (w *World) SetBase(number int, branch string) {
	w.onPull(number, func(c *call, it *item) {
		if c.repo.branches[branch] == nil {
			c.moveBranch(branch, it.base())
		}
		c.dismissStale(it)
		it.pull.baseBranch = branch
		it.pull.baseAtLastPush = it.base()
		c.dismissStale(it)
		c.touchItem(it)
		c.emitItem(it, "edited")
	})
}

// Conflict makes the pull request conflict, by writing its file on the base. Its updated_at does not change.
func (w *World) Conflict(number int) {
	w.onPull(number, func(c *call, it *item) {
		changes := map[string]string{it.pull.file(): "written on " + it.base().sha + "\n"}
		c.moveBranch(it.pull.baseBranch, c.newCommit(it.base(), changes))
	})
}

// Recompute makes mergeability UNKNOWN for that many reads of it.
func (w *World) Recompute(number, reads int) {
	w.onPull(number, func(_ *call, it *item) { it.pull.unknownReads = reads })
}

// SetDraft turns a pull request into a draft, or marks it ready.
func (w *World) SetDraft(number int, draft bool) {
	w.onPull(number, func(c *call, it *item) {
		it.pull.draft = draft
		c.touchItem(it)
		c.emitItem(it, ifElse(draft, "converted_to_draft", "ready_for_review"))
	})
}

// SetQueued puts a pull request into the merge queue, or ejects it.
func (w *World) SetQueued(number int, queued bool) {
	if queued {
		w.Enqueue(number)
	} else {
		w.Dequeue(number, "manual")
	}
}

// Merge merges the pull request as an administrator, ignoring the branch's rules. It fails the test on a
// conflict.
func (w *World) Merge(number int) {
	w.onPull(number, func(c *call, it *item) {
		c.require(it.state.current.isOpen() && !it.conflicts(), "#%d is closed or has a conflict", number)
		if it.pull.queued {
			it.addTimelineEntry(dequeued, "merged")
		}
		state := c.touchItem(it)
		state.closedAt = c.server.now()
		state.merged = true
		it.pull.queued = false
		it.pull.baseAtLastPush = it.base()
		c.moveBranch(it.pull.baseBranch, c.newCommit(it.base(), it.pull.changes()))
		c.emitItem(it, "closed")
	})
}

// ResetHead force-pushes the pull request back to a commit that was its head before.
// That commit still has its checks, and any conflict with the base.
func (w *World) ResetHead(number int, sha string) {
	w.onPull(number, func(c *call, it *item) {
		head := c.repo.commits[sha]
		c.require(head != nil, "there is no commit %s", sha)

		mergeBase := head
		for it.base().commitsBehind(mergeBase) > 0 {
			mergeBase = mergeBase.parent
		}
		it.pull.mergeBase = mergeBase
		c.push(it, head)
	})
}
