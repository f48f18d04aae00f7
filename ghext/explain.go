package ghext

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// maxReason bounds the length of a reason that is taken from an annotation.
const maxReason = 300

type restJob struct {
	ID                       int64
	Name, Status, Conclusion string
	URL                      string    `json:"html_url"`
	CompletedAt              time.Time `json:"completed_at"`
	Steps                    []restStep
}

type restStep struct {
	Conclusion  string
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

// failedStep returns the step that ended the job, or the zero value.
func (j restJob) failedStep() restStep {
	for _, step := range j.Steps {
		if state, _ := checkState("completed", step.Conclusion); state == forge.CheckFailed && step.Conclusion != "" {
			return step
		}
	}
	return restStep{}
}

// Explain adds the reason and, for an Actions job, an excerpt of the log to a failed check. It skips
// what this login cannot see and what has expired. With any other error, it returns what it had found
// so far.
func (a *adapter) Explain(ctx context.Context, repo forge.Repo, check forge.Check) (forge.Check, error) {
	kind, number, _ := strings.Cut(check.ID, "/")
	id, _ := strconv.ParseInt(number, 10, 64)
	if id <= 0 {
		return check, nil // A commit status has no further detail.
	}

	reason, err := a.annotatedReason(ctx, repo, id)
	check.Reason = cmp.Or(reason, check.Reason)
	err = ignoreNoAccess(err)
	if err != nil || kind != actionsJob {
		return check, err
	}
	check.Log, err = a.jobLog(ctx, repo, id)
	return check, ignoreNoAccess(err)
}

// annotatedReason returns the first failure annotation that says more than an exit code. For a job that
// never started, as when billing has failed, that is the only explanation.
func (a *adapter) annotatedReason(ctx context.Context, repo forge.Repo, id int64) (string, error) {
	type annotation struct {
		Level   string `json:"annotation_level"`
		Message string
	}
	req := request{
		action: "read the annotations of a check",
		path:   pagePath(fmt.Sprintf("check-runs/%d/annotations?", id), 1),
	}
	annotations, _, err := fetch[[]annotation](ctx, a, repo, req)
	for _, entry := range annotations {
		if entry.Level == "failure" && !strings.HasPrefix(entry.Message, "Process completed with exit code") {
			return forge.Excerpt(entry.Message, maxReason), nil
		}
	}
	return "", err
}

// jobLog returns an excerpt from the log of a job's failed step.
func (a *adapter) jobLog(ctx context.Context, repo forge.Repo, id int64) (string, error) {
	req := request{action: "read a job of " + repo.Path(), path: fmt.Sprintf("actions/jobs/%d", id)}
	job, _, err := fetch[restJob](ctx, a, repo, req)
	if err != nil {
		return "", err
	}

	req = request{action: "read the log of a job", path: req.path + "/logs", download: true}
	r, err := a.sendToRepo(ctx, repo, req)
	if err != nil {
		return "", err
	}
	if !req.isDownloadRedirect(r) {
		return "", notAPIError(req, r)
	}
	return a.downloadLog(ctx, r.header.Get("Location"), job.failedStep())
}

// downloadLog streams a log from its signed address and returns an excerpt. The token is not sent there.
func (a *adapter) downloadLog(ctx context.Context, location string, step restStep) (string, error) {
	done, err := a.acquireRequestSlot(ctx)
	if err != nil {
		return "", err
	}

	defer done()
	ctx, cancel := context.WithTimeout(ctx, forge.RequestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return "", a.networkError(err)
	}

	e, _ := a.endpoint() // This cannot fail, since a request has just succeeded.
	resp, err := e.client.Do(req)
	if err != nil {
		return "", a.networkError(err)
	}

	defer resp.Body.Close()
	a.logRequest(req.Method, &url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path}, resp.Status)
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return "", nil // The job never started.
	default:
		return "", forge.Errorf(forge.Unavailable, adviceTryLater,
			"cannot read the log of a job: the log server answered HTTP %d", resp.StatusCode)
	}

	tail, err := logTail(resp.Body, step)
	if err != nil {
		return "", a.networkError(err)
	}
	return tail, nil
}
