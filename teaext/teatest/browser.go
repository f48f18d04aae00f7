package teatest

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// Browse signs in as the user, and returns a web page of the repository. If form is not nil, it submits that to the
// page instead.
func (w *World) Browse(as forgetest.User, path string, form url.Values) string {
	w.t.Helper()
	browser := w.newBrowser()
	_, err := w.loadPage(browser, "/user/login", loginForm(as))
	w.must(err)

	page, err := w.loadPage(browser, "/"+w.fullName()+"/"+path, form)
	w.must(err)
	return string(page)
}

// newBrowser returns a client that keeps cookies.
func (w *World) newBrowser() *http.Client {
	w.t.Helper()
	jar, err := cookiejar.New(nil)
	w.must(err)
	return &http.Client{Transport: directTransport, Timeout: timeout, Jar: jar}
}

func loginForm(as forgetest.User) url.Values {
	return url.Values{"user_name": {string(as)}, "password": {password}}
}

// loadPage gets one of Gitea's web pages, or posts form to it if that is not nil. It sends the browser's CSRF token.
func (w *World) loadPage(browser *http.Client, path string, form url.Values) ([]byte, error) {
	w.t.Helper()
	method := http.MethodPost
	if form == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequest(method, "http://"+w.server.backend+path, strings.NewReader(form.Encode()))
	w.must(err)

	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range browser.Jar.Cookies(req.URL) {
		if cookie.Name == "_csrf" {
			req.Header.Set("X-Csrf-Token", cookie.Value)
		}
	}
	return roundTrip(browser, req)
}

// pullPage returns the web page of a pull request, which shows some things that the API does not.
func (w *World) pullPage(number int) string {
	w.t.Helper()
	return w.Browse(forgetest.Owner, fmt.Sprintf("pulls/%d", number), nil)
}
