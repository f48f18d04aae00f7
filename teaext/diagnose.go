package teaext

import (
	"context"
	"fmt"
	"net/http"

	"gh-monitor/cycle/forge"
)

// apiSupportDescriptions says, for each kind of tea, how requests reach the forge.
var apiSupportDescriptions = map[apiSupport]string{
	noAPICommand: "has no `api` command, so requests go straight to the forge with the login's token",
	flatFieldsOnly: "sends requests through `tea api`; " +
		"lists and non-ASCII text go straight to the forge with the login's token",
	rawJSON: "sends every request through `tea api`",
}

// Diagnose checks tea, the login, the token's scopes and the repository. It stops at a failure that
// would make the later checks fail too.
func (c *client) Diagnose(ctx context.Context, repo forge.Repo) []forge.Finding {
	tea, err := c.findTea(ctx)
	if err != nil {
		return []forge.Finding{forge.Failure("tea", err)}
	}
	findings := []forge.Finding{{Check: "tea", Detail: tea.path + " " + apiSupportDescriptions[tea.support]}}

	login, err := c.credential()
	if err != nil {
		return append(findings, forge.Failure("login", err))
	}
	if login.Token == "" && tea.support != rawJSON {
		return append(findings, forge.Finding{
			Check:  "login",
			Detail: fmt.Sprintf("login %q holds no token for the requests that this tea cannot send", login.Name),
			Fix:    "upgrade tea, or " + c.adviseNewToken(login),
		})
	}

	c.HintRepo(repo)
	me, err := c.readIdentity(ctx, login)
	findings = append(findings, c.loginFinding(me, err))
	if err != nil && !forge.Is(err, forge.Forbidden) {
		return findings
	}

	found, err := c.locate(ctx, c.target(repo))
	switch {
	case forge.Is(err, forge.Forbidden):
		return append(findings, c.missingScopeFinding(login, "read:repository"))
	case err != nil:
		return append(findings, forge.Failure("repository", err))
	}
	findings = append(findings, c.diagnoseIssueScope(ctx, login, found.Repo), diagnoseAccess(found.Repo, found.details))
	return append(findings, c.diagnoseName(ctx, repo, found.RepoInfo)...)
}

// loginFinding says whose the token is, or why that is not known.
func (c *client) loginFinding(me identity, err error) forge.Finding {
	if err != nil {
		return forge.Failure("login", err)
	}
	detail := fmt.Sprintf("%s on %s, through login %q", me.login, c.login.Host, c.login.Name)
	if me.provisional {
		detail += "; the token lacks read:user, so this name comes from tea's configuration " +
			"and cannot be confirmed until the repository has an issue or a pull request"
	}
	return forge.Finding{Check: "login", Detail: detail}
}

// diagnoseName reports a pinned name that no longer leads to the original. The adapter
// follows the original, but git and people who use the name do not.
func (c *client) diagnoseName(ctx context.Context, repo forge.Repo, original forge.RepoInfo) []forge.Finding {
	if c.target(repo).id == "" || original.Repo.Key() == repo.Key() {
		return nil
	}
	holder, err := c.lookUpName(ctx, repo)
	if err != nil && !forge.Is(err, forge.NotFound, forge.Forbidden) {
		return []forge.Finding{forge.Failure("name", err)}
	}
	if holder.ID == original.ID {
		return nil
	}

	leads := "now leads to another repository"
	if err != nil {
		leads = "no longer leads to this repository"
	}
	return []forge.Finding{{
		Check:  "name",
		Detail: fmt.Sprintf("%s %s; the agent follows the original, now %s", repo.Path(), leads, original.Repo.Path()),
		Fix: fmt.Sprintf("point the git remote at %s; or, to work in the other repository, %s",
			original.Repo.Path(), adviceStartOver),
	}}
}

// diagnoseIssueScope checks for the scope write:issue. A token cannot list its own scopes, so it tries
// a write that cannot succeed. The scope is checked before the comment, which never exists, is looked
// up.
func (c *client) diagnoseIssueScope(ctx context.Context, login savedLogin, repo forge.Repo) forge.Finding {
	r, err := c.send(ctx, postRequest(forge.RepoInfo{Repo: repo}, eyes, "issues/comments/0/reactions"))
	switch {
	case r.status == http.StatusForbidden:
		return c.missingScopeFinding(login, "write:issue")
	case err != nil && !forge.Is(err, forge.NotFound):
		return forge.Failure("scopes", err)
	}
	return forge.Finding{Check: "scopes", Detail: "the token can read the repository and write to its issues"}
}

func (c *client) missingScopeFinding(login savedLogin, scope string) forge.Finding {
	return forge.Finding{
		Check:  "scopes",
		Detail: "the token lacks the scope " + scope,
		Fix:    c.adviseNewToken(login),
	}
}

// diagnoseAccess says what the login's role in the repository allows.
func diagnoseAccess(repo forge.Repo, found repository) forge.Finding {
	f := forge.Finding{Check: "repository"}
	switch {
	case found.Archived:
		f.Detail = repo.Path() + " is archived, so nothing can be posted"
		f.Fix = "unarchive it"
	case found.Permissions.Admin:
		f.Detail = "admin access to " + repo.Path()
	case found.Permissions.Push:
		f.Detail = "write access to " + repo.Path() + "; webhooks need admin access"
	default:
		f.Detail = "read access to " + repo.Path() + ": messages work, but labels cannot be set"
		f.Fix = "ask an owner for write access"
	}
	return f
}
