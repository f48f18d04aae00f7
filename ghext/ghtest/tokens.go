package ghtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// Credential describes a token. The zero value is a classic one with gh's scopes
// or, for a login that ends in [bot], an App installation's.
type Credential struct {
	// Scopes replaces a classic token's scopes when it is not nil.
	Scopes      []string
	FineGrained bool
	// NoChecks withholds the Checks permission, which a fine-grained token cannot
	// have on a private repository. NoActions withholds Actions.
	NoChecks, NoActions bool
	// ReadOnly withholds every write permission.
	ReadOnly bool
}

type token struct {
	Credential
	secret  string
	account *account
	revoked bool
	job     *jobGrant // nil unless it is a GitHub Actions job's
}

// isClassic reports whether the token is a classic one, whose access is set by OAuth scopes.
func (t *token) isClassic() bool { return !t.FineGrained && !t.account.isBot() }

// hasAnyScope reports whether the token has one of the scopes. It is also true if scopes do not apply: for a
// token that is not classic, and when there is no token.
func (t *token) hasAnyScope(scopes ...string) bool {
	if t == nil || !t.isClassic() {
		return true
	}
	return slices.ContainsFunc(scopes, func(scope string) bool { return slices.Contains(t.Scopes, scope) })
}

// issueToken gives the account a new token, and returns its secret.
func (s *Server) issueToken(a *account, credential Credential) string {
	if credential.Scopes == nil {
		credential.Scopes = []string{"gist", "read:org", "repo", "workflow"}
	}

	prefix := "gho_"
	switch {
	case a.isBot():
		prefix = "ghs_"
	case credential.FineGrained:
		prefix = "github_pat_"
	}

	secret := fmt.Sprintf("%sstandin%s%04d", prefix, forge.Digest(a.login), len(s.tokens))
	a.token = &token{Credential: credential, secret: secret, account: a}
	s.tokens[secret] = a.token
	return secret
}

// Token returns the user's newest token. An account exists for any login that is asked for, and a login that
// ends in [bot] is an App installation.
func (s *Server) Token(as forgetest.User) string {
	return withLockResult(s, func() string { return s.ensureAccount(as).token.secret })
}

// NewToken issues the token that Client and Environ use from now on. Older ones
// stay valid and draw on the same quota.
func (s *Server) NewToken(as forgetest.User, credential Credential) string {
	return withLockResult(s, func() string { return s.issueToken(s.ensureAccount(as), credential) })
}

// RevokeToken makes the user's newest token answer 401.
func (s *Server) RevokeToken(as forgetest.User) {
	s.withLock(func() { s.ensureAccount(as).token.revoked = true })
}

// authenticate sets the call's token and actor from the Authorization header, or returns a 401. A request
// without the header goes on as anonymous.
func (c *call) authenticate() *reply {
	if c.request.Header.Get("Authorization") == "" {
		return nil
	}
	t := c.server.tokens[c.tokenSecret()]
	if t == nil || t.revoked || t.account.deleted {
		return errorReply(http.StatusUnauthorized, "Bad credentials")
	}

	c.token = t
	c.actor = t.account
	if t.isClassic() {
		c.replyHeader.Set("X-OAuth-Scopes", strings.Join(t.Scopes, ", "))
	}
	return nil
}

func loginRequired() *reply { return errorReply(http.StatusUnauthorized, "Requires authentication") }

// missingPermission returns the 403 for a token that lacks a permission.
func (c *call) missingPermission(permission string) *reply {
	message := "Resource not accessible by " + ifElse(c.actor.isBot(), "integration", "personal access token")
	return errorReply(http.StatusForbidden, message).withHeader("X-Accepted-GitHub-Permissions", permission)
}
