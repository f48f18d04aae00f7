package ghext

import (
	"context"
	"net/http"
	"strconv"

	"gh-monitor/cycle/forge"
)

// hookEvents lists the events that the webhook subscribes to. It includes push, because a push to a
// base can cause a conflict.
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

func (h restHook) toHook() forge.Hook {
	return forge.Hook{ID: strconv.FormatInt(h.ID, 10), URL: h.Config.URL, Active: h.Active}
}

// Hooks lists the repository's webhooks.
func (a *adapter) Hooks(ctx context.Context, repo forge.Repo) ([]forge.Hook, error) {
	hooks, err := listAll[restHook](ctx, a, repo, "webhooks", "hooks?")
	return forge.MapSlice(hooks, restHook.toHook), a.explainHookError(ctx, repo, err)
}

// AddHook creates a webhook that sends hookEvents to url.
func (a *adapter) AddHook(ctx context.Context, repo forge.Repo, url, secret string) (forge.Hook, error) {
	body := struct {
		Name   string     `json:"name"`
		Active bool       `json:"active"`
		Events []string   `json:"events"`
		Config hookConfig `json:"config"`
	}{
		Name:   "web",
		Active: true,
		Events: hookEvents,
		Config: hookConfig{URL: url, ContentType: "json", Secret: secret},
	}
	req := request{action: "add a webhook to " + repo.Path(), method: http.MethodPost, path: "hooks", body: body}

	added, _, err := fetch[restHook](ctx, a, repo, req)
	if err != nil {
		return forge.Hook{}, a.explainHookError(ctx, repo, err)
	}
	return added.toHook(), nil
}

// RemoveHook deletes a webhook. After a 404 it lists the webhooks, to tell an unknown id from a lack of rights.
func (a *adapter) RemoveHook(ctx context.Context, repo forge.Repo, id string) error {
	unknown := forge.Errorf(forge.NotFound, "see `gh monitor webhook list`", "%s has no webhook %q", repo.Path(), id)
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return unknown
	}

	_, err := a.sendToRepo(ctx, repo, request{
		action: "remove a webhook from " + repo.Path(),
		method: http.MethodDelete,
		path:   "hooks/" + id,
	})
	if !forge.Is(err, forge.NotFound) {
		return a.explainHookError(ctx, repo, err)
	}
	if _, err := a.Hooks(ctx, repo); err != nil {
		return err
	}
	return unknown
}

// explainHookError replaces a 403 or 404 with an error about admin rights, if the repository itself can
// be read. GitHub hides webhooks from other logins behind the same 404 as a missing repository.
func (a *adapter) explainHookError(ctx context.Context, repo forge.Repo, err error) error {
	if !forge.Is(err, forge.NotFound, forge.Forbidden) {
		return err
	}
	if _, err := a.Resolve(ctx, repo); err != nil {
		return err
	}
	return forge.Errorf(forge.Forbidden,
		"use an administrator's login, with the scope repo or admin:repo_hook or the Webhooks permission",
		"managing the webhooks of %s needs admin rights, which this login or its token lacks", repo.Path())
}
