package bbext

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"gh-monitor/cycle/forge"
)

// account is a Bitbucket user or app.
type account struct {
	Type        string `json:"type"`
	UUID        string `json:"uuid"`
	Nickname    string `json:"nickname"`
	DisplayName string `json:"display_name"`
}

func (u account) valid() bool { return u.UUID != "" }

// isBot reports whether the account is an app, or the pseudo-user behind an access token.
func (u account) isBot() bool { return u.Type == "app_user" }

// login returns the name to display. Names are not unique: only the UUID identifies an account.
func (u account) login() string {
	name := cmp.Or(u.Nickname, u.DisplayName, u.UUID, "ghost")
	if u.isBot() {
		return name + "[bot]"
	}
	return name
}

type repository struct {
	UUID     string `json:"uuid"`
	FullName string `json:"full_name"`
}

func (r repository) valid() bool { return r.UUID != "" && strings.Contains(r.FullName, "/") }

// Login returns the name of the token's user, or "" for a token that may not read /user. An access
// token gets the same 401 there as an invalid token, so only Resolve can tell them apart.
func (a *adapter) Login(ctx context.Context) (string, error) {
	key := a.cacheKey("login")
	if cached := forge.LoadMemo[*string](a.env.Memo, key); cached != nil {
		return *cached, nil
	}

	user, _, err := fetch[account](ctx, a, request{path: "/user", action: "read the account", scope: scopeUser})
	lacksScope := forge.Is(err, forge.Forbidden)
	mayBeAccessToken := a.email == "" && isDeniedOrMissing(err) && !forge.Is(err, forge.Unavailable)
	if err != nil && !lacksScope && !mayBeAccessToken {
		return "", err
	}

	var login string
	if err == nil {
		login = user.login()
	}
	forge.StoreMemo(a.env.Memo, key, login)
	return login, nil
}

// Resolve returns the repository's current name and its UUID.
func (a *adapter) Resolve(ctx context.Context, repo forge.Repo) (forge.RepoInfo, error) {
	r := request{path: repoPath(repo), action: "read " + repo.Path(), scope: scopeRepository}
	found, now, err := fetch[repository](ctx, a, r)
	if err != nil {
		return forge.RepoInfo{}, err
	}
	owner, name, _ := strings.Cut(found.FullName, "/")
	return forge.RepoInfo{Repo: forge.Repo{Host: Host, Owner: owner, Name: name}, ID: found.UUID, Now: now}, nil
}

// eventSubjects is the list of what a webhook can be about.
type eventSubjects struct {
	Repository *struct{} `json:"repository"`
}

func (e eventSubjects) valid() bool { return e.Repository != nil }

var _ forge.Pinger = (*adapter)(nil)

// Ping checks that the API answers. It reads a list that needs no scope, because /user would refuse an
// access token.
func (a *adapter) Ping(ctx context.Context) error {
	r := request{path: "/hook_events", action: "reach the API", scope: scopeRepository}
	_, _, err := fetch[eventSubjects](ctx, a, r)
	return err
}

// Diagnose checks the token and its scopes. It makes a request for each scope, since no header lists
// them for every kind of token.
func (a *adapter) Diagnose(ctx context.Context, repo forge.Repo) []forge.Finding {
	_, err := a.Resolve(ctx, repo)
	if a.configErr != nil || forge.Is(err, forge.LoginNeeded, forge.Unavailable, forge.RateLimited) {
		return []forge.Finding{newFinding("credential", "", err)}
	}

	sent := "accepted as a Bearer token"
	if a.email != "" {
		sent = "accepted as the API token of " + a.email
	}

	probe := func(r request) error {
		r.query = url.Values{"pagelen": {"1"}}
		_, _, err := fetch[page[struct{}]](ctx, a, r)
		return err
	}
	findings := []forge.Finding{
		newFinding("credential", sent, nil),
		newFinding("repository", "can read "+repo.Path(), err),
		newFinding("pull requests", "can read and comment", probe(listPullsRequest(repo, ""))),
		newFinding("pipelines", "can read", probe(listPipelinesRequest(repo, ""))),
	}
	hooks := newFinding("webhooks", "can list", probe(listHooksRequest(repo)))
	if hooks.Fix != "" {
		// Webhooks are optional, and a finding without a Fix is not a failure.
		hooks.Detail = fmt.Sprintf("only `gh monitor webhook` needs them: %s; %s", hooks.Detail, hooks.Fix)
		hooks.Fix = ""
	}
	return append(findings, hooks)
}

// newFinding returns a failure if err is set, and otherwise a success with the given detail.
func newFinding(check, successDetail string, err error) forge.Finding {
	if err != nil {
		return forge.Failure(check, err)
	}
	return forge.Finding{Check: check, Detail: successDetail}
}
