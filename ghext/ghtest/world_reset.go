package ghtest

// ResetHead force-pushes the pull request back to a commit that was its head before.
// That commit still has its checks, and any conflict with the base.
func (w *World) ResetHead(number int, sha string) {
	w.onPull(number, func(c *call, it *item) {
		head := c.repo.commits[sha]
		c.need(head != nil, "there is no commit %s", sha)

		mergeBase := head
		for it.base().lacks(mergeBase) > 0 {
			mergeBase = mergeBase.parent
		}
		it.pull.ancestor = mergeBase
		c.push(it, head)
	})
}
