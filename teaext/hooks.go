package teaext

import (
	"context"
	"strconv"

	"gh-monitor/cycle/forge"
)

// hookEvents lists the events that the webhook subscribes to. It holds the names of both forges, and
// each ignores the other's. "issues" and "pull_request" include their comments, labels and reviews.
var hookEvents = []string{
	"push", "issues", "issue_comment", "pull_request",
	"status", "workflow_run",
	"action_run_failure", "action_run_recover", "action_run_success",
}

type hookConfig struct {
	URL         string `json:"url"`
	ContentType string `json:"content_type"`
	Secret      string `json:"secret"`
}

type hook struct {
	record
	Active bool       `json:"active"`
	Config hookConfig `json:"config"`
}

func (h hook) toHook() forge.Hook {
	return forge.Hook{ID: formatID(h.ID), URL: h.Config.URL, Active: h.Active}
}

// Hooks lists the repository's webhooks.
func (c *client) Hooks(ctx context.Context, repo forge.Repo) ([]forge.Hook, error) {
	rows, err := readPinned(ctx, c, repo, func(name forge.Repo) ([]hook, error) {
		rows, _, err := pagedList[hook]{noun: "webhooks", req: getRequest(name, "hooks")}.readAll(ctx, c)
		return rows, err
	})
	return forge.MapSlice(rows, hook.toHook), c.explainHookError(repo, err)
}

// AddHook creates a webhook that sends hookEvents to address.
func (c *client) AddHook(ctx context.Context, repo forge.Repo, address, secret string) (forge.Hook, error) {
	to, err := c.Resolve(ctx, repo)
	if err != nil {
		return forge.Hook{}, err
	}

	payload := struct {
		Type   string     `json:"type"`
		Active bool       `json:"active"`
		Events []string   `json:"events"`
		Config hookConfig `json:"config"`
	}{
		Type:   "gitea",
		Active: true,
		Events: hookEvents,
		Config: hookConfig{URL: address, ContentType: "json", Secret: secret},
	}
	created, _, err := fetch[hook](ctx, c, postRequest(to, payload, "hooks"))
	if err != nil {
		return forge.Hook{}, c.explainHookError(repo, err)
	}
	return created.toHook(), nil
}

// RemoveHook deletes a webhook.
func (c *client) RemoveHook(ctx context.Context, repo forge.Repo, id string) error {
	number, err := strconv.ParseUint(id, 10, 63)
	if err != nil {
		return forge.Errorf(forge.NotFound, "take an id from `gh monitor webhook list`",
			"%s has no webhook %q", repo, id)
	}
	from, err := c.Resolve(ctx, repo)
	if err != nil {
		return err
	}
	return c.explainHookError(repo, c.sendDelete(ctx, deleteRequest(from, "hooks/%d", number)))
}

// explainHookError replaces a Forbidden error with one about admin rights.
func (c *client) explainHookError(repo forge.Repo, err error) error {
	if !forge.Is(err, forge.Forbidden) {
		return err
	}
	return forge.Errorf(forge.Forbidden,
		"use an admin's login whose token has the scope write:repository, or rely on polling",
		"managing the webhooks of %s needs admin rights, which login %q lacks", repo, c.login.Name)
}
