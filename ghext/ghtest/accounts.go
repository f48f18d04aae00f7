package ghtest

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

const botSuffix = "[bot]"

// account is a user, or an App installation if its login ends in [bot].
type account struct {
	objectID
	login          string
	deleted        bool
	token          *token // the one that Client and Environ use
	quotas         map[Resource]*quota
	throttledUntil time.Time                // when the current secondary rate limit ends
	secondaryUsage map[string]*usageWindow  // the points counted against each secondary limit
	cachedJSON     map[site]json.RawMessage // kept because every row of a feed repeats it
}

func (a *account) isBot() bool { return strings.HasSuffix(a.login, botSuffix) }

// ensureAccount returns the account with that login. On first use it creates the account and its token.
func (s *Server) ensureAccount(login forgetest.User) *account {
	key := strings.ToLower(string(login))
	if existing := s.accounts[key]; existing != nil {
		return existing
	}

	a := &account{
		login:          string(login),
		quotas:         map[Resource]*quota{},
		secondaryUsage: map[string]*usageWindow{},
		cachedJSON:     map[site]json.RawMessage{},
	}
	a.objectID = s.newID("U", nil, a)
	s.accounts[key] = a
	s.issueToken(a, Credential{})
	return a
}

// DeleteAccount deletes the user's account. What they wrote stays, with the user "ghost" as its author.
func (s *Server) DeleteAccount(as forgetest.User) {
	s.withLock(func() { s.ensureAccount(as).deleted = true })
}

// userJSON renders an account as the author or owner of something. A deleted account is shown as "ghost", or
// as null under Switches.GhostIsNull.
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
		"login":               a.restLogin(),
		"id":                  a.id,
		"node_id":             a.nodeID,
		"type":                ifElse(a.isBot(), "Bot", "User"),
		"site_admin":          false,
		"avatar_url":          c.site.web + "/avatars/" + a.String(),
		"gravatar_id":         "",
		"url":                 url,
		"html_url":            c.profileURL(a),
		"followers_url":       url + "/followers",
		"following_url":       url + "/following{/other_user}",
		"gists_url":           url + "/gists{/gist_id}",
		"starred_url":         url + "/starred{/owner}{/repo}",
		"subscriptions_url":   url + "/subscriptions",
		"organizations_url":   url + "/orgs",
		"repos_url":           url + "/repos",
		"events_url":          url + "/events{/privacy}",
		"received_events_url": url + "/received_events",
	}
}

func (c *call) profileURL(a *account) string {
	return c.site.web + ifElse(a.isBot(), "/apps/", "/") + strings.TrimSuffix(a.login, botSuffix)
}

// fixedDate is the timestamp of things whose age does not matter, such as accounts and workflows.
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

// getNamedUser returns a user's profile. It finds the four standard users, and any other that has been used.
func (c *call) getNamedUser() *reply {
	login := forgetest.User(strings.ToLower(c.params["username"]))
	standardUsers := []forgetest.User{forgetest.Owner, forgetest.Writer, forgetest.Reviewer, forgetest.Reader}
	if c.server.accounts[string(login)] == nil && !slices.Contains(standardUsers, login) {
		return notFound()
	}

	user := c.server.ensureAccount(login)
	if user.deleted {
		return notFound()
	}
	return c.userProfile(user)
}

func (c *call) userProfile(a *account) *reply {
	return ok(c.userObject(a).with(object{
		"user_view_type": "public",
		"name":           nil,
		"company":        nil,
		"blog":           "",
		"location":       nil,
		"email":          nil,
		"hireable":       nil,
		"bio":            nil,
		"public_repos":   0,
		"public_gists":   0,
		"followers":      0,
		"following":      0,
		"created_at":     fixedDate,
		"updated_at":     fixedDate,
	}))
}
