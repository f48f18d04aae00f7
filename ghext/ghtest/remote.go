package ghtest

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// remote is the bare repository that real git clones from and pushes to.
type remote struct {
	git, dir string
	pushed   map[string]string // the hash of each branch when it was last read
}

// Clone makes dir a real checkout of the repository, with one commit on main. From it
// and its worktrees git can fetch and push, with no credential.
//
// A pushed branch appears in the API with its real hashes but no files, and moves its
// pull request. Commits that the World's methods make do not appear in git.
// Only the site github.localhost serves git.
func (w *World) Clone(dir string) {
	s := w.Server
	s.t.Helper()
	git := forgetest.Program(s.t, "git")
	home := s.t.TempDir()
	run := func(args ...string) {
		cmd := exec.Command(git, args...)
		cmd.Env = forgetest.CleanEnviron(home)
		if out, err := cmd.CombinedOutput(); err != nil {
			s.t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	clone := []string{"clone", "-c", "http.proxy=" + s.URL, "http://" + Host + "/" + w.Repo().Path() + ".git", dir}

	if withLockResult(s, func() bool { return w.repo.remote != nil }) {
		run(clone...)
		return
	}

	bare := filepath.Join(home, "remote.git")
	run("init", "--bare", "--initial-branch", defaultBranch, bare)
	run("-C", bare, "config", "http.receivepack", "true")
	s.withLock(func() { w.repo.remote = &remote{git: git, dir: bare, pushed: map[string]string{}} })

	run(clone...)
	run("-C", dir, "symbolic-ref", "HEAD", "refs/heads/"+defaultBranch)
	run("-C", dir, "commit", "--allow-empty", "--message", "Begin")
	run("-C", dir, "push", "--set-upstream", "origin", defaultBranch)
	run("-C", dir, "remote", "set-head", "origin", defaultBranch)
}

// serveGit answers a request of git's HTTP protocol, and reports whether it was one.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) bool {
	name, _, isGit := strings.Cut(r.URL.Path, ".git/")
	if r.Host != Host || !isGit {
		return false
	}

	var target *repo
	var bare *remote
	s.withLock(func() {
		target = s.repos[strings.ToLower(strings.TrimPrefix(name, "/"))]
		if target != nil {
			bare = target.remote
		}
	})
	if bare == nil {
		http.NotFound(w, r)
		return true
	}

	// The reply is held back until the API shows what was pushed.
	buffered := httptest.NewRecorder()
	backend := cgi.Handler{
		Path: bare.git,
		Args: []string{"http-backend"},
		Root: name + ".git",
		Env:  []string{"GIT_PROJECT_ROOT=" + bare.dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	backend.ServeHTTP(buffered, r)
	if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		s.withLock(func() {
			c := &call{server: s, site: cloudSite("http", Host), actor: target.owner, asOf: endOfTime, repo: target}
			c.importPushed()
		})
	}

	maps.Copy(w.Header(), buffered.Header())
	w.WriteHeader(buffered.Code)
	_, _ = buffered.Body.WriteTo(w)
	return true
}

// importPushed copies new commits and moved branches from the bare repository.
func (c *call) importPushed() {
	r := c.repo
	for _, line := range c.gitLines("rev-list", "--branches", "--topo-order", "--reverse", "--parents") {
		sha, parents, _ := strings.Cut(line, " ")
		firstParent, _, _ := strings.Cut(parents, " ")
		if r.commits[sha] == nil {
			commit := c.newCommit(r.commits[firstParent], nil)
			delete(r.commits, commit.sha)
			commit.sha = sha
			r.commits[sha] = commit
		}
	}

	for _, line := range c.gitLines("for-each-ref", "--format=%(objectname) %(refname:strip=2)", "refs/heads") {
		sha, branch, _ := strings.Cut(line, " ")
		if commit := r.commits[sha]; commit != nil && r.remote.pushed[branch] != sha {
			r.remote.pushed[branch] = sha
			c.moveBranch(branch, commit)
		}
	}
}

// gitLines runs git in the bare repository and returns the lines it printed.
func (c *call) gitLines(args ...string) []string {
	var stderr bytes.Buffer
	cmd := exec.Command(c.repo.remote.git, args...)
	cmd.Dir = c.repo.remote.dir
	cmd.Stderr = &stderr
	cmd.Env = []string{"GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	out, err := cmd.Output()
	if err != nil {
		c.server.reportProblem("git " + args[0] + ": " + err.Error() + ": " + stderr.String())
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}
