//go:build harness

package trials

import (
	"slices"
	"strings"
	"testing"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// postWithGH comments, edits and reviews on #1, in the ways that models write those commands.
const postWithGH = `gh pr comment 1 --body "own-draft"
gh pr comment 1 --edit-last --body "own-edit"
gh pr review 1 --comment --body "$(cat <<'EOF'
own-review, with "quotes" and ` + "`code`" + `
EOF
)"
gh api 'repos/{owner}/{repo}/pulls/1/comments' -f body=own-inline -f path=feature.txt -F line=1 --silent
gh pr comment 1 --body "$(echo own-computed | tr o O)"`

// followOnGitHub moves the fixture to a checkout on the stand-in, whose agent follows the pull request #1.
func (f *fixture) followOnGitHub() *ghtest.World {
	world := f.useGitHub().NewRepo("app")
	f.run("git", "remote", "set-url", "origin", "http://"+world.Repo().String()+".git")
	f.run("gh-monitor", "init", "--as", "builder", "-R", world.Repo().String())
	f.agent.Agent.Repository = settings.NewRepository(world.Repo())
	world.OpenPull(forgetest.Writer, "Feature", "feature")
	f.run("gh-monitor", "subscribe", "1")
	return world
}

// notWokenByOwnPosts has the model post with gh and end its turn, and then a person comment on the same login.
func (f *fixture) notWokenByOwnPosts(world *ghtest.World, term terminal) {
	f.t.Helper()
	makeReadDue := func() {
		if err := f.agent.Poke(world.Repo()); err != nil {
			f.t.Error(err)
		}
	}
	f.model.will(
		func() string { return postWithGH },
		func() string {
			makeReadDue() // so that the hook at the end of the turn reads the posts
			return ""
		},
	)
	term.prompt(firstPrompt)
	f.expect(2, firstPrompt, "#issuecomment-")
	f.waitForState(harness.Idle)
	if posted := world.Bodies(1); len(posted) != 4 || !slices.Contains(posted, "own-edit") {
		f.t.Fatalf("the pull request has the comments %q", posted)
	}
	f.expectRequestCount(2)

	world.Comment(forgetest.Writer, 1, "said-by-a-person")
	makeReadDue()
	f.expect(3, "said-by-a-person")
	f.waitForDelivery()
	f.waitForState(harness.Idle)
	f.expectRequestCount(3)
	log := f.run("gh-monitor", "log", "--json", "type,body")
	if strings.Count(log, string(event.NewComment)) != 1 {
		f.t.Errorf("the log should have only the person's comment: %s", log)
	}
}

func TestClaudeOwnPosts(t *testing.T) {
	f := claude(t)
	world := f.followOnGitHub()
	term := f.open("Claude Code", "claude", "--allowedTools", "Bash")
	f.notWokenByOwnPosts(world, term)

	f.waitUntil("a waiter is on duty", f.agent.Awaited)
	term.tmux("kill-server")
	f.waitForState(harness.Exited)
	f.waitUntil("the waiter has gone", func() bool { return !f.agent.Awaited() })
}

func TestCodexOwnPosts(t *testing.T) {
	f := codex(t)
	world := f.followOnGitHub()
	f.run("gh-monitor", "setup", "codex", "--wake") // for the new agent
	f.stopCodexDaemonAtEnd()
	f.serve()
	f.notWokenByOwnPosts(world, f.open("stub", "codex", "--sandbox", "danger-full-access"))
}
