package bbtest

import (
	"fmt"
	"net/http"
	"strings"
)

// Conflict moves the base so that the pull request no longer applies. Nothing in
// the pull request itself shows it.
func (w *World) Conflict(number int) {
	defer w.lock()()
	w.baseCommit = w.newCommit()
	w.mustPull(number).conflict = true
}

// ResolveConflict pushes a commit that applies again.
func (w *World) ResolveConflict(number int) {
	w.updatePull(number, func(p *pull) {
		p.head = w.newCommit()
		p.base = w.baseCommit
		p.conflict = false
	})
}

func (w *World) redirectToConflicts(c call) reply {
	location := fmt.Sprintf("%s/file-conflicts/%s..%s", w.repoURL(), shortHash(c.pull.head), shortHash(w.baseCommit))
	return reply{status: http.StatusFound, location: location}
}

func (w *World) listConflicts(c call) reply {
	if status := w.quirks.ConflictsRefusal; status != 0 {
		return errorReply(status, "This API is not accessible by this authentication mechanism")
	}
	var rows []object
	for _, p := range w.pulls {
		if p.conflict && strings.HasPrefix(c.PathValue("spec"), shortHash(p.head)) {
			rows = append(rows, object{
				"type":     "file_conflict",
				"path":     p.branch + ".txt",
				"scenario": "content",
				"message":  "Changed on both sides",
			})
		}
	}
	return w.filterAndPaginate(c, 100, rows)
}
