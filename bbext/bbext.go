// Package bbext is the forge adapter for Bitbucket Cloud's REST API 2.0: pull
// requests, their comments, Pipelines and webhooks, all paid for from one hourly
// budget. It has no message bus.
package bbext

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
)

// Host is the host of every Bitbucket Cloud repository.
const Host = "bitbucket.org"

const defaultURL = "https://api.bitbucket.org/2.0"

// Options say how to reach the API. An empty Token takes BITBUCKET_TOKEN and,
// with it, BITBUCKET_EMAIL. An empty URL takes BITBUCKET_API_URL.
type Options struct {
	// Token is sent as Bearer, or as Basic when there is an Email.
	Token, Email string
	// URL is the root of the API, version included.
	URL string
}

// adapter implements the forge interfaces for one Bitbucket credential.
type adapter struct {
	env     forge.Env
	http    *http.Client
	baseURL *url.URL
	token   string
	email   string

	// configErr is the reason that no request can be made, or nil.
	configErr error
	// credentialID is a digest that keeps the cache entries of different credentials apart.
	credentialID string
	// debugMu serializes writes to the debug log.
	debugMu sync.Mutex
}

// New builds a client. It makes no request: a missing token or a bad URL is the
// error of the first call that needs one.
func New(env forge.Env, opts Options) *forge.Client {
	if opts.Token == "" {
		opts.Token = os.Getenv("BITBUCKET_TOKEN")
		opts.Email = cmp.Or(opts.Email, os.Getenv("BITBUCKET_EMAIL"))
	}

	root := strings.TrimRight(cmp.Or(opts.URL, os.Getenv("BITBUCKET_API_URL"), defaultURL), "/")
	a := &adapter{
		env:   env,
		token: strings.TrimSpace(opts.Token),
		email: strings.TrimSpace(opts.Email),
		// Redirects are followed by hand, so that each hop is checked and charged.
		http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		}},
	}
	a.credentialID = forge.Digest(root, a.email, a.token)
	a.baseURL, a.configErr = parseBaseURL(root)
	if a.token == "" {
		a.configErr = forge.Errorf(forge.LoginNeeded, adviceSetToken, "there is no Bitbucket token")
	}
	return &forge.Client{
		Can: forge.Capabilities{
			Name:         "bitbucket",
			NoBus:        "Bitbucket has no reactions, labels or hidden HTML comments, so it cannot carry agent messages",
			MaxBody:      32000, // Bitbucket documents no limit
			Drafts:       true,
			Metered:      true,
			MaxPulls:     10,
			MaxRuns:      5,
			PullEvery:    5 * time.Minute,
			RunEvery:     time.Minute,
			IdleRunEvery: 5 * time.Minute,
		},
		Account: a,
		Threads: a,
		Pulls:   a,
		Runs:    a,
		Hooks:   a,
	}
}

// parseBaseURL parses the root URL of the API. It refuses one that would send the token over a network
// unencrypted. Its error does not repeat the URL, which may hold a password.
func parseBaseURL(root string) (*url.URL, error) {
	u, err := url.Parse(root)
	isPlainURL := err == nil && u.Host != "" && u.User == nil && u.RawQuery == "" && u.Fragment == ""
	if isPlainURL {
		local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
		if u.Scheme == "https" || (u.Scheme == "http" && local) {
			return u, nil
		}
	}
	return nil, forge.Errorf(forge.Refused, "correct or unset it",
		"BITBUCKET_API_URL must be an https URL (or http on loopback) with no user name or query")
}

// repoPath returns the API path of a repository.
func repoPath(repo forge.Repo) string {
	return "/repositories/" + url.PathEscape(repo.Owner) + "/" + url.PathEscape(repo.Name)
}

// webURL returns the address of a numbered page on the website, such as that of a pull request.
func webURL(repo forge.Repo, section string, number int64) string {
	return fmt.Sprintf("https://%s/%s/%s/%d", Host, repo.Path(), section, number)
}

func pullURL(repo forge.Repo, number int) string {
	return webURL(repo, "pull-requests", int64(number))
}

// HasLogin reports whether the environment has a token.
func HasLogin() bool { return os.Getenv("BITBUCKET_TOKEN") != "" }
