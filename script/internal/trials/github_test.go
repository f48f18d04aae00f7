//go:build harness

package trials

import (
	"fmt"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// useGitHub starts the GitHub stand-in, and points the fixture's shell at it as the writer:
// the real gh, gh-monitor and any harness that is started afterwards.
// Make a repository with NewRepo, and a checkout of it with Clone.
func (f *fixture) useGitHub() *ghtest.Server {
	server := ghtest.Start(f.t, forge.SystemClock{})
	f.Shell = f.With(server.NewRepo("unused").Environ(forgetest.Writer)...)
	// The stand-in is a proxy, which the model's and Gitea's requests must go around.
	f.Shell = f.With("NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
	return server
}

// openPullCommand is a shell command that commits on the current branch, pushes it
// and opens its pull request with gh.
func openPullCommand(title string) string {
	return fmt.Sprintf("git commit -q --allow-empty -m %q && git push -q -u origin HEAD && gh pr create --fill", title)
}

func TestClaudeRunsTheRealGH(t *testing.T) {
	f := claude(t)
	world := f.useGitHub().NewRepo("app")
	f.Dir = t.TempDir()
	world.Clone(f.Dir)

	f.model.will(func() string { return openPullCommand("Feature") })
	f.run("claude", "--worktree", "feature", "-p", firstPrompt, "--allowedTools", "Bash")
	f.expect(2, firstPrompt, "/user1/app/pull/1")
}
