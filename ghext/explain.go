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

// failedStep is the step that ended the job, or the zero value.
func (j restJob) failedStep() restStep {
	for _, step := range j.Steps {
		if state, _ := checkState("completed", step.Conclusion); state == forge.CheckFailed && step.Conclusion != "" {
			return step
		}
	}
	return restStep{}
}

// Explain passes over what this login cannot see and what has expired. Beside
// any other error it returns what it had found.
func (a *adapter) Explain(ctx context.Context, repo forge.Repo, check forge.Check) (forge.Check, error) {
	kind, number, _ := strings.Cut(check.ID, "/")
	id, _ := strconv.ParseInt(number, 10, 64)
	if id <= 0 {
		return check, nil // A status has said all it has to say.
	}
	reason, err := a.annotatedReason(ctx, repo, id)
	check.Reason = cmp.Or(reason, check.Reason)
	if err = unlessHidden(err); err != nil || kind != actionsJob {
		return check, err
	}
	check.Log, err = a.jobLog(ctx, repo, id)
	return check, unlessHidden(err)
}

// annotatedReason is the only account of a job that never started, as over billing.
func (a *adapter) annotatedReason(ctx context.Context, repo forge.Repo, id int64) (string, error) {
	type annotation struct {
		Level   string `json:"annotation_level"`
		Message string
	}
	req := request{what: "read the annotations of a check", path: pagePath(fmt.Sprintf("check-runs/%d/annotations?", id), 1)}
	annotations, _, err := call[[]annotation](ctx, a, repo, req)
	for _, note := range annotations {
		if note.Level == "failure" && !strings.HasPrefix(note.Message, "Process completed with exit code") {
			return forge.Excerpt(note.Message, maxReason), nil
		}
	}
	return "", err
}

func (a *adapter) jobLog(ctx context.Context, repo forge.Repo, id int64) (string, error) {
	req := request{what: "read a job of " + repo.Path(), path: fmt.Sprintf("actions/jobs/%d", id)}
	job, _, err := call[restJob](ctx, a, repo, req)
	if err != nil {
		return "", err
	}
	req = request{what: "read the log of a job", path: req.path + "/logs", download: true}
	r, err := a.inRepo(ctx, repo, req)
	if err != nil {
		return "", err
	}
	if !req.downloads(r) {
		return "", notTheAPI(req, r)
	}
	return a.downloadLog(ctx, r.header.Get("Location"), job.failedStep())
}

// downloadLog streams a log from its signed address, which gets no token.
func (a *adapter) downloadLog(ctx context.Context, location string, step restStep) (string, error) {
	done, err := a.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	ctx, cancel := context.WithTimeout(ctx, forge.RequestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return "", a.unreachable(err)
	}
	e, _ := a.endpoint() // It has just served the address.
	resp, err := e.client.Do(req)
	if err != nil {
		return "", a.unreachable(err)
	}
	defer resp.Body.Close()
	a.trace(req.Method, &url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path}, resp.Status)
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return "", nil // The job never started.
	default:
		return "", forge.Errorf(forge.Unavailable, tryLater, "cannot read the log of a job: its store answered HTTP %d", resp.StatusCode)
	}
	tail, err := logTail(resp.Body, step)
	if err != nil {
		return "", a.unreachable(err)
	}
	return tail, nil
}
