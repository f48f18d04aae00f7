package ghext

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"gh-monitor/cycle/forge"
)

// AddLabel puts a label on an issue or pull request.
func (a *adapter) AddLabel(ctx context.Context, repo forge.Repo, number int, label string) error {
	_, err := a.sendEffect(ctx, repo, request{
		action: fmt.Sprintf("put the label %s on %s", label, itemName(repo, number)),
		method: http.MethodPost,
		path:   fmt.Sprintf("issues/%d/labels", number),
		body: struct {
			Labels []string `json:"labels"`
		}{Labels: []string{label}},
	})
	return err
}

// RemoveLabel takes a label off an issue or pull request. It succeeds if the label was not there.
func (a *adapter) RemoveLabel(ctx context.Context, repo forge.Repo, number int, label string) error {
	if label == "" {
		return nil // That path would remove every label.
	}
	r, err := a.sendEffect(ctx, repo, request{
		action: fmt.Sprintf("take the label %s off %s", label, itemName(repo, number)),
		method: http.MethodDelete,
		path:   fmt.Sprintf("issues/%d/labels/%s", number, url.PathEscape(label)),
	})
	if r.status == http.StatusNotFound && r.message() == "Label does not exist" {
		return nil
	}
	return err
}

// sendEffect sends a request for a reaction or a label, if the budget for those allows it.
func (a *adapter) sendEffect(ctx context.Context, repo forge.Repo, req request) (response, error) {
	if err := a.reserveEffect(ctx); err != nil {
		return response{}, err
	}
	return a.sendToRepo(ctx, repo, req)
}

// reserveEffect takes one reaction or label from their budget, or returns a RateLimited error. GitHub
// lets an account create 80 things a minute and 500 an hour; the rest is kept for posts and for the
// user.
func (a *adapter) reserveEffect(ctx context.Context) error {
	const spent = "gh-monitor's own limit on reactions and labels is reached"
	cred, err := a.credential(ctx, "")
	if err != nil {
		return err
	}
	if err := a.rateLimiter(cred, coreResource).check(); err != nil {
		return err
	}

	minute := forge.Budget{Key: "github-effects-minute-" + cred.digest, Limit: 40, Window: time.Minute}
	hour := forge.Budget{Key: "github-effects-hour-" + cred.digest, Limit: 300, Window: time.Hour}
	if left, reset := hour.Left(a.env); left == 0 {
		return rateLimitError(reset, spent)
	}

	for _, budget := range []forge.Budget{minute, hour} {
		if retryAt, _ := budget.Spend(a.env); !retryAt.IsZero() {
			return rateLimitError(retryAt, spent)
		}
	}
	return nil
}
