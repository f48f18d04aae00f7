// Package bbtest provides a stateful stand-in for Bitbucket Cloud on loopback. It reproduces the parts of the API
// that trip up a client: short hashes, a page limit of 50, empty resolutions, oldest-first lists and opaque page
// links. Quirks has a switch for each point that Atlassian does not document.
package bbtest

import (
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"gh-monitor/bbext"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// Robot is the pseudo-user behind a repository access token. It can write.
const Robot forgetest.User = "robot"

const (
	workspace     = "acme"
	originalSlug  = "widgets"
	defaultBranch = "main"
)

// World is one repository on a Bitbucket of its own. It is safe for concurrent use.
type World struct {
	t      forgetest.TB
	clock  forge.Clock
	server *httptest.Server

	mu              sync.Mutex
	quirks          Quirks
	slug            string
	deleted         bool
	lastID          int64
	lastTimestamp   time.Time
	baseCommit      string // head of the default branch
	requiredChecks  []string
	mergeCheckRules map[MergeCheck]Enforcement
	pulls           []*pull
	pipelines       []*pipeline
	lastBuildNumber int64
	hooks           []Hook
	scopes          map[forgetest.User][]string // a user with none listed has them all
	revoked         map[forgetest.User]bool
	faults          []*Fault
	beforeRequest   func(Exchange)
	log             []Exchange
	pageQueries     []string // the queries behind `next` links
}

var _ forgetest.World = (*World)(nil)

// New starts a World, which stops with the test. All its times come from clock.
func New(t forgetest.TB, clock forge.Clock) *World {
	w := &World{
		t:               t,
		clock:           clock,
		slug:            originalSlug,
		mergeCheckRules: map[MergeCheck]Enforcement{ResolvedTasks: Warns},
		scopes:          map[forgetest.User][]string{},
		revoked:         map[forgetest.User]bool{},
	}
	w.baseCommit = w.newCommit()
	w.server = httptest.NewServer(w.handler())
	t.Cleanup(w.server.Close)
	return w
}

// lock takes the World's lock and returns the function that releases it, for use as `defer w.lock()()`.
func (w *World) lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}

// Repo returns the name that the repository was created under, even after Rename.
func (w *World) Repo() forge.Repo {
	return forge.Repo{Host: bbext.Host, Owner: workspace, Name: originalSlug}
}

// URL returns the root of the API.
func (w *World) URL() string { return w.server.URL + apiRoot }

// Options returns the adapter's options for the user: their credential and this World's URL.
func (w *World) Options(as forgetest.User) bbext.Options {
	defer w.lock()()
	opts := bbext.Options{Token: token(as), URL: w.URL()}
	if w.quirks.BasicOnly && as != Robot {
		opts.Email = email(as)
	}
	return opts
}

// Client builds a new adapter.
func (w *World) Client(as forgetest.User, env forge.Env) *forge.Client {
	return bbext.New(env, w.Options(as))
}

// Environ returns Options as environment variables.
func (w *World) Environ(as forgetest.User) []string {
	opts := w.Options(as)
	env := []string{"BITBUCKET_TOKEN=" + opts.Token, "BITBUCKET_API_URL=" + opts.URL}
	if opts.Email != "" {
		env = append(env, "BITBUCKET_EMAIL="+opts.Email)
	}
	return env
}

// Flags returns no flags, because the repository's host already says which forge it is.
func (w *World) Flags(forgetest.User) []string { return nil }

// Requests counts the requests so far, redirect hops included.
func (w *World) Requests() int {
	defer w.lock()()
	return len(w.log)
}

// Exchanges lists the requests so far, with their replies.
func (w *World) Exchanges() []Exchange {
	defer w.lock()()
	return slices.Clone(w.log)
}

// DeleteRepo puts the repository out of everyone's reach.
func (w *World) DeleteRepo() {
	defer w.lock()()
	w.deleted = true
}

// Rename renames the repository. Its original name redirects to the new one.
func (w *World) Rename(name string) {
	defer w.lock()()
	w.slug = name
}

func (w *World) nextID() int64 {
	w.lastID++
	return w.lastID
}

// nextTimestamp returns the current time, advanced by a microsecond if need be so that events stay in order.
func (w *World) nextTimestamp() time.Time {
	now := w.clock.Now().UTC().Truncate(time.Microsecond)
	if !now.After(w.lastTimestamp) && w.lastTimestamp.Sub(now) < time.Second {
		now = w.lastTimestamp.Add(time.Microsecond)
	}
	w.lastTimestamp = now
	return now
}

// hash returns 40 hex digits derived from seed, for use as a git hash or an id.
func hash(seed string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(seed)))[:40] }

// shortHash abbreviates a commit's hash as a pull request shows it.
func shortHash(commit string) string { return commit[:12] }

func (w *World) newCommit() string { return hash(fmt.Sprint("commit", w.nextID())) }

// uuid returns a UUID derived from seed, in braces as Bitbucket writes them.
func uuid(seed string) string {
	h := hash(seed)
	return fmt.Sprintf("{%s-%s-%s-%s-%s}", h[:8], h[8:12], h[12:16], h[16:20], h[20:32])
}

// webURL returns the URL of a page below the repository.
func (w *World) webURL(format string, args ...any) string {
	return "https://" + bbext.Host + "/" + workspace + "/" + w.slug + fmt.Sprintf(format, args...)
}
