package ghtest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// shellIn returns a way to run a program in dir as the writer. It must succeed.
func shellIn(t *testing.T, w *World, dir string) func(program string, args ...string) string {
	environ := append(forgetest.CleanEnviron(t.TempDir()), w.Environ(writer)...)
	return func(program string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), forgetest.Program(t, program), args...)
		cmd.Dir = dir
		cmd.Env = environ
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
		}
		equal(t, w.Server.Strays(), nil)
		return strings.TrimSpace(string(out))
	}
}

func TestGHOpensPullsFromWorktreesOfTwoRepositories(t *testing.T) {
	f := newFixture(t)
	f.Server.ValidateREST()
	checkouts := map[*World]string{f.World: t.TempDir(), f.Server.NewRepo("other"): t.TempDir()}
	for w, checkout := range checkouts {
		w.Clone(checkout)
	}

	ways := []struct {
		branch string
		args   []string
	}{
		{"titled", []string{"pr", "create", "--title", "Work on titled", "--body", "Why"}},
		{"filled", []string{"pr", "create", "--fill"}},
		{"named/head", []string{"pr", "create", "--head", "named/head", "--title", "Work on named/head", "--body", ""}},
		{"rest", []string{
			"api", "repos/{owner}/{repo}/pulls", "-f", "title=Work on rest", "-f", "head=rest", "-f", "base=main", "--jq", ".html_url",
		}},
	}
	for i, way := range ways {
		for w, checkout := range checkouts {
			f.clock.Advance(time.Minute)
			worktree := filepath.Join(t.TempDir(), "worktree")
			number := i + 1
			shellIn(t, w, checkout)("git", "worktree", "add", "-b", way.branch, worktree)
			run := shellIn(t, w, worktree)
			run("git", "commit", "--allow-empty", "-m", "Work on "+way.branch)
			run("git", "push", "-u", "origin", "HEAD")

			url := run("gh", way.args...)
			contains(t, url, "/"+w.Repo().Path()+"/pull/")

			run("git", "commit", "--allow-empty", "-m", "More")
			run("git", "push")
			equal(t, w.Head(number), run("git", "rev-parse", "HEAD"))

			w.SetCheck(number, "lint", forge.CheckFailed)
			view := httpResult{body: run("gh", "pr", "view", "--json", "url,title,author,createdAt,statusCheckRollup")}
			equal(t, view.field("url"), url)
			equal(t, view.field("title"), "Work on "+way.branch)
			equal(t, view.field("author.login"), string(writer))
			equal(t, view.field("createdAt"), f.clock.Now().Format(time.RFC3339))
			equal(t, view.field("statusCheckRollup.0.conclusion"), "FAILURE")
			equal(t, f.get("/repos/"+w.Repo().Path()+"/pulls?head=user1:"+way.branch).field("0.html_url"), url)
		}
	}
}

func TestGHIsRefusedAPullThatGitHubRefuses(t *testing.T) {
	f := newFixture(t)
	gh := realGH(t, f.World)
	f.OpenPull(writer, "t", "taken")
	for head, refusal := range map[string]string{
		"unpushed": "must be a branch",
		"main":     "No commits",
		"taken":    "already exists",
	} {
		contains(t, gh(1, "api", "repos/user1/r/pulls", "-f", "title=t", "-f", "base=main", "-f", "head="+head), refusal)
	}
}

func TestGHReviewsEditsAndReplies(t *testing.T) {
	f := newFixture(t)
	f.Server.ValidateREST()
	gh := realGH(t, f.World)
	f.OpenPull(owner, "t", "topic")
	f.InlineComment(reviewer, 1, "why?")
	thread := f.pull("reviewThreads(first:1){nodes{id}}").field("reviewThreads.nodes.0.id")

	url := gh(0, "pr", "comment", "1", "--body", "draft")
	equal(t, gh(0, "pr", "comment", "1", "--edit-last", "--body", "edited"), url)
	equal(t, gh(0, "pr", "review", "1", "--comment", "--body", "reviewed"), "")
	gh(0, "api", "repos/user1/r/pulls/1/reviews", "-f", "event=COMMENT", "-f", "body=summary")
	gh(0, "api", "graphql", "-f", "thread="+thread, "-f", `query=mutation($thread:ID!){
		addPullRequestReviewThreadReply(input:{pullRequestReviewThreadId:$thread,body:"because"}){comment{url}}}`)
	gh(0, "pr", "review", "1", "--approve")

	equal(t, f.Bodies(1), []string{"why?", "edited", "reviewed", "summary", "because"})
	equal(t, f.pull("reviews(last:1){nodes{state}}").field("reviews.nodes.0.state"), approved)

	f.OpenPull(writer, "t", "own")
	gh(1, "pr", "review", "2", "--approve")
}
