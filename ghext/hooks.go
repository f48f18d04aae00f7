package ghext

import (
	"context"
	"net/http"
	"strconv"

	"gh-monitor/cycle/forge"
)

// hookEvents includes push, which is how a base comes to conflict.
var hookEvents = []string{
	"check_run", "check_suite", "issue_comment", "issues", "pull_request", "pull_request_review",
	"pull_request_review_comment", "pull_request_review_thread", "push", "status", "workflow_run",
}

type hookConfig struct {
	URL         string `json:"url"`
	ContentType string `json:"content_type"`
	Secret      string `json:"secret"`
}

type restHook struct {
	ID     int64
	Active bool
	Config struct{ URL string }
}

func (h restHook) hook() forge.Hook {
	return forge.Hook{ID: strconv.FormatInt(h.ID, 10), URL: h.Config.URL, Active: h.Active}
}

func (a *adapter) Hooks(ctx context.Context, repo forge.Repo) ([]forge.Hook, error) {
	hooks, err := list[restHook](ctx, a, repo, "webhooks", "hooks?")
	return convert(hooks, restHook.hook), a.needsAdmin(ctx, repo, err)
}

func (a *adapter) AddHook(ctx context.Context, repo forge.Repo, url, secret string) (forge.Hook, error) {
	added, _, err := call[restHook](ctx, a, repo, request{what: "add a webhook to " + repo.Path(), method: http.MethodPost, path: "hooks", body: struct {
		Name   string     `json:"name"`
		Active bool       `json:"active"`
		Events []string   `json:"events"`
		Config hookConfig `json:"config"`
	}{"web", true, hookEvents, hookConfig{url, "json", secret}}})
	if err != nil {
		return forge.Hook{}, a.needsAdmin(ctx, repo, err)
	}
	return added.hook(), nil
}

func (a *adapter) RemoveHook(ctx context.Context, repo forge.Repo, id string) error {
	unknown := forge.Errorf(forge.NotFound, "see `gh monitor webhook list`", "%s has no webhook %q", repo.Path(), id)
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return unknown
	}
	_, err := a.inRepo(ctx, repo, request{what: "remove a webhook from " + repo.Path(), method: http.MethodDelete, path: "hooks/" + id})
	if !forge.Is(err, forge.NotFound) {
		return a.needsAdmin(ctx, repo, err)
	}
	if _, err := a.Hooks(ctx, repo); err != nil {
		return err
	}
	return unknown
}

// needsAdmin explains a refusal. GitHub hides webhooks from other logins behind
// the same 404 as a missing repository.
func (a *adapter) needsAdmin(ctx context.Context, repo forge.Repo, err error) error {
	if !forge.Is(err, forge.NotFound, forge.Forbidden) {
		return err
	}
	if _, err := a.Resolve(ctx, repo); err != nil {
		return err
	}
	return forge.Errorf(forge.Forbidden, "use an administrator's login, with the scope repo or admin:repo_hook or the Webhooks permission",
		"managing the webhooks of %s needs admin rights, which this login or its token lacks", repo.Path())
}
