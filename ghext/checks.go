package ghext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// checkNode is a check run or a commit status, as listed in a commit's status check rollup.
type checkNode struct {
	TypeName string `json:"__typename"`

	// The fields of a check run.
	DatabaseID               int64
	Name, Status, Conclusion string
	DetailsURL, URL          string
	StartedAt, CompletedAt   time.Time
	CheckSuite               struct{ ID string }

	// The fields of a commit status.
	Context, State, Description, TargetURL string
	CreatedAt                              time.Time
}

// hidden reports whether the node is the null that GitHub lists for a check run that the token cannot read.
func (c checkNode) hidden() bool { return c.TypeName == "" }

// checkReport is one result for a check. Re-runs and repeated events can leave a commit with several
// for one name. currentJobs decides which counts within a suite, and compareReports between suites.
type checkReport struct {
	check   forge.Check
	suite   suiteNode
	series  string // see suiteNode.series; empty for a commit status
	weight  int    // one of the weight constants; zero for a commit status
	id      int64
	started time.Time
	index   int // its position in the rollup, which settles a tie
}

// The weights rank a check run that really ran above a skipped one, and that above a cancelled one.
const (
	weightCancelled = iota
	weightSkipped
	weightRan
)

// compareReports orders reports so that the one that should count is the greatest: the heaviest, and
// then the newest.
func compareReports(x, y checkReport) int {
	return cmp.Or(
		cmp.Compare(x.weight, y.weight),
		x.suite.compare(y.suite),
		cmp.Compare(x.id, y.id),
		x.started.Compare(y.started),
		cmp.Compare(x.index, y.index),
	)
}

// effectiveChecks reduces all that GitHub lists for a commit to the checks that count,
// and names the required ones that are not among them.
func effectiveChecks(
	suites []suiteNode, nodes []checkNode, required []string, now time.Time,
) (checks []forge.Check, missing []string) {
	suiteByID := map[string]suiteNode{}
	for _, suite := range suites {
		suiteByID[suite.ID] = suite
	}

	// Group the reports by suite. Commit statuses have none, and go under the empty id.
	jobs := map[string][]checkReport{}
	for index, node := range nodes {
		if node.State == "EXPECTED" {
			required = append(required, node.Context)
			continue
		}
		job := node.toReport(suiteByID[node.CheckSuite.ID])
		job.index = index
		jobs[job.suite.ID] = append(jobs[job.suite.ID], job)
	}

	// Drop what was re-run or superseded, and what is not this pull request's CI.
	for id, listed := range jobs {
		jobs[id] = currentJobs(suiteByID[id], listed)
	}
	suites = pullSuites(suites, jobs)
	checks = countedChecks(suites, jobs)

	for i := range checks {
		checks[i].Required = slices.Contains(required, checks[i].Name)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(required))) {
		if !slices.ContainsFunc(checks, func(node forge.Check) bool { return node.Name == name }) {
			missing = append(missing, name)
		}
	}

	for _, suite := range suites {
		if check, ok := suite.placeholderCheck(suites, jobs[suite.ID], now); ok {
			checks = append(checks, check)
		}
	}
	slices.SortFunc(checks, func(x, y forge.Check) int {
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.ID, y.ID), cmp.Compare(x.URL, y.URL))
	})
	return checks, missing
}

// countedChecks returns the checks that count. For each check name in each series of suites, it picks
// the suite with the best report. Every current job of that name in that suite counts.
func countedChecks(suites []suiteNode, jobs map[string][]checkReport) []forge.Check {
	type key struct{ series, name string }
	byKey := map[key][]checkReport{}
	for _, listed := range jobs {
		for _, job := range listed {
			if !job.suite.superseded(suites) {
				k := key{series: job.series, name: job.check.Name}
				byKey[k] = append(byKey[k], job)
			}
		}
	}

	var checks []forge.Check
	for _, reports := range byKey {
		best := slices.MaxFunc(reports, compareReports)
		for _, report := range reports {
			if report.suite.ID == best.suite.ID {
				checks = append(checks, report.check)
			}
		}
	}
	return checks
}

// toReport converts a node. suite is its check suite, or zero if that is not listed.
func (c checkNode) toReport(suite suiteNode) checkReport {
	if c.TypeName == "StatusContext" {
		return checkReport{check: c.statusCheck(), started: c.CreatedAt}
	}

	suite.ID = c.CheckSuite.ID // It may be too new to be listed.
	out := checkReport{series: suite.series(), suite: suite, weight: weightRan, id: c.DatabaseID, started: c.StartedAt}
	switch {
	case c.Conclusion == "CANCELLED":
		out.weight = weightCancelled
	case suite.Conclusion == "SKIPPED":
		out.weight = weightSkipped
	}

	kind := appCheck
	if suite.isActions() {
		kind = actionsJob
	}

	out.check = forge.Check{ID: checkID(kind, c.DatabaseID), Name: c.Name, URL: c.URL, Finished: c.CompletedAt.UTC()}
	if isWebURL(c.DetailsURL) {
		out.check.URL = c.DetailsURL
	}
	out.check.State, out.check.Reason = checkState(c.Status, c.Conclusion)
	out.check.Skipped = c.Conclusion == "SKIPPED"
	out.check.Cancelled = c.Conclusion == "CANCELLED"
	return out
}

// statusCheck converts a commit status.
func (c checkNode) statusCheck() forge.Check {
	check := forge.Check{Name: c.Context, State: forge.CheckPending}
	if isWebURL(c.TargetURL) {
		check.URL = c.TargetURL
	}

	switch c.State {
	case "SUCCESS":
		check.State = forge.CheckPassed
		check.Finished = c.CreatedAt.UTC()
	case "FAILURE", "ERROR":
		check.State = forge.CheckFailed
		check.Finished = c.CreatedAt.UTC()
		check.Reason = c.Description
	}
	return check
}

func isWebURL(url string) bool {
	return strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
}

// checkState converts the status and conclusion of a check, suite, job or run. It accepts both REST's
// lower case and GraphQL's upper case. An unknown conclusion counts as a failure.
func checkState(status, conclusion string) (state forge.CheckState, reason string) {
	status, conclusion = strings.ToLower(status), strings.ToLower(conclusion)
	switch {
	case status == "waiting":
		return forge.CheckHeld, "waits for a deployment to be approved"
	case status != "completed":
		return forge.CheckPending, ""
	}

	switch conclusion {
	case "success", "neutral", "skipped":
		return forge.CheckPassed, ""
	case "action_required":
		return forge.CheckHeld, "waits for someone to act on its page"
	case "failure":
		return forge.CheckFailed, ""
	}
	return forge.CheckFailed, strings.ReplaceAll(conclusion, "_", " ")
}

// The kinds of check that Explain can ask about. A job's id is its check run's.
const (
	actionsJob = "job"
	appCheck   = "check"
)

// checkID returns the forge.Check.ID by which Explain finds a check run again.
func checkID(kind string, id int64) string { return kind + "/" + strconv.FormatInt(id, 10) }
