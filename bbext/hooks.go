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

// hookEvents has none for a finished pipeline or a conflict, because Bitbucket
// has none: a commit status stands for the one and a push for the other.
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

func (h webhook) genuine() bool { return h.UUID != "" }

func (h webhook) hook() forge.Hook { return forge.Hook{ID: h.UUID, URL: h.URL, Active: h.Active} }

func hooksRequest(repo forge.Repo) request {
	return request{
		path: repoPath(repo) + "/hooks", query: url.Values{"pagelen": {strconv.Itoa(longPage)}},
		what: "list the webhooks of " + repo.Path(), needs: scopeListHooks,
	}
}

func (a *adapter) Hooks(ctx context.Context, repo forge.Repo) ([]forge.Hook, error) {
	rows, err := list[webhook](ctx, a, hooksRequest(repo))
	var hooks []forge.Hook
	for _, row := range rows {
		hooks = append(hooks, row.hook())
	}
	return hooks, err
}

func (a *adapter) AddHook(ctx context.Context, repo forge.Repo, target, secret string) (forge.Hook, error) {
	body, err := json.Marshal(webhook{Description: "gh-monitor", URL: target, Active: true, Secret: secret, Events: hookEvents})
	if err != nil {
		return forge.Hook{}, err
	}
	made, _, err := fetch[webhook](ctx, a, request{
		method: http.MethodPost, path: repoPath(repo) + "/hooks", body: body,
		what: "add a webhook to " + repo.Path(), needs: scopeAddHook,
	})
	return made.hook(), err
}

// RemoveHook takes the id with or without its braces, which a shell may eat.
func (a *adapter) RemoveHook(ctx context.Context, repo forge.Repo, id string) error {
	r := request{
		method: http.MethodDelete, path: repoPath(repo) + "/hooks/" + url.PathEscape("{"+strings.Trim(id, "{}")+"}"),
		what: "remove a webhook from " + repo.Path(), needs: scopeRemoveHook,
	}
	res, err := a.do(ctx, r)
	if err == nil && res.status != http.StatusNoContent {
		return r.foreign(res.status)
	}
	return err
}
