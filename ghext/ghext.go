// Package ghext is the forge adapter for GitHub: github.com, *.ghe.com and Enterprise
// Server, reached with the hosts, settings and credentials of gh.
//
// Feeds, writes and runs use REST, where an unchanged answer costs no quota.
// Pull requests and authorship use GraphQL, which reads many in one request.
// While GraphQL is spent or refused, messages fall back to REST.
// A call that fails is not repeated here: the next cycle does that.
package ghext

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
)

// Options replaces what gh's configuration would supply. It is empty in production.
type Options struct {
	Token     string
	Transport http.RoundTripper
}

// adapter implements the forge interfaces for one GitHub host.
type adapter struct {
	host string
	env  forge.Env
	opts Options

	endpoint func() (endpoint, error)
	// requestSlot is held for the length of a request, because GitHub asks clients to send one at a time.
	requestSlot chan struct{}
	// pins holds the id of each pinned repository, by the Key of its name.
	pins sync.Map

	// mu guards token, which is looked up on first use.
	mu    sync.Mutex
	token string
}

// New builds the client for a host. Nothing is read or run until its first use.
func New(host string, env forge.Env, opts Options) *forge.Client {
	a := &adapter{host: strings.ToLower(host), env: env, opts: opts, requestSlot: make(chan struct{}, 1)}
	a.endpoint = sync.OnceValues(func() (endpoint, error) { return findEndpoint(a.host, opts.Transport) })
	return &forge.Client{
		Can: forge.Capabilities{
			Name:    "github",
			MaxBody: 65536,
			ReadLag: 30 * time.Second,
		},
		Account: a,
		Threads: a,
		Bus:     a,
		Pulls:   a,
		Runs:    a,
		Hooks:   a,
	}
}
