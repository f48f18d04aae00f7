package bbext

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
)

// hookEvents lists the events that the webhook subscribes to. Bitbucket has no event for a finished
// pipeline or for a conflict, so commit statuses and pushes are used in their place.
var hookEvents = []string{
	"pullrequest:created", "pullrequest:updated", "pullrequest:fulfilled", "pullrequest:rejected",
	"pullrequest:approved", "pullrequest:unapproved",
	"pullrequest:changes_request_created", "pullrequest:changes_request_removed",
	"pullrequest:comment_created", "pullrequest:comment_updated", "pullrequest:comment_deleted",
	"pullrequest:comment_resolved", "pullrequest:comment_reopened",
	"repo:commit_status_created", "repo:commit_status_updated", "repo:push",
}

type webhook struct {
	UUID        string   `json:"uuid,omitempty"`
	Description string   `json:"description"`
	URL         string   `json:"url"`
	Active      bool     `json:"active"`
	Secret      string   `json:"secret"`
	Events      []string `json:"events"`
}

func (h webhook) valid() bool { return h.UUID != "" }

func (h webhook) toHook() forge.Hook { return forge.Hook{ID: h.UUID, URL: h.URL, Active: h.Active} }

func listHooksRequest(repo forge.Repo) request {
	return request{
		path:   repoPath(repo) + "/hooks",
		query:  url.Values{"pagelen": {strconv.Itoa(longPageSize)}},
		action: "list the webhooks of " + repo.Path(),
		scope:  scopeListHooks,
	}
}

// Hooks lists the repository's webhooks.
func (a *adapter) Hooks(ctx context.Context, repo forge.Repo) ([]forge.Hook, error) {
	rows, err := listAll[webhook](ctx, a, listHooksRequest(repo))
	var hooks []forge.Hook
	for _, row := range rows {
		hooks = append(hooks, row.toHook())
	}
	return hooks, err
}

// AddHook creates a webhook that sends hookEvents to target.
func (a *adapter) AddHook(ctx context.Context, repo forge.Repo, target, secret string) (forge.Hook, error) {
	body, err := json.Marshal(webhook{
		Description: "gh-monitor",
		URL:         target,
		Active:      true,
		Secret:      secret,
		Events:      hookEvents,
	})
	if err != nil {
		return forge.Hook{}, err
	}

	made, _, err := fetch[webhook](ctx, a, request{
		method: http.MethodPost,
		path:   repoPath(repo) + "/hooks",
		body:   body,
		action: "add a webhook to " + repo.Path(),
		scope:  scopeAddHook,
	})
	return made.toHook(), err
}

// RemoveHook deletes a webhook. Its id is a UUID, with or without the braces that Bitbucket puts around it.
func (a *adapter) RemoveHook(ctx context.Context, repo forge.Repo, id string) error {
	uuid := "{" + strings.Trim(id, "{}") + "}"
	r := request{
		method: http.MethodDelete,
		path:   repoPath(repo) + "/hooks/" + url.PathEscape(uuid),
		action: "remove a webhook from " + repo.Path(),
		scope:  scopeRemoveHook,
	}
	res, err := a.do(ctx, r)
	if err == nil && res.status != http.StatusNoContent {
		return r.notAPIError(res.status)
	}
	return err
}
