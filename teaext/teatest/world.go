package teatest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// World is a private repository with the default branch main. It has its own organisation and tokens, so that
// parallel tests do not affect each other.
type World struct {
	t       forgetest.TB
	server  *Server
	repo    forge.Repo
	home    string
	traffic traffic

	branches sync.Map // a pull request's number → the branch that OpenPull made for it
	heads    sync.Map // a pull request's number → the commit that OpenPull or Push made last

	mu       sync.Mutex
	name     string // after any rename
	tea      string
	tokens   map[forgetest.User]string
	serial   int
	lastLine map[int]int // the last line commented on, by pull request
}

var _ forgetest.DescriptionWorld = (*World)(nil)

// NewRepo makes a World.
func (s *Server) NewRepo(t forgetest.TB) *World {
	t.Helper()
	n := s.repos.Add(1)
	repo := forge.Repo{
		Host:  strings.TrimPrefix(s.URL, "http://"),
		Owner: fmt.Sprintf("team%d", n),
		Name:  fmt.Sprintf("repo%d", n),
	}

	w := &World{
		t:        t,
		server:   s,
		repo:     repo,
		home:     t.TempDir(),
		name:     repo.Name,
		tea:      cmp.Or(s.directTea, s.tea),
		tokens:   map[forgetest.User]string{},
		lastLine: map[int]int{},
	}

	w.registerKey(repo.Owner)
	w.API(forgetest.Owner, http.MethodPost, "/orgs", object{"username": repo.Owner})
	w.create()
	for _, user := range users {
		w.SetScopes(user, "all")
	}
	return w
}

// create makes the repository and gives the users access to it.
func (w *World) create() {
	w.t.Helper()
	repo := w.repo
	w.API(forgetest.Owner, http.MethodPost, "/orgs/"+repo.Owner+"/repos", object{
		"name":           repo.Name,
		"private":        true,
		"auto_init":      true,
		"default_branch": "main",
	})

	if Quick() {
		// With Actions on, Gitea runs git five times for every comment, label and push, to look for workflows.
		w.setActions(false)
	}

	for user, permission := range map[forgetest.User]string{
		forgetest.Writer:   "write",
		forgetest.Reviewer: "write",
		forgetest.Reader:   "read",
	} {
		w.API(forgetest.Owner, http.MethodPut, "collaborators/"+string(user), object{"permission": permission})
	}
}

// Repo returns the name that the repository was created under, even after Rename.
func (w *World) Repo() forge.Repo { return w.repo }

// fullName returns the repository's current OWNER/NAME.
func (w *World) fullName() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.repo.Owner + "/" + w.name
}

// nextSerial returns a number that this World has not used yet, for making names unique.
func (w *World) nextSerial() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.serial++
	return w.serial
}

// Rename gives the repository a new name.
func (w *World) Rename(name string) {
	w.t.Helper()
	w.API(forgetest.Owner, http.MethodPatch, "", object{"name": name})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.name = name
}

// TakeName makes a new repository under this one's first name, which a Rename or
// DeleteRepo has freed, and returns its World. Both Worlds have the same users and
// tokens, and only this one has a Log and faults.
func (w *World) TakeName() *World {
	w.t.Helper()
	w.mu.Lock()
	other := &World{
		t:        w.t,
		server:   w.server,
		repo:     w.repo,
		home:     w.home,
		name:     w.repo.Name,
		tea:      w.tea,
		tokens:   maps.Clone(w.tokens),
		lastLine: map[int]int{},
	}

	w.mu.Unlock()
	other.create()
	return other
}

// DeleteRepo deletes the repository.
func (w *World) DeleteRepo() {
	w.t.Helper()
	w.API(forgetest.Owner, http.MethodDelete, "", nil)
}
