package ghtest

import (
	"gh-monitor/cycle/forge"
)

// SetCheck reports a check run of the App "ci" on the head commit. After a result,
// the same name starts a new check run and the old one stays in the rollup.
func (w *World) SetCheck(number int, name string, state forge.CheckState) {
	conclusions := map[forge.CheckState]string{
		forge.CheckPassed: success,
		forge.CheckFailed: failure,
		forge.CheckHeld:   actionRequired,
	}
	w.SetCheckRun(number, "ci", Job{Name: name, Conclusion: conclusions[state]})
}

func (c *call) ensureSuite(commit *commit, app string) *checkSuite {
	if suite := findLast(commit.suites, func(suite *checkSuite) bool {
		return suite.app == app && suite.run == nil
	}); suite != nil {
		return suite
	}
	return c.newSuite(commit, app)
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
		commit := it.pull.head
		status := &commitStatus{
			commit:      commit,
			context:     context,
			state:       state,
			description: description,
			createdAt:   c.server.now(),
		}
		status.objectID = c.server.newID("SC", c.repo, status)
		commit.statuses = append(commit.statuses, status)
		c.emit(c.repo, "status", func() object { return c.statusJSON(status).with(object{"sha": commit.sha}) })
	})
}
