// Package teaext is the forge adapter for Forgejo and Gitea. It finds logins in tea's
// configuration and sends requests through `tea api`. Where the installed tea has
// no such command, or would damage the request, it calls the same path itself
// with that login's token.
package teaext

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gh-monitor/cycle/forge"
)

// Options overrides how tea is found and run. It is zero in production.
type Options struct {
	// Tea is the program to run. Empty means the tea on PATH.
	Tea string
	// Environ locates tea's configuration and is handed to tea. Nil means this
	// process's environment.
	Environ []string
	// Timeout bounds one request. Zero means forge.RequestTimeout.
	Timeout time.Duration
}

func (o Options) environ() []string {
	if o.Environ == nil {
		return os.Environ()
	}
	return o.Environ
}

// getenv returns a variable of the environment. If it is set twice, the last value wins, as in os/exec.
func (o Options) getenv(name string) string {
	for _, pair := range slices.Backward(o.environ()) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || (runtime.GOOS == "windows" && strings.EqualFold(key, name)) {
			return value
		}
	}
	return ""
}

// New builds the adapter for one of Logins. It reads and runs nothing until it is used.
func New(login Login, env forge.Env, opts Options) *forge.Client {
	opts.Timeout = cmp.Or(opts.Timeout, forge.RequestTimeout)
	c := &client{login: login, env: env, opts: opts, slots: make(chan struct{}, maxInFlight)}
	return &forge.Client{
		Can:     forge.Capabilities{Name: "gitea", MaxBody: 65536, ReadLag: time.Second, Parallel: true},
		Account: c,
		Threads: c,
		Bus:     c,
		Pulls:   c,
		Runs:    c,
		Hooks:   c,
	}
}

// maxInFlight bounds the number of requests at one time, and so the tea processes and the load on a
// small server.
const maxInFlight = 4

// client implements the forge interfaces for one of tea's logins.
type client struct {
	login Login
	env   forge.Env
	opts  Options
	// slots holds a value for each request that is under way.
	slots chan struct{}

	probeMu sync.Mutex // makes concurrent first requests ask tea for its help only once
	debugMu sync.Mutex // serializes writes to the debug log

	// repoHint is a repository in which to look for the token's user. It comes from HintRepo, or else
	// is the first that was resolved.
	repoHint atomic.Pointer[forge.Repo]

	pins   sync.Map // Repo.Key → the id that the name is pinned to
	recent sync.Map // recentKey → recentItems
}

var (
	_ forge.Pinger        = (*client)(nil)
	_ forge.RepoPinner    = (*client)(nil)
	_ forge.StepLister    = (*client)(nil)
	_ forge.CommentFinder = (*client)(nil)
)
