package ghtest

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// realGH returns a way to run gh against the World and expect an exit code.
func realGH(t *testing.T, w *World) func(code int, args ...string) string {
	program := forgetest.Program(t, "gh")
	home := t.TempDir()
	return func(code int, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = home
		cmd.Env = append(append(forgetest.CleanEnviron(home), w.Environ(writer)...), "GH_REPO="+w.Repo().String())
		out, _ := cmd.CombinedOutput()
		if got := cmd.ProcessState.ExitCode(); got != code {
			t.Fatalf("gh %s: exit %d, want %d\n%s", strings.Join(args, " "), got, code, out)
		}
		equal(t, w.Server.Strays(), nil)
		return strings.TrimSpace(string(out))
	}
}

func TestGHAPIOnEverySite(t *testing.T) {
	for name, move := range map[string]func(*World) *World{
		"localhost":  func(w *World) *World { return w },
		"github.com": (*World).OnGitHubCom,
		"enterprise": (*World).OnEnterprise,
	} {
		t.Run(name, func(t *testing.T) {
			if name != "localhost" && runtime.GOOS != "linux" {
				t.Skip("SSL_CERT_FILE and the unix socket are relied on for Linux alone")
			}
			w := move(newFixture(t).World)
			gh := realGH(t, w)
			w.OpenIssue(owner, "t")
			for i := range 204 {
				w.Comment(owner, 1, fmt.Sprint(i))
			}
			url := gh(0, "api", "repos/user1/r/issues/1/comments", "-f", "body=last", "--jq", ".html_url")
			contains(t, url, "://"+w.Repo().Host+"/user1/r/issues/1#issuecomment-")
			equal(t, strings.Fields(gh(0, "api", "--paginate", "repos/user1/r/issues/comments", "--jq", ".[].body")),
				w.Bodies(1))
			equal(t, w.Requests(), 4)
			equal(t, gh(0, "api", "graphql", "-f", "query={viewer{login}}", "--jq", ".data.viewer.login"), "user2")
		})
	}
}

func TestGHPullChecks(t *testing.T) {
	f := newFixture(t)
	gh := realGH(t, f.World)
	f.OpenPull(writer, "t", "topic")
	contains(t, gh(1, "pr", "checks", "1"), "no checks reported")
	run := f.StartRun(RunSpec{Pull: 1, Jobs: []string{"test"}})
	f.SetStatus(1, "deploy", success, "")
	gh(8, "pr", "checks", "topic")
	run.Finish(success)
	f.SetCheck(1, "lint", forge.CheckFailed)
	gh(1, "pr", "checks", "1")
	f.Require("test")
	equal(t, gh(0, "pr", "checks", "1", "--required", "--json", "name,bucket,workflow,event"),
		`[{"bucket":"pass","event":"pull_request","name":"test","workflow":"ci"}]`)
}

func TestGHListsAndComments(t *testing.T) {
	f := newFixture(t)
	gh := realGH(t, f.World)
	f.OpenPull("helper[bot]", "A change", "topic")
	f.OpenIssue(reader, "A question")
	f.Close(f.OpenIssue(reader, "Answered"))
	f.Label(1, "one")
	f.Label(2, "two")
	list := []string{"list", "--json", "number,title,updatedAt,labels,author", "--jq", `.[] | "\(.number) \(.title) \(.updatedAt) \(.labels[].name) \(.author.login)"`}
	equal(t, gh(0, append([]string{"pr"}, list...)...), "1 A change 2026-12-01T10:00:00Z one app/helper")
	equal(t, gh(0, append([]string{"issue"}, list...)...), "2 A question 2026-12-01T10:00:00Z two user4")
	contains(t, gh(0, "pr", "comment", "1", "--body", "on the change"), "/pull/1#issuecomment-")
	contains(t, gh(0, "issue", "comment", "2", "--body", "on the question"), "/issues/2#issuecomment-")
	equal(t, append(f.Bodies(1), f.Bodies(2)...), []string{"on the change", "on the question"})
}

func TestGHInstallsARelease(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the asset is a shell script")
	}
	w := newFixture(t).Server.NewRepo("gh-greet")
	gh := realGH(t, w)
	w.Release("v1.0.0", map[string][]byte{runtime.GOOS + "-" + runtime.GOARCH: []byte("#!/bin/sh\necho hello\n")})
	w.Release("v2.0.0-rc1", nil)
	gh(0, "extension", "install", "user1/gh-greet")
	equal(t, gh(0, "greet"), "hello")
}
