package bbtest

import (
	"net/http"
	"regexp"
	"slices"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

const stateOpen = "OPEN"

type pull struct {
	number           int
	author           forgetest.User
	title, branch    string
	sourceWorkspace  string // the workspace of the source repository
	state            string
	head, base       string
	baseBranch       string
	behind           bool
	draft, conflict  bool
	orphaned         bool
	tasks            int
	participants     []*participant
	activity         []activityEntry
	comments         []*comment
	statuses         []*buildStatus
	created, updated time.Time
}

// mustPull returns a pull request, or fails the test if there is none.
func (w *World) mustPull(number int) *pull {
	if number < 1 || number > len(w.pulls) {
		w.t.Fatalf("bbtest: there is no pull request %d", number)
	}
	return w.pulls[number-1]
}

// updatePull applies a change to a pull request, and moves its updated_on.
func (w *World) updatePull(number int, change func(*pull)) {
	defer w.lock()()
	p := w.mustPull(number)
	change(p)
	p.updated = w.nextTimestamp()
}

// OpenPull opens a pull request from a branch of the repository itself.
func (w *World) OpenPull(as forgetest.User, title, branch string) int {
	return w.OpenForkPull(as, workspace, title, branch)
}

// OpenForkPull opens a pull request from a fork in the workspace from.
func (w *World) OpenForkPull(as forgetest.User, from, title, branch string) int {
	defer w.lock()()
	now := w.nextTimestamp()
	w.pulls = append(w.pulls, &pull{
		number:          len(w.pulls) + 1,
		author:          as,
		title:           title,
		branch:          branch,
		sourceWorkspace: from,
		state:           stateOpen,
		head:            w.newCommit(),
		base:            w.baseCommit,
		baseBranch:      defaultBranch,
		created:         now,
		updated:         now,
	})
	return len(w.pulls)
}

// Push adds a commit and returns its hash as a pull request shows it: 12 characters.
func (w *World) Push(number int) (head string) {
	w.updatePull(number, func(p *pull) {
		p.head = w.newCommit()
		p.base = w.baseCommit
		head = shortHash(p.head)
	})
	return head
}

// AdvanceBase adds a commit to the base that leaves the pull request behind, without a conflict.
func (w *World) AdvanceBase(number int) {
	defer w.lock()()
	w.baseCommit = w.newCommit()
	w.mustPull(number).behind = true
}

// UpdateBranch merges the base into the pull request's branch, and returns the new head as Push does.
func (w *World) UpdateBranch(number int) (head string) {
	w.updatePull(number, func(p *pull) {
		p.head = w.newCommit()
		p.base = w.baseCommit
		p.behind = false
		head = shortHash(p.head)
	})
	return head
}

// ChangeBase points the pull request at another branch.
func (w *World) ChangeBase(number int, branch string) {
	w.updatePull(number, func(p *pull) { p.baseBranch = branch })
}

// SetDraft marks or unmarks a draft.
func (w *World) SetDraft(number int, draft bool) {
	w.updatePull(number, func(p *pull) { p.draft = draft })
}

// SetTasks sets the number of open tasks.
func (w *World) SetTasks(number, open int) { w.updatePull(number, func(p *pull) { p.tasks = open }) }

// Merge merges the pull request.
func (w *World) Merge(number int) { w.updatePull(number, func(p *pull) { p.state = "MERGED" }) }

// Close declines the pull request.
func (w *World) Close(number int) { w.updatePull(number, func(p *pull) { p.state = "DECLINED" }) }

// Supersede closes the pull request in favour of another.
func (w *World) Supersede(number int) { w.updatePull(number, func(p *pull) { p.state = "SUPERSEDED" }) }

// Orphan deletes the author's account and fork, which leaves nulls in their place.
func (w *World) Orphan(number int) { w.updatePull(number, func(p *pull) { p.orphaned = true }) }

func (w *World) renderPull(p *pull) object {
	side := func(branch, commit, owner string) object {
		return object{
			"branch":     object{"name": branch},
			"commit":     object{"type": "commit", "hash": shortHash(commit)},
			"repository": w.renderRepository(owner),
		}
	}

	source := side(p.branch, p.head, p.sourceWorkspace)
	row := object{
		"type":          "pullrequest",
		"id":            p.number,
		"title":         p.title,
		"state":         p.state,
		"draft":         p.draft,
		"queued":        false,
		"author":        w.renderAccount(p.author),
		"source":        source,
		"destination":   side(p.baseBranch, p.base, workspace),
		"participants":  w.renderParticipants(p),
		"comment_count": len(p.comments),
		"task_count":    p.tasks,
		"merge_commit":  nil,
		"closed_by":     nil,
		"reason":        "",
		"created_on":    formatTime(p.created),
		"updated_on":    formatTime(p.updated),
		"links":         object{"html": link(w.webURL("/pull-requests/%d", p.number))},
	}
	if p.orphaned {
		row["author"] = nil
		source["commit"] = nil
		source["repository"] = nil
	}
	return row
}

var (
	idFilter        = regexp.MustCompile(`\bid\s*=`)
	stateFilter     = regexp.MustCompile(`\bstate\s*=`)
	addParticipants = regexp.MustCompile(`(^|,)\+values\.participants(,|$)`)
)

func (w *World) listPulls(c call) reply {
	q := c.query.Get("q")
	states := c.query["state"]
	if w.quirks.NoIDFilter && idFilter.MatchString(q) {
		return errorReply(http.StatusBadRequest, `Field "id" does not support filtering`)
	}
	if states == nil && !stateFilter.MatchString(q) {
		states = []string{stateOpen}
	}

	var rows []object
	for _, p := range w.pulls {
		if states != nil && !slices.Contains(states, p.state) {
			continue
		}
		row := w.renderPull(p)
		if w.quirks.NoListParticipants || !addParticipants.MatchString(c.query.Get("fields")) {
			delete(row, "participants")
		}
		rows = append(rows, row)
	}
	return w.filterAndPaginate(c, 50, rows)
}
