package manual

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
)

func mustContain(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Fatalf("%q is missing from:\n%s", part, output)
		}
	}
}

func TestREADME(t *testing.T) {
	repo := newRepository(t)
	readme := openPage(t, "README.md")
	laptop := newMachine(t, repo, buildLogin)
	refunds := repo.OpenPull(buildLogin, "Partial refunds", "refunds")
	search := repo.OpenPull(buildLogin, "Faster search", "search")

	readme.runThrough(laptop, "cycle --as reviewer")

	repo.SetCheck(refunds, "test", forge.CheckPassed)
	repo.SetCheck(refunds, "lint", forge.CheckFailed)
	repo.SetCheck(search, "test", forge.CheckPassed)
	repo.SetCheck(search, "lint", forge.CheckPassed)
	laptop.run(`set -e
		gh monitor trust add acme-lead --person
		gh monitor subscribe 1 --as builder
		gh monitor subscribe 2 --as builder
		gh monitor send 2 --as builder --to @acme-lead --body "May I drop the old index?"`)
	readme.runThrough(laptop, "board")
}

func TestGuideToParallelSessions(t *testing.T) {
	repo := newRepository(t)
	guide := openPage(t, "docs/guides/parallel-sessions.md")
	laptop := newMachine(t, repo, leadLogin)
	laptop.installProgram("notify-send", "#!/bin/sh\necho \"$2\" >>~/notifications\n")

	guide.runThrough(laptop, "-b search")
	refunds, search := laptop.startSession("refunds"), laptop.startSession("search")
	refundsPull := refunds.openPull(repo, "Partial refunds", "refunds")
	searchPull := search.openPull(repo, "Faster search", "search")
	repo.SetCheck(refundsPull, "lint", forge.CheckFailed)
	repo.SetCheck(searchPull, "lint", forge.CheckPassed)
	guide.runThrough(laptop, "board")

	failure := refunds.endTurn()
	mustContain(t, failure, "pr.ci.failed", "lint")
	if got := search.endTurn(); got != "" {
		t.Fatalf("the other session was given %s", got)
	}

	eventID := regexp.MustCompile(`ack (\w+)`).FindStringSubmatch(failure)[1]
	refunds.run("gh monitor ack " + eventID + ` --outcome escalated --note "May I turn the rule off?"`)
	guide.runThrough(laptop, "reply")
	mustContain(t, readFile(t, filepath.Join(laptop.shell.Home, "notifications")), "May I turn the rule off?")
	mustContain(t, refunds.endTurn(), "user.note", "rename the variable")

	repo.Merge(refundsPull)
	mustContain(t, refunds.endTurn(), "pr.merged")
	refunds.fire(hookInput{Event: "SessionEnd"})
	mustContain(t, guide.runThrough(laptop, "status --all"), "archived")
}

func TestGuideToATeam(t *testing.T) {
	repo := newRepository(t)
	guide := openPage(t, "docs/guides/team.md")
	builder := newMachine(t, repo, buildLogin)
	reviewer := newMachine(t, repo, reviewLogin)
	supervisor := newMachine(t, repo, leadLogin)
	pull := repo.OpenPull(buildLogin, "Partial refunds", "refunds")

	guide.runThrough(builder, "setup")
	guide.runThrough(reviewer, "setup")
	guide.runThrough(builder, "send")
	guide.runThrough(reviewer, "reply")
	guide.runThrough(builder, "@acme-lead")
	guide.runThrough(supervisor, "board")

	repo.Comment(leadLogin, pull, "Yes, if the whole order comes back.")
	repo.Comment(leadLogin, pull, "reviewer: please check the tax rounding too")
	mustContain(t, builder.run("gh monitor cycle"), `"message.response"`, "whole order")
	mustContain(t, reviewer.run("gh monitor cycle"), `"message.request"`, "tax rounding")
	mustContain(t, guide.runThrough(supervisor, "thread"), "refund logic", "exceed", "shipping", "whole order", "tax")

	builder.run(`gh monitor send 1 --to reviewer --body "Is it safe now?"`)
	guide.runThrough(reviewer, "stop")
	mustContain(t, builder.run("gh monitor cycle"), `"request.abandoned"`)
}

func TestGuideToALoop(t *testing.T) {
	repo := newRepository(t)
	guide := openPage(t, "docs/guides/loop.md")
	server := newMachine(t, repo, buildLogin)
	pull := repo.OpenPull(buildLogin, "Partial refunds", "refunds")
	repo.SetCheck(pull, "lint", forge.CheckFailed)

	guide.runThrough(server, "ack")

	// The loop starts with an open item from an earlier run. The agent then sets a timer, which the loop must wait
	// for, and ends the loop by failing on its second batch.
	repo.Comment(leadLogin, pull, "Please add a test.")
	server.run("gh monitor cycle")
	server.shell.Dir = server.shell.Home
	server.shell = server.shell.With("GH_REPO=acme/shop")
	loop := server.installProgram("loop.sh", guide.script())
	server.installProgram("agent", `#!/bin/sh
		cat >>batches
		[ ! -e started ] || exit 42
		: >started
		gh monitor watch --in 1s --note "Second batch."`)

	if result := server.shell.Wait(server.shell.Program(loop)); result.Code != 42 {
		t.Fatalf("the loop ended with %+v, and not with the agent's exit code", result)
	}
	batches := strings.Split(strings.TrimSpace(server.run("cat batches")), "\n")
	if len(batches) != 2 {
		t.Fatalf("the agent was given %q, want two events", batches)
	}
	mustContain(t, batches[0], "Please add a test.", `"replay"`)
	mustContain(t, batches[1], `"time.fired"`, "Second batch.")

	// The next run gets the batch on which the agent failed, and ends for want of a login.
	repo.Server.RevokeToken(buildLogin)
	server.installProgram("agent", "#!/bin/sh\ncat >retried\n")
	if result := server.shell.Wait(server.shell.Program(loop)); result.Code != 4 {
		t.Fatalf("without a login the loop ended with %+v, want exit code 4", result)
	}
	mustContain(t, server.run("cat retried"), "Second batch.")
}

func TestTroubleshooting(t *testing.T) {
	repo := newRepository(t)
	page := openPage(t, "docs/troubleshooting.md")
	laptop := newMachine(t, repo, buildLogin)
	pull := repo.OpenPull(buildLogin, "Partial refunds", "refunds")
	laptop.run("gh monitor subscribe 1")
	repo.Comment(reviewLogin, pull, "One.")
	repo.Comment(reviewLogin, pull, "Two.")
	laptop.run("gh monitor cycle")

	mustContain(t, page.runThrough(laptop, "log --limit"), "pr.new.comment")
	mustContain(t, page.runThrough(laptop, "uniq"), "2 pr.new.comment\tacme-review")
}
