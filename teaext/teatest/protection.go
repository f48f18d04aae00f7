package teatest

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// Require makes checks, or patterns of them, required on main.
func (w *World) Require(checks ...string) {
	w.t.Helper()
	w.protect(object{"enable_status_check": len(checks) > 0, "status_check_contexts": checks})
}

// RequireApprovals makes that many approvals required on main.
func (w *World) RequireApprovals(n int) {
	w.t.Helper()
	w.protect(object{"required_approvals": n})
}

// RequireUpToDate sets whether main refuses a branch that is behind it. Only Owner can read this rule.
func (w *World) RequireUpToDate(on bool) {
	w.t.Helper()
	w.protect(object{"block_on_outdated_branch": on})
}

// IgnoreStaleApprovals sets whether main leaves out of its count an approval that a push
// has made stale. Only Owner can read this rule.
func (w *World) IgnoreStaleApprovals(on bool) {
	w.t.Helper()
	w.protect(object{"ignore_stale_approvals": on})
}

// DismissStaleApprovals sets whether a push dismisses the approvals of a pull request into main.
func (w *World) DismissStaleApprovals(on bool) {
	w.t.Helper()
	w.protect(object{"dismiss_stale_approvals": on})
}

// protect changes some of main's rules, and keeps the others. That makes Gitea check every
// pull request for conflicts again, so it waits for those that had none.
func (w *World) protect(rule object) {
	w.t.Helper()
	clean := w.get("pulls?state=open").Get("#(mergeable==true)#.number").Array()

	if len(w.get("branch_protections").Array()) == 0 {
		w.API(forgetest.Owner, http.MethodPost, "branch_protections", object{"rule_name": "main", "enable_push": true})
	}
	w.API(forgetest.Owner, http.MethodPatch, "branch_protections/main", rule)

	for _, number := range clean {
		w.AwaitMergeable(int(number.Int()))
	}
}

// Merge merges, whatever the branch requires.
func (w *World) Merge(number int) {
	w.t.Helper()
	w.must(w.merge(forgetest.Owner, number, object{"Do": "merge", "force_merge": true}))
}

// TryMerge merges as Writer, who cannot override a rule. It returns Gitea's reason if a
// rule stands in the way, and "" once the pull request is merged.
func (w *World) TryMerge(number int) (refusal string) {
	w.t.Helper()
	err := w.merge(forgetest.Writer, number, object{"Do": "merge"})
	if err != nil {
		if _, reason, refused := strings.Cut(err.Error(), "405 Method Not Allowed: "); refused {
			return reason
		}
	}
	w.must(err)
	return ""
}

// merge merges a pull request as the user. It tries again for as long as Gitea is busy checking for
// conflicts.
func (w *World) merge(as forgetest.User, number int, options object) error {
	w.t.Helper()
	var err error
	// Gitea refuses while it checks for conflicts, which any push starts anew.
	poll(context.Background(), func() bool {
		w.AwaitMergeable(number)
		_, err = w.server.api(as, http.MethodPost, w.apiPath(fmt.Sprintf("pulls/%d/merge", number)), options)
		return err == nil || !strings.Contains(err.Error(), "try again later")
	})
	return err
}
