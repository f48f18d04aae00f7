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

// storageHost serves logs and assets. It lies outside Host, so it is owed no token.
const storageHost = "objects.githubusercontent.localhost"

// site is one of the names under which the same data is served.
type site struct{ host, api, web, storage string }

func cloudSite(scheme, host string) site {
	return site{host, scheme + "://api." + host, scheme + "://" + host, "http://" + storageHost + "/storage"}
}

func enterpriseSite(host string) site {
	web := "https://" + host
	return site{host, web + "/api/v3", web, web + "/storage"}
}

// siteOf finds the site of a request and its escaped path below the API's root.
func siteOf(r *http.Request) (at site, path string, found bool) {
	host, path := strings.ToLower(r.Host), r.URL.EscapedPath()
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

// OnGitHubCom is the same repository under the name github.com. Its Environ
// holds a GH_CONFIG_DIR that sends gh and go-gh through a unix socket.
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
	s.must(os.WriteFile(filepath.Join(dir, "config.yml"), []byte("version: \"1\"\nhttp_unix_socket: "+socket+"\n"), 0o600))
	return w.onSite(cloudSite("https", "github.com"), "GH_TOKEN", "GH_CONFIG_DIR="+dir)
}

// OnEnterprise is the same repository on an Enterprise Server, behind TLS on a
// loopback port. Its Environ names the authority in SSL_CERT_FILE.
func (w *World) OnEnterprise() *World {
	s := w.Server
	server := httptest.NewTLSServer(http.HandlerFunc(s.serveHTTP))
	s.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	authority := filepath.Join(s.t.TempDir(), "ca.pem")
	s.must(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return w.onSite(enterpriseSite(server.Listener.Addr().String()), "GH_ENTERPRISE_TOKEN", "SSL_CERT_FILE="+authority)
}

func (w *World) onSite(at site, tokenVariable string, environ ...string) *World {
	other := *w
	other.site, other.tokenVariable, other.environ = at, tokenVariable, environ
	return &other
}

// Environ points gh and go-gh at the server. Every other host arrives at the
// proxy too, where it is refused and listed by Strays.
func (w *World) Environ(as forgetest.User) []string {
	return append([]string{
		"GH_HOST=" + w.site.host,
		w.tokenVariable + "=" + w.Server.Token(as),
		"HTTP_PROXY=" + w.Server.URL,
		"HTTPS_PROXY=" + w.Server.URL,
	}, w.environ...)
}

// APIURL is the root of the REST API, without a closing slash.
func (w *World) APIURL() string { return w.site.api }

func (s *Server) must(err error) {
	if err != nil {
		s.t.Fatalf("the GitHub stand-in cannot do that: %v", err)
	}
}
