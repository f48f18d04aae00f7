package ghext

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/cli/go-gh/v2/pkg/config"

	"gh-monitor/cycle/forge"
)

// DefaultHost returns the host that gh uses when none is named.
func DefaultHost() string {
	host, _ := auth.DefaultHost()
	return auth.NormalizeHostname(host)
}

// Knows reports whether host is github.com or one that gh is configured for.
func Knows(host string) bool {
	return auth.NormalizeHostname(host) == "github.com" || HasLogin(host)
}

// HasLogin reports whether gh's settings or the environment have a login for host. It asks no keyring
// and no forge.
func HasLogin(host string) bool {
	host = auth.NormalizeHostname(host)
	return slices.ContainsFunc(auth.KnownHosts(), func(known string) bool {
		return auth.NormalizeHostname(known) == host
	})
}

// endpoint holds the URLs of a host's APIs and the HTTP client that reaches them. The client is not
// go-gh's, which rewrites control characters in JSON and sends no token to a host with a port.
type endpoint struct {
	rest    string // ends in a slash
	graphQL string
	client  *http.Client
}

// findEndpoint builds a host's endpoint. It follows gh's settings unless a transport is given.
func findEndpoint(host string, transport http.RoundTripper) (endpoint, error) {
	host = auth.NormalizeHostname(host)
	var apiHost string
	if transport == nil {
		cfg, err := config.Read(nil)
		if err != nil {
			return endpoint{}, forge.Errorf(forge.Refused,
				"repair the file, then check with `gh auth status`", "cannot read gh's configuration: %w", err)
		}
		// A setting that is absent reads as empty.
		apiHost, _ = cfg.Get([]string{"hosts", host, "api_host"})
		socket, _ := cfg.Get([]string{"http_unix_socket"})
		transport = transportFor(socket)
	}

	e, err := apiURLs(host, apiHost)
	e.client = &http.Client{
		Transport: transport,
		// net/http would turn a redirected write into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e, err
}

// apiURLs returns the URLs of a host's APIs. apiHost, if set, replaces the server's name in them.
func apiURLs(host, apiHost string) (endpoint, error) {
	scheme := "https://"
	server := "api." + host
	rest, graphQL := "/", "/graphql"
	switch {
	case auth.IsEnterprise(host):
		server = host
		rest, graphQL = "/api/v3/", "/api/graphql"
	case host == "github.localhost":
		scheme = "http://"
	}
	if apiHost != "" {
		server = apiHost
	}
	if u, err := url.Parse(scheme + server); err != nil || host == "" || u.Host != server {
		return endpoint{}, forge.Errorf(forge.Refused,
			"check the repository's host, and api_host in gh's hosts.yml", "%q is not a host name", server)
	}
	return endpoint{rest: scheme + server + rest, graphQL: scheme + server + graphQL}, nil
}

// transportFor returns a transport that uses a Unix socket, or the default one if socket is empty.
func transportFor(socket string) http.RoundTripper {
	if socket == "" {
		return http.DefaultTransport
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &http.Transport{DialContext: dial, DialTLSContext: dial, DisableKeepAlives: true}
}
