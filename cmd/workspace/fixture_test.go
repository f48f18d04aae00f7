package workspace

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/adrg/xdg"
	"github.com/google/go-cmp/cmp"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// net/http reads the proxy's address once in a process. So all tests share one
// proxy, which hands every request to the stand-in of the test that is running.
var (
	proxyURL string
	standIn  atomic.Pointer[ghtest.Server]
)

func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		forward := httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: standIn.Load().Transport()}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	proxyURL = proxy.URL
	m.Run()
}

// fixture is a workspace in a private home, whose only forge is the GitHub stand-in.
// It replaces the process's environment, so tests that use it cannot run in parallel.
type fixture struct {
	*Workspace
	t     *testing.T
	home  string
	forge *ghtest.World
}

func newFixture(t *testing.T) *fixture {
	r := &fixture{t: t, home: t.TempDir(), forge: ghtest.New(t, forge.SystemClock{})}
	standIn.Store(r.forge.Server)

	environ := append(forgetest.CleanEnviron(r.home), r.forge.Environ(forgetest.Writer)...)
	environ = append(environ, "HTTP_PROXY="+proxyURL, "HTTPS_PROXY="+proxyURL)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "" {
			t.Setenv(name, "") // so that it is restored
			r.must(os.Unsetenv(name))
		}
	}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	xdg.Reload()

	r.Workspace = Open(Options{Warn: func(err error) { t.Errorf("warning: %v", err) }})
	return r
}

func (r *fixture) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// checkout makes a git repository, runs git in it with each line of arguments, and returns its root.
func (r *fixture) checkout(commands ...string) string {
	r.t.Helper()
	git := forgetest.Program(r.t, "git")
	dir := r.t.TempDir()
	for _, args := range append([]string{"init -q"}, commands...) {
		cmd := exec.Command(git, strings.Fields(args)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			r.t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	return Checkout(dir)
}

// newAgent is an agent of HOST/OWNER/REPO that has not been recorded.
func (r *fixture) newAgent(repo, id string) settings.Agent {
	r.t.Helper()
	parsed, err := ref.ParseRepo(repo)
	r.must(err)
	return settings.Agent{Repository: settings.NewRepository(parsed), ID: id}
}

func (r *fixture) setUp(req SetupRequest) SetupResult {
	r.t.Helper()
	result, err := r.SetUp(r.t.Context(), req)
	r.must(err)
	return result
}

// selectBuilder finds the agent builder as init does, which asks the forge for its repository.
func (r *fixture) selectBuilder() settings.Agent {
	r.t.Helper()
	e, err := r.Select(r.t.Context(), Selector{Repo: r.forge.Repo().String(), As: "builder", Dir: r.home}, Create)
	r.must(err)
	return e.Agent
}

// onlyAgent returns the one agent that is recorded.
func (r *fixture) onlyAgent() settings.Agent {
	r.t.Helper()
	agents := r.Store.Registry().Agents
	if len(agents) != 1 {
		r.t.Fatalf("want one agent, got %+v", agents)
	}
	return agents[0]
}

func (r *fixture) write(path, text string) {
	r.t.Helper()
	r.must(disk.Replace(path, []byte(text), disk.FileMode, disk.Volatile))
}

// saveTeaLogins gives tea these logins for one host, which no test contacts.
func (r *fixture) saveTeaLogins(host string, names ...string) {
	text := "logins:\n"
	for _, name := range names {
		text += "- {name: " + name + ", url: 'http://" + host + "', token: none}\n"
	}
	r.write(filepath.Join(xdg.ConfigHome, "tea", "config.yml"), text)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// checkError expects an error that holds want, or none if want is empty. It reports
// whether the result that came with the error is worth looking at.
func checkError(t *testing.T, err error, want string) bool {
	t.Helper()
	switch {
	case want == "" && err != nil:
		t.Errorf("unexpected error: %v", err)
	case want != "" && (err == nil || !strings.Contains(err.Error(), want)):
		t.Errorf("got the error %v, want one with %q", err, want)
	}
	return err == nil && want == ""
}
