package ghext

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// Diagnose checks gh, the token, both APIs, and the login's rights in the repository.
func (a *adapter) Diagnose(ctx context.Context, repo forge.Repo) []forge.Finding {
	findings := []forge.Finding{a.diagnoseProgram(ctx)}
	if cred, err := a.credential(ctx, ""); err == nil {
		a.clearRefusal(cred) // the user may just have put it right
	}

	login, err := a.readViewer(ctx)
	if err != nil {
		return append(findings, forge.Failure("credential", err))
	}

	findings = append(findings, forge.Finding{Check: "credential", Detail: a.host + " accepts the token of " + login})
	found, r, err := a.readRepo(ctx, repo)
	if errors.Is(err, errReplaced) {
		return append(findings, forge.Failure("identity", err))
	}

	findings = append(findings, diagnoseAPIs(err, a.probeGraphQL(ctx))...)
	if r.status != 0 {
		// A missing scope is one reason for a 404, so it is worth naming even then.
		findings = append(findings, diagnoseScopes(a.host, r.header, err == nil && !found.Private))
	}
	if err != nil {
		return append(findings, forge.Failure("permissions", err))
	}
	findings = append(findings, diagnosePermissions(repo, found))
	return append(findings, a.diagnoseIdentity(ctx, repo, found)...)
}

// diagnoseProgram reports gh's version. A missing gh is not a failure, since a token in the environment
// is enough.
func (a *adapter) diagnoseProgram(ctx context.Context) forge.Finding {
	if a.opts.Token != "" {
		return forge.Finding{Check: "gh", Detail: "not needed: the token was given directly"}
	}
	version, _, _ := strings.Cut(runGH(ctx, "--version"), "\n")
	return forge.Finding{Check: "gh", Detail: cmp.Or(version, "not found, so a token in its keyring cannot be read")}
}

// probeGraphQL sends the simplest query, with no fallback to REST.
func (a *adapter) probeGraphQL(ctx context.Context) error {
	_, err := queryData[struct{}](ctx, a, "run a query", "query Probe { viewer { login } }", nil, nil)
	return err
}

// diagnoseAPIs says which of REST and GraphQL work, given the error of each. It says nothing
// if REST failed in a way that may concern only the repository.
func diagnoseAPIs(restErr, graphQLErr error) []forge.Finding {
	finding := forge.Finding{Check: "api"}
	switch {
	case restErr == nil && graphQLErr == nil:
		finding.Detail = "REST and GraphQL both work"
	case restErr == nil:
		finding = forge.Failure("api", graphQLErr)
		finding.Detail = "REST works, and so do messages and run watches. " +
			"GraphQL does not, nor do pull request watches and the board: " + finding.Detail
	case forge.Is(restErr, forge.RateLimited) && graphQLErr == nil:
		finding = forge.Failure("api", restErr)
		finding.Detail = "GraphQL works, and so do pull request watches. " +
			"REST does not, nor do messages and run watches: " + finding.Detail
	default:
		return nil
	}
	return []forge.Finding{finding}
}

// diagnoseScopes checks the scopes that a response's header lists for the token.
func diagnoseScopes(host string, header http.Header, public bool) forge.Finding {
	finding := forge.Finding{Check: "scopes"}
	listed := header.Values("X-OAuth-Scopes")
	if listed == nil {
		finding.Detail = "not listed for a fine-grained or App token; " +
			"it needs write access to issues and pull requests, and read access to contents, actions, checks and statuses"
		return finding
	}

	scopes := strings.Fields(strings.ReplaceAll(strings.Join(listed, ","), ",", " "))
	finding.Detail = cmp.Or(strings.Join(scopes, ", "), "none")
	enough := slices.Contains(scopes, "repo") || (public && slices.Contains(scopes, "public_repo"))
	if !enough {
		finding.Detail = "the token lacks the scope repo; it has " + finding.Detail
		finding.Fix = "run `gh auth refresh --hostname " + host + " --scopes repo`, or use a token that has it"
	}
	return finding
}

// diagnosePermissions says what the login's role in the repository allows.
func diagnosePermissions(repo forge.Repo, found restRepo) forge.Finding {
	finding := forge.Finding{Check: "permissions"}
	switch can := found.Permissions; {
	case found.Archived:
		finding.Detail = repo.Path() + " is archived, so nothing can be posted"
		finding.Fix = "unarchive it in its settings"
	case can == nil || !can.Pull:
		finding.Detail = "can read; GitHub does not report what else this token may do"
	case can.Admin:
		finding.Detail = "admin"
	case can.Push:
		finding.Detail = "write; webhooks need admin"
	case can.Triage:
		finding.Detail = "triage; someone with write access must create the agent/* labels"
	default:
		finding.Detail = "read only, so the agent/* labels cannot be set"
		finding.Fix = "ask an administrator of " + repo.Path() + " for write access"
	}
	return finding
}
