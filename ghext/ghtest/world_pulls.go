package ghtest

import (
	"cmp"

	"gh-monitor/cycle/forge"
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
		return c.openPull(title, branch, &repo{objectID: c.server.newID("R", nil, nil), owner: c.actor, name: c.repo.name, fork: true, createdAt: c.server.now(), pushedAt: c.server.now()})
	})
}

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
		k := c.newCommit(p.head, map[string]string{p.file(): p.head.files[p.file()] + "more\n"})
		c.push(it, k)
		sha = k.sha
	})
	return sha
}

// Head is the hash of the pull request's head.
func (w *World) Head(number int) (sha string) {
	w.onPull(number, func(_ *call, it *item) { sha = it.pull.head.sha })
	return sha
}

// Rebase force-pushes the pull request onto the base, which ends any conflict.
func (w *World) Rebase(number int) {
	w.onPull(number, func(c *call, it *item) {
		k := c.newCommit(it.base(), it.pull.changes())
		it.pull.mergeBase = it.base()
		c.push(it, k)
	})
}

// Commit writes a file on a branch, which it starts from the default branch if
// need be, and returns the hash.
func (w *World) Commit(branch, path, text string) string {
	return actWithResult(w, forgetest.Owner, func(c *call) string {
		k := c.newCommit(cmp.Or(c.repo.branches[branch], c.repo.branches[defaultBranch]), map[string]string{path: text})
		c.moveBranch(branch, k)
		return k.sha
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

// Conflict writes the pull request's file on the base. Its updated_at stays.
func (w *World) Conflict(number int) {
	w.onPull(number, func(c *call, it *item) {
		c.moveBranch(it.pull.baseBranch, c.newCommit(it.base(), map[string]string{it.pull.file(): "written on " + it.base().sha + "\n"}))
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

// Merge merges as an administrator, whom only a conflict stops.
func (w *World) Merge(number int) {
	w.onPull(number, func(c *call, it *item) {
		c.require(it.state.current.isOpen() && !it.conflicts(), "#%d is closed or has a conflict", number)
		if it.pull.queued {
			it.addTimelineEntry(dequeued, "merged")
		}
		state := c.touchItem(it)
		state.closedAt, state.merged, it.pull.queued, it.pull.baseAtLastPush = c.server.now(), true, false, it.base()
		c.moveBranch(it.pull.baseBranch, c.newCommit(it.base(), it.pull.changes()))
		c.emitItem(it, "closed")
	})
}

// SetCheck reports a check run of the App "ci" on the head commit. After a result,
// the same name starts a new check run and the old one stays in the rollup.
func (w *World) SetCheck(number int, name string, state forge.CheckState) {
	conclusion := map[forge.CheckState]string{forge.CheckPassed: success, forge.CheckFailed: failure, forge.CheckHeld: actionRequired}[state]
	w.SetCheckRun(number, "ci", Job{Name: name, Conclusion: conclusion})
}

func (c *call) ensureSuite(k *commit, app string) *checkSuite {
	if s := findLast(k.suites, func(s *checkSuite) bool { return s.app == app && s.run == nil }); s != nil {
		return s
	}
	return c.newSuite(k, app)
}

// SetCheckRun is SetCheck for any App and in full detail. It returns the check run's id.
func (w *World) SetCheckRun(number int, app string, job Job) (id int64) {
	w.onPull(number, func(c *call, it *item) { id = c.reportCheckRun(c.ensureSuite(it.pull.head, app), job).id })
	return id
}

// AddEmptySuite gives the head commit a suite that stays queued with no check runs.
func (w *World) AddEmptySuite(number int, app string) {
	w.onPull(number, func(c *call, it *item) { c.ensureSuite(it.pull.head, app) })
}

// SetStatus reports a commit status on the head: pending, success, failure or error.
func (w *World) SetStatus(number int, context, state, description string) {
	w.onPull(number, func(c *call, it *item) {
		k := it.pull.head
		s := &commitStatus{commit: k, context: context, state: state, description: description, createdAt: c.server.now()}
		s.objectID = c.server.newID("SC", c.repo, s)
		k.statuses = append(k.statuses, s)
		c.emit(c.repo, "status", func() object { return c.statusJSON(s).with(object{"sha": k.sha}) })
	})
}
