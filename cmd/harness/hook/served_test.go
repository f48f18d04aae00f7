package hook_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/disk"
	"gh-monitor/teaext/teatest"
)

var wholeSession = []string{"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"}

// files lists everything that the program keeps.
func (r fixture) files() string {
	var paths []string
	for _, root := range []string{"config", "state", "cache"} {
		_ = filepath.WalkDir(filepath.Join(r.Home, root), func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return strings.Join(paths, "\n")
}

// expectIgnored checks that a whole session says nothing, asks nothing and writes nothing.
func (r fixture) expectIgnored() {
	r.t.Helper()
	before := r.files()
	requests := r.requestsDuring(func() {
		for _, event := range wholeSession {
			r.expectSilence(event)
		}
	})
	expectEqual(r.t, "requests", requests, 0)
	expectEqual(r.t, "files", r.files(), before)
}

func TestAWorktreeIsServedAndAnotherCloneIsNot(t *testing.T) {
	for _, command := range []string{"setup claude", "init --as builder"} {
		t.Run(command, func(t *testing.T) {
			r := newGitFixture(t)
			r.needsPOSIX()
			r.Run(strings.Fields(command)...)
			r.expectContains("the worktree's id", r.worktree("fix").launch("a").greet("startup"), "fix-")

			other, bin := r.clone(r.world, "other"), t.TempDir()
			other.git("switch", "--create", "topic")
			r.must(teatest.WriteProgram(filepath.Join(bin, "git"), []byte("#!/bin/sh\necho yes >\"$HOME/git-ran\"\n")))
			other.Shell = other.With("PATH=" + bin)
			other.expectIgnored()
			expectEqual(t, "git ran", r.read("git-ran"), "")
		})
	}
}

func TestEverywhereServesOneHarnessWhereThereIsALogin(t *testing.T) {
	r := newGitFixture(t)
	home := r.in(r.Home)
	home.Run("setup", "claude", "--everywhere")
	s := r.launch("a")
	s.expectContains("the id", s.greet("startup"), "work-")
	s.exit()

	r.git("switch", "--create", "topic")
	codex := r
	codex.harness = "codex"
	codex.expectIgnored()
	home.expectIgnored()
	loggedOut := r
	loggedOut.Shell = r.With("GH_HOST=", "GH_TOKEN=", "GH_ENTERPRISE_TOKEN=")
	loggedOut.expectIgnored()

	home.Run("setup", "claude", "--everywhere=false")
	r.expectIgnored()
	home.Run("setup", "claude", "--everywhere")
	home.Run("setup", "claude", "--remove")
	r.expectIgnored()
}

func TestASessionThatOpensNothingCostsNextToNothing(t *testing.T) {
	r := newServedFixture(t)
	pushed := r.worktree("pushed")
	pushed.push()
	for place, c := range map[string]struct {
		fixture
		want int
	}{
		"the trunk":          {r, 0},
		"an unpushed branch": {r.worktree("unpushed"), 2}, // the start, and the first turn's end
		"a pushed branch":    {pushed, 4},                 // the start, and each turn's end
	} {
		requests := r.requestsDuring(func() {
			s := c.launch(filepath.Base(c.Dir))
			s.greet("startup")
			for range 3 {
				s.runHook("UserPromptSubmit")
				s.printPullURL("http://" + r.world.Repo().Host + "/another/repository/pull/7")
				s.expectSilence()
			}
			s.exit()
		})
		expectEqual(t, "requests on "+place, requests, c.want)
	}
	expectEqual(t, "settings files", len(r.recordedAgents()), 0)
}

func TestTwoWorktreesThatRanSetupDoNotShareAnAgent(t *testing.T) {
	r := newGitFixture(t)
	r.Run("cycle") // which leaves the agent default for setup to find
	fix := r.worktree("fix")
	r.Run("setup", "claude")
	fix.Run("setup", "claude")

	b := fix.start("b")
	pull := r.openPull("fix")
	b.reportOpenedPull(pull)
	b.exit()
	a := r.start("a")
	r.commentAsReviewer(pull, "for-b")
	a.expectSilence()
	r.expectContains("the next session there", fix.launch("c").runHook("SessionStart"), "for-b")
}

// setUpAsReleased leaves the files of an older release's setup and subscribe, which named no agent and no origin.
func (r fixture) setUpAsReleased() {
	r.Run("subscribe", strconv.Itoa(r.pull))
	dir := filepath.Join(r.agent.StateDir, r.agent.Agent.Repository.Dir, "default")
	logs, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	r.must(err)
	origin, _ := json.Marshal(r.Dir)
	var removed bool
	for _, log := range logs {
		text, err := os.ReadFile(log)
		r.must(err)
		without := strings.ReplaceAll(string(text), `,"origin":`+string(origin), "")
		removed = removed || without != string(text)
		r.must(os.WriteFile(log, []byte(without), 0o600))
	}
	expectEqual(r.t, "the log had an origin", removed, true)

	repoByCheckout := map[string]string{r.Dir: r.world.Repo().String()}
	r.must(disk.SaveJSON(filepath.Join(r.agent.StateDir, ".checkouts.json"), repoByCheckout, disk.Volatile))
	r.must(disk.SaveJSON(filepath.Join(dir, "wakeable.json"), map[string]string{"claude": ""}, disk.Volatile))
}

func TestACheckoutThatAnOlderReleaseSetUpKeepsItsSubscription(t *testing.T) {
	r := newGitFixture(t)
	r.setUpAsReleased()
	r.Run("setup", "claude", "--everywhere")
	fix := r.worktree("fix")
	fix.Run("setup", "claude")
	fix.start("worktree").expectSubscriptions()
	r.clone(r.world, "other").start("clone").expectSubscriptions()

	s := r.start("own")
	r.commentAsReviewer(r.pull, "still-heard")
	s.expectDelivery("still-heard")

	// It also keeps it, and the consent to be woken, when it needs an id to speak.
	s.run("send", strconv.Itoa(r.pull), "--to", "reviewer", "--body", "Ready")
	r.expectContains("its id", s.id(), "work-")
	s.expectSubscriptions(r.pull)
	expectEqual(t, "it can be woken", harness.CanWake(s.engine()), true)
}

func TestConsentToWakeCoversDerivedAgents(t *testing.T) {
	r := newGitFixture(t)
	r.Run("setup", "claude", "--wake")
	other := r.clone(r.world, "other")
	other.Run("setup", "claude")
	inWorktree, inOther := r.worktree("fix").start("a").engine(), other.start("b").engine()
	expectEqual(t, "in a worktree", harness.Allowed(inWorktree, harness.Claude), true)
	expectEqual(t, "in another harness", harness.Allowed(inWorktree, harness.Codex), false)
	expectEqual(t, "in another clone", harness.CanWake(inOther), false)

	r.Run("setup", "claude", "--everywhere", "--wake")
	expectEqual(t, "with --everywhere", harness.CanWake(inOther), true)
	r.Run("setup", "claude", "--remove")
	expectEqual(t, "after --remove", harness.CanWake(inWorktree) || harness.CanWake(inOther), false)
}

func TestFeedbackWorksAfterSetupAloneAndIsToldOnce(t *testing.T) {
	r := newServedFixture(t)
	r.Run("config", "set", "feedback", "true")
	r.git("switch", "--create", "feature")
	first, second := r.start("a"), r.start("b")

	r.failLint(r.pull)
	second.expectSilence()
	first.expectDelivery("lint")
}
