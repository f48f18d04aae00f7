package ghtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

const botSuffix = "[bot]"

type account struct {
	objectID
	login          string
	deleted        bool
	token          *token // the one that Client and Environ use
	quotas         map[Resource]*quota
	throttledUntil time.Time
	secondaryUsage map[string]*usageWindow
	cachedJSON     map[site]json.RawMessage // kept because every row of a feed repeats it
}

func (a *account) isBot() bool { return strings.HasSuffix(a.login, botSuffix) }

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

func (t *token) isClassic() bool { return !t.FineGrained && !t.account.isBot() }

// hasAnyScope reports whether the token has one of the scopes, or is not ruled by scopes.
func (t *token) hasAnyScope(scopes ...string) bool {
	return t == nil || !t.isClassic() || slices.ContainsFunc(scopes, func(s string) bool { return slices.Contains(t.Scopes, s) })
}

// ensureAccount creates an account on first use.
func (s *Server) ensureAccount(login forgetest.User) *account {
	key := strings.ToLower(string(login))
	if s.accounts[key] == nil {
		a := &account{login: string(login), quotas: map[Resource]*quota{}, secondaryUsage: map[string]*usageWindow{}, cachedJSON: map[site]json.RawMessage{}}
		a.objectID = s.newID("U", nil, a)
		s.accounts[key] = a
		s.issueToken(a, Credential{})
	}
	return s.accounts[key]
}

func (s *Server) issueToken(a *account, credential Credential) string {
	if credential.Scopes == nil {
		credential.Scopes = []string{"gist", "read:org", "repo", "workflow"}
	}
	prefix := ifElse(a.isBot(), "ghs_", ifElse(credential.FineGrained, "github_pat_", "gho_"))
	secret := fmt.Sprintf("%sstandin%s%04d", prefix, forge.Digest(a.login), len(s.tokens))
	a.token = &token{Credential: credential, secret: secret, account: a}
	s.tokens[secret] = a.token
	return secret
}

// Token is the user's newest token. Any login names an account, and one that
// ends in [bot] an App installation.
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

// DeleteAccount leaves what the user wrote to a ghost.
func (s *Server) DeleteAccount(as forgetest.User) {
	s.withLock(func() { s.ensureAccount(as).deleted = true })
}

func (c *call) authenticate() *reply {
	if c.request.Header.Get("Authorization") == "" {
		return nil
	}
	t := c.server.tokens[c.tokenSecret()]
	if t == nil || t.revoked || t.account.deleted {
		return errorReply(http.StatusUnauthorized, "Bad credentials")
	}
	c.token, c.actor = t, t.account
	if t.isClassic() {
		c.replyHeader.Set("X-OAuth-Scopes", strings.Join(t.Scopes, ", "))
	}
	return nil
}

func loginRequired() *reply { return errorReply(http.StatusUnauthorized, "Requires authentication") }

// missingPermission refuses a token that lacks a permission.
func (c *call) missingPermission(permission string) *reply {
	message := "Resource not accessible by " + ifElse(c.actor.isBot(), "integration", "personal access token")
	return errorReply(http.StatusForbidden, message).withHeader("X-Accepted-GitHub-Permissions", permission)
}

func (c *call) userJSON(a *account) any {
	if a == nil || a.deleted && c.server.switches.GhostIsNull {
		return nil
	}
	if a.deleted {
		a = c.server.ensureAccount("ghost")
	}
	if a.cachedJSON[c.site] == nil {
		a.cachedJSON[c.site] = marshal(c.userObject(a))
	}
	return a.cachedJSON[c.site]
}

func (c *call) userObject(a *account) object {
	name := strings.NewReplacer("[", "%5B", "]", "%5D").Replace(a.restLogin())
	url := c.site.api + "/users/" + name
	return object{
		"login": a.restLogin(), "id": a.id, "node_id": a.nodeID, "type": ifElse(a.isBot(), "Bot", "User"), "site_admin": false,
		"avatar_url": c.site.web + "/avatars/" + a.String(), "gravatar_id": "", "url": url, "html_url": c.profileURL(a),
		"followers_url": url + "/followers", "following_url": url + "/following{/other_user}", "gists_url": url + "/gists{/gist_id}",
		"starred_url": url + "/starred{/owner}{/repo}", "subscriptions_url": url + "/subscriptions", "organizations_url": url + "/orgs",
		"repos_url": url + "/repos", "events_url": url + "/events{/privacy}", "received_events_url": url + "/received_events",
	}
}

func (c *call) profileURL(a *account) string {
	return c.site.web + ifElse(a.isBot(), "/apps/", "/") + strings.TrimSuffix(a.login, botSuffix)
}

// fixedDate dates what has always been there.
const fixedDate = "2020-01-01T00:00:00Z"

func (c *call) getUser() *reply {
	if c.actor == nil {
		return loginRequired()
	}
	if c.actor.isBot() {
		return c.missingPermission("")
	}
	return c.userProfile(c.actor)
}

// getNamedUser knows the accounts of every World, and any other once it has been used.
func (c *call) getNamedUser() *reply {
	login := forgetest.User(strings.ToLower(c.params["username"]))
	everyWorlds := []forgetest.User{forgetest.Owner, forgetest.Writer, forgetest.Reviewer, forgetest.Reader}
	if c.server.accounts[string(login)] == nil && !slices.Contains(everyWorlds, login) {
		return notFound()
	}
	if found := c.server.ensureAccount(login); !found.deleted {
		return c.userProfile(found)
	}
	return notFound()
}

func (c *call) userProfile(a *account) *reply {
	return ok(c.userObject(a).with(object{
		"user_view_type": "public", "name": nil, "company": nil, "blog": "", "location": nil, "email": nil, "hireable": nil, "bio": nil,
		"public_repos": 0, "public_gists": 0, "followers": 0, "following": 0, "created_at": fixedDate, "updated_at": fixedDate,
	}))
}
