package bbtest

import (
	"net/http"
	"slices"

	"gh-monitor/cycle/forge/forgetest"
)

// The scopes of an API token.
const (
	ScopeUser          = "read:user:bitbucket"
	ScopeRepository    = "read:repository:bitbucket"
	ScopePullRequest   = "read:pullrequest:bitbucket"
	ScopePipeline      = "read:pipeline:bitbucket"
	ScopeReadWebhook   = "read:webhook:bitbucket"
	ScopeWriteWebhook  = "write:webhook:bitbucket"
	ScopeDeleteWebhook = "delete:webhook:bitbucket"
)

var users = []forgetest.User{forgetest.Owner, forgetest.Writer, forgetest.Reviewer, forgetest.Reader, Robot}

func token(u forgetest.User) string { return "bbtest-" + hash("token" + string(u))[:24] }

func email(u forgetest.User) string { return string(u) + "@example.invalid" }

// SetScopes limits the user's token to these scopes. With none it has them all again.
func (w *World) SetScopes(user forgetest.User, scopes ...string) {
	defer w.lock()()
	w.scopes[user] = scopes
}

// Revoke makes the user's token invalid.
func (w *World) Revoke(user forgetest.User) {
	defer w.lock()()
	w.revoked[user] = true
}

// authenticate returns the user whose credential the request has, or "" if it has no valid one.
func (w *World) authenticate(r *http.Request) forgetest.User {
	name, password, isBasic := r.BasicAuth()
	for _, user := range users {
		basicMatches := isBasic && user != Robot && name == email(user) && password == token(user)
		bearerAllowed := user == Robot || !w.quirks.BasicOnly
		bearerMatches := bearerAllowed && r.Header.Get("Authorization") == "Bearer "+token(user)
		if (basicMatches || bearerMatches) && !w.revoked[user] {
			return user
		}
	}
	return ""
}

// checkScopes reports whether the user's token has all the required scopes. If not, it returns the 403 to send.
func (w *World) checkScopes(user forgetest.User, required []string) (refusal reply, ok bool) {
	granted := w.scopes[user]
	isMissing := func(scope string) bool { return !slices.Contains(granted, scope) }
	if len(granted) == 0 || !slices.ContainsFunc(required, isMissing) {
		return reply{}, true
	}

	problem := object{
		"message": "Your credentials lack one or more required privilege scopes.",
		"detail":  object{"required": required, "granted": granted},
	}
	return reply{status: http.StatusForbidden, body: object{"type": "error", "error": problem}}, false
}

func (w *World) renderAccount(u forgetest.User) object {
	account := object{
		"type":         "user",
		"uuid":         uuid(string(u)),
		"account_id":   hash(string(u))[:24],
		"display_name": string(u),
	}

	switch {
	case u == Robot:
		account["type"] = "app_user"
		account["kind"] = "repository_access_token"
	case w.quirks.SameNicknames:
		account["nickname"] = "user"
	default:
		account["nickname"] = string(u)
	}
	return account
}

func (w *World) getUser(c call) reply {
	if c.user == Robot && !w.quirks.RobotHasAccount {
		return errorReply(http.StatusUnauthorized, "Token is invalid, expired, or not supported for this endpoint.")
	}
	return okReply(w.renderAccount(c.user))
}
