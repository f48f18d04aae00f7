package teaext_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

const (
	owner    = forgetest.Owner
	writer   = forgetest.Writer
	reviewer = forgetest.Reviewer
	reader   = forgetest.Reader
)

var (
	gitea teatest.Shared
	epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

func TestMain(m *testing.M) {
	defer cmdtest.RemoveBinary()
	defer gitea.Stop()
	m.Run()
}

func newEnv() forge.Env { return forgetest.NewEnv(forgetest.NewClock(epoch)) }

// newRepo returns a repository on the shared Gitea, and Writer's adapter for it.
func newRepo(t *testing.T) (*teatest.World, *forge.Client) {
	t.Helper()
	t.Parallel()
	w := gitea.NewRepo(t)
	return w, w.Client(writer, newEnv())
}

// newRepoThroughTea is newRepo for a test that is about what tea makes of a request or its answer.
func newRepoThroughTea(t *testing.T) (*teatest.World, *forge.Client) {
	t.Helper()
	w, _ := newRepo(t)
	w.InsistOnTea()
	return w, w.Client(writer, newEnv())
}

// must is used as must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		noError(t, err)
		return value
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func assertError(t *testing.T, err error, class forge.Class, saying string) {
	t.Helper()
	if !forge.Is(err, class) || !strings.Contains(err.Error(), saying) {
		t.Errorf("got %v, want an error of class %d that says %q", err, class, saying)
	}
}

func bodies(comments []forge.Comment) []string {
	var all []string
	for _, c := range comments {
		all = append(all, c.Body)
	}
	return all
}

func snapshot(t *testing.T, c *forge.Client, repo forge.Repo, number int) forge.Pull {
	t.Helper()
	result := c.Pulls.Snapshots(t.Context(), []forge.PullQuery{{Repo: repo, Number: number}})[0]
	return must(result.Pull, result.Err)(t)
}
