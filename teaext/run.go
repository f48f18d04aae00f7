package teaext

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// runsField holds the rows in a list of runs, and in a list of tasks too.
const runsField = "workflow_runs"

// run is a run of an Actions workflow. It has the fields of both forges.
type run struct {
	record
	URL    string `json:"html_url"`
	Status string `json:"status"`
	Event  string `json:"event"`
	Repo   record `json:"repository"`
	// Gitea's.
	Number      int64     `json:"run_number"`
	Attempt     int       `json:"run_attempt"` // always 0 on Gitea 1.25
	Path        string    `json:"path"`        // FILE@REF
	Conclusion  string    `json:"conclusion"`
	SHA         string    `json:"head_sha"`
	Branch      string    `json:"head_branch"`
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
	// Forgejo's.
	Index     int64     `json:"index_in_repo"`
	Workflow  string    `json:"workflow_id"`
	CommitSHA string    `json:"commit_sha"`
	PrettyRef string    `json:"prettyref"`
	Payload   string    `json:"event_payload"` // JSON, as a webhook would send it
	Created   time.Time `json:"created"`
	Stopped   time.Time `json:"stopped"`
}

// number returns the run's number, which counts up through all the repository's workflows.
func (r run) number() int64 { return cmp.Or(r.Number, r.Index) }

// ref returns the number in the run's URL.
func (r run) ref() int64 {
	if link, ok := parseRunLink(r.URL); ok {
		return link.run
	}
	return r.number()
}

// toRun converts the run. For a pull request's run, branchResolver has the right Branch.
func (r run) toRun() forge.Run {
	file, _, _ := strings.Cut(r.Path, "@")
	out := forge.Run{
		ID:         formatID(r.ID),
		Ref:        r.ref(),
		Number:     r.number(),
		Attempt:    max(1, r.Attempt),
		Unnumbered: r.Attempt == 0,
		Name:       cmp.Or(file, r.Workflow),
		Branch:     cmp.Or(r.Branch, r.PrettyRef),
		SHA:        cmp.Or(r.SHA, r.CommitSHA),
		URL:        r.URL,
		Result:     strings.ToLower(cmp.Or(r.Conclusion, r.Status)),
	}
	state := checkState(out.Result)
	out.Done = state != forge.CheckPending || r.Status == "completed"
	out.Failed = state == forge.CheckFailed

	// Gitea shows only the start. Both forges show 1970 for a time that has yet to come.
	if at := cmp.Or(r.Created, r.StartedAt); at.Unix() > 0 {
		out.CreatedAt = at.UTC()
	}
	if at := cmp.Or(r.Stopped, r.CompletedAt); at.Unix() > 0 && out.Done && out.Unnumbered {
		out.StoppedAt = at.UTC()
	}
	return out
}

// isNewestFirst reports whether a page shows the order that lets a search stop early.
// Forgejo 12 to 14 list runs in whatever order their database finds them.
func isNewestFirst[T listRow](page []T) bool {
	return len(page) > 1 && slices.IsSortedFunc(page, func(a, b T) int { return cmp.Compare(b.rowID(), a.rowID()) })
}

// runLink is the web address of a run or of one of its jobs. It leaves out the host,
// since the server's name for itself may differ from the login's.
type runLink struct {
	repo string // OWNER/NAME
	run  int64
	job  string
}

var runURL = regexp.MustCompile(`/([^/]+/[^/]+)/actions/runs/(\d+)(?:/jobs/(\d+)(?:/attempt/\d+)?)?$`)

func parseRunLink(link string) (runLink, bool) {
	m := runURL.FindStringSubmatch(link)
	if m == nil {
		return runLink{}, false
	}
	number, err := strconv.ParseInt(m[2], 10, 64)
	return runLink{repo: m[1], run: number, job: m[3]}, err == nil
}
