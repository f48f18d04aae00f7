package teatest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge/forgetest"
)

// teaClientID is the OAuth application that Gitea has built in for tea.
const teaClientID = "d57cb8c4-630c-4168-8324-ec79935e18d4"

// RefreshToken authorizes tea as a person would in a browser, and returns the OAuth refresh token.
func (w *World) RefreshToken(as forgetest.User) string {
	w.t.Helper()
	var code string
	browser := w.newBrowser()
	// The last redirect leads to where tea would listen, and is not followed.
	browser.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		code = next.URL.Query().Get("code")
		return http.ErrUseLastResponse
	}
	submit := func(path string, form url.Values) []byte {
		w.t.Helper()
		// The error is ignored because a redirect counts as one. A real failure shows as a missing token.
		body, _ := w.loadPage(browser, path, form)
		return body
	}

	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	form := url.Values{
		"client_id":             {teaClientID},
		"redirect_uri":          {"http://127.0.0.1"},
		"state":                 {"state"},
		"response_type":         {"code"},
		"code_challenge_method": {"S256"},
		"code_challenge":        {base64.RawURLEncoding.EncodeToString(challenge[:])},
		"granted":               {"true"},
		"grant_type":            {"authorization_code"},
		"code_verifier":         {verifier},
	}

	submit("/user/login", loginForm(as))
	submit("/login/oauth/authorize", form)
	if code == "" {
		submit("/login/oauth/grant", form)
	}
	form.Set("code", code)
	reply := submit("/login/oauth/access_token", form)

	token := gjson.GetBytes(reply, "refresh_token").Str
	if token == "" {
		w.t.Fatalf("staging on Gitea: no refresh token in %.300s", reply)
	}
	return token
}
