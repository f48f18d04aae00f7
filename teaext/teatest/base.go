package teatest

import (
	"fmt"
	"net/http"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// AdvanceBase adds a commit to main that leaves the pull request behind, without a conflict.
func (w *World) AdvanceBase(number int) {
	w.t.Helper()
	w.AddFile(fmt.Sprintf("base-%d.txt", w.nextSerial()), "more\n")

	// The API does not show when Gitea has counted the commits behind, but the page does.
	w.await("the branch to fall behind", func() bool {
		return strings.Contains(w.pullPage(number), "out-of-date with the base branch")
	})
	w.AwaitMergeable(number)
}

// UpdateBranch merges the base into the pull request's branch, and returns the new head.
func (w *World) UpdateBranch(number int) string {
	w.t.Helper()
	w.API(forgetest.Owner, http.MethodPost, fmt.Sprintf("pulls/%d/update", number), nil)

	var head string
	w.await("the branch to be up to date", func() bool {
		pull := w.get("pulls/%d", number)
		head = pull.Get("head.sha").Str
		return pull.Get("merge_base").Str == pull.Get("base.sha").Str && pull.Get("mergeable").Bool()
	})
	w.heads.Store(number, head)
	return head
}

// ChangeBase points the pull request at a new branch, which starts from main and has no rules.
func (w *World) ChangeBase(number int, branch string) {
	w.t.Helper()
	w.pushNewBranch(branch, fmt.Sprintf("base-%d.txt", w.nextSerial()), "more\n")
	w.API(forgetest.Owner, http.MethodPatch, fmt.Sprintf("pulls/%d", number), object{"base": branch})
	w.AwaitMergeable(number)
}
