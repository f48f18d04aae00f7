package ghtest

import (
	"context"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// Host is the name under which gh and go-gh speak plain HTTP.
const Host = "github.localhost"

// storageHost serves logs and assets. It is not a subdomain of Host, so clients should send it no token.
const storageHost = "objects.githubusercontent.localhost"

// site holds the URLs of one deployment of GitHub, such as github.com or an Enterprise Server. Every site serves
// the same data.
type site struct {
	host    string
	api     string // the root of the REST API
	web     string // the root of web pages
	storage string // the root of logs and assets
}

func cloudSite(scheme, host string) site {
	return site{
		host:    host,
		api:     scheme + "://api." + host,
		web:     scheme + "://" + host,
		storage: "http://" + storageHost + "/storage",
	}
}

func enterpriseSite(host string) site {
	web := "https://" + host
	return site{host: host, api: web + "/api/v3", web: web, storage: web + "/storage"}
}

// siteOf returns the site that a request is for, and its escaped path below the API's root. found is false
// for a request that is not for GitHub's API.
func siteOf(r *http.Request) (at site, path string, found bool) {
	host := strings.ToLower(r.Host)
	path = r.URL.EscapedPath()
	if host == "" {
		host = strings.ToLower(r.URL.Host)
	}

	switch {
	case r.Method == http.MethodConnect:
		return site{}, path, false
	case host == "api."+Host || host == storageHost:
		return cloudSite("http", Host), path, true
	case host == "api.github.com" || strings.HasPrefix(host, "api.") && strings.HasSuffix(host, ".ghe.com"):
		return cloudSite("https", host[len("api."):]), path, true
	case r.TLS == nil && r.URL.Scheme != "https":
		return site{}, path, false
	case path == "/api/graphql":
		return enterpriseSite(host), "/graphql", true
	}

	path, found = strings.CutPrefix(path, "/api/v3")
	return enterpriseSite(host), path, found || strings.HasPrefix(path, "/storage/")
}

// OnGitHubCom returns a World for the same repository under the name github.com. Its Environ holds a
// GH_CONFIG_DIR that sends gh and go-gh through a unix socket.
func (w *World) OnGitHubCom() *World {
	s := w.Server
	// A test's own directory can be too long a path for a socket.
	dir, err := os.MkdirTemp("", "gh")
	s.must(err)
	s.t.Cleanup(func() { _ = os.RemoveAll(dir) })

	socket := filepath.Join(dir, "api.sock")
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", socket)
	s.must(err)
	server := &http.Server{Handler: http.HandlerFunc(s.serveHTTP)}
	go func() { _ = server.Serve(listener) }()
	s.t.Cleanup(func() { _ = server.Close() })

	config := "version: \"1\"\nhttp_unix_socket: " + socket + "\n"
	s.must(os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600))
	return w.onSite(cloudSite("https", "github.com"), "GH_TOKEN", "GH_CONFIG_DIR="+dir)
}

// OnEnterprise returns a World for the same repository on an Enterprise Server, behind TLS on a loopback
// port. Its Environ names the certificate authority in SSL_CERT_FILE.
func (w *World) OnEnterprise() *World {
	s := w.Server
	server := httptest.NewTLSServer(http.HandlerFunc(s.serveHTTP))
	s.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	authority := filepath.Join(s.t.TempDir(), "ca.pem")
	s.must(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{
		Type:  "CERTIFICATE",
		Bytes: server.Certificate().Raw,
	}), 0o600))
	return w.onSite(enterpriseSite(server.Listener.Addr().String()), "GH_ENTERPRISE_TOKEN", "SSL_CERT_FILE="+authority)
}

// onSite returns a copy of the World that uses another site.
func (w *World) onSite(at site, tokenVariable string, environ ...string) *World {
	other := *w
	other.site = at
	other.tokenVariable = tokenVariable
	other.environ = environ
	return &other
}

// Environ returns the variables that point gh and go-gh at the server. Requests for every other host arrive
// at the server too, where they are refused and listed by Strays.
func (w *World) Environ(as forgetest.User) []string {
	return append([]string{
		"GH_HOST=" + w.site.host,
		w.tokenVariable + "=" + w.Server.Token(as),
		"HTTP_PROXY=" + w.Server.URL,
		"HTTPS_PROXY=" + w.Server.URL,
	}, w.environ...)
}

// APIURL returns the root of the REST API, without a trailing slash.
func (w *World) APIURL() string { return w.site.api }

func (s *Server) must(err error) {
	if err != nil {
		s.t.Fatalf("the GitHub stand-in cannot do that: %v", err)
	}
}
