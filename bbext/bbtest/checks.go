package bbtest

import (
	"net/url"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// Status is a build status.
type Status struct {
	Key, Name   string
	State       string // INPROGRESS, SUCCESSFUL, FAILED or STOPPED
	Description string
}

// buildStatus is a Status as it is stored for one commit.
type buildStatus struct {
	Status
	commit           string
	created, updated time.Time
}

const inProgress = "INPROGRESS"

// SetCheck reports a build status on the head commit, keyed by its name.
func (w *World) SetCheck(number int, name string, state forge.CheckState) {
	s := Status{Key: name, Name: name, State: inProgress}
	switch state {
	case forge.CheckPassed:
		s.State = string(Successful)
	case forge.CheckFailed:
		s.State = string(Failed)
	}
	w.SetStatus(number, s)
}

// CancelCheck reports a stopped build on the head commit, keyed by its name.
func (w *World) CancelCheck(number int, name string) {
	w.SetStatus(number, Status{Key: name, Name: name, State: string(Stopped)})
}

// SetStatus reports a build status on the head commit, replacing any with the same key.
func (w *World) SetStatus(number int, s Status) {
	defer w.lock()()
	p := w.mustPull(number)
	w.reportStatus(p, p.head, s)
}

// reportStatus stores a build status for one of a pull request's commits, replacing any with the same key.
func (w *World) reportStatus(p *pull, commit string, status Status) {
	now := w.nextTimestamp()
	i := slices.IndexFunc(p.statuses, func(old *buildStatus) bool {
		return old.commit == commit && old.Key == status.Key
	})
	if i < 0 {
		i = len(p.statuses)
		p.statuses = append(p.statuses, &buildStatus{commit: commit, created: now})
	}

	p.statuses[i].Status = status
	p.statuses[i].updated = now
	if w.quirks.EverythingUpdates {
		p.updated = now
	}
}

func (w *World) listStatuses(c call) reply {
	var rows []object
	for _, s := range c.pull.statuses {
		if w.quirks.HeadStatusesOnly && s.commit != c.pull.head {
			continue
		}
		rows = append(rows, object{
			"type":        "build",
			"key":         s.Key,
			"name":        s.Name,
			"state":       s.State,
			"description": s.Description,
			"refname":     nil,
			"url":         "https://ci.example.invalid/" + url.PathEscape(s.Key),
			"commit":      object{"type": "commit", "hash": s.commit},
			"created_on":  formatTime(s.created),
			"updated_on":  formatTime(s.updated),
			"links":       object{"commit": link(w.repoURL() + "/commit/" + s.commit)},
		})
	}
	return w.filterAndPaginate(c, 100, rows)
}

func (w *World) repoURL() string { return w.URL() + "/repositories/" + workspace + "/" + w.slug }

// Require blocks a merge until these checks pass. The API does not name them, because Bitbucket's rule is
// only a number of passing builds.
func (w *World) Require(checks ...string) {
	defer w.lock()()
	w.requiredChecks = checks
}

// passed reports whether the head commit has a successful build of that name.
func (p *pull) passed(name string) bool {
	return slices.ContainsFunc(p.statuses, func(s *buildStatus) bool {
		return s.commit == p.head && s.Name == name && s.State == string(Successful)
	})
}
