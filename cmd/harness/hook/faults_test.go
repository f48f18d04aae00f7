package hook_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

func (r fixture) needsPOSIX() {
	if runtime.GOOS == "windows" {
		r.t.Skip("needs signals and shell scripts")
	}
}

func TestSilentAndCheapOutsideAConfiguredCheckout(t *testing.T) {
	r := newFixture(t, "claude")
	r.needsPOSIX()
	r.sendRequest("not-here")
	r.Dir = t.TempDir()
	r.must(teatest.WriteProgram(filepath.Join(r.Dir, "git"), []byte("#!/bin/sh\n: >\"$HOME/git-ran\"\n")))
	r.Shell = r.With("PATH=" + r.Dir)
	requests := r.world.Requests()
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"} {
		r.expectSilence(event)
	}
	if _, err := os.Stat(filepath.Join(r.Home, "git-ran")); err == nil || r.world.Requests() != requests {
		t.Errorf("git ran: %v; requests: %d", err == nil, r.world.Requests()-requests)
	}
	r.expectState(harness.None)
	r.Shell = r.With("GH_MONITOR_AGENT=builder")
	r.expectDelivery("SessionStart", "not-here")
}

func TestADeadForgeDoesNotHoldAHook(t *testing.T) {
	r := newFixture(t, "codex")
	r.sendRequest("read-before-the-outage")
	r.Wait(r.command(r.input("Stop", `"confirms":true`))) // reads it, and delivers nothing
	r.sendRequest("unreadable")
	release := make(chan struct{})
	defer close(release)
	r.world.Server.Before(func(ghtest.Request) { <-release })
	r.expectDelivery("Stop", "read-before-the-outage")
}

func TestAReplyThatCannotBeWrittenIsNotDelivered(t *testing.T) {
	r := newFixture(t, "claude")
	r.sendRequest("still-waiting")
	reader, writer, err := os.Pipe()
	r.must(err)
	r.must(reader.Close())
	cmd := r.command(r.input("Stop"))
	cmd.Stdout = writer
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("on a closed pipe: %v", cmd.ProcessState)
	}
	r.expectDelivery("Stop", "still-waiting")
}

func TestNeverExitsTwo(t *testing.T) {
	r := newFixture(t, "claude")
	for input, want := range map[string]string{
		"": "not JSON", "{": "not JSON", "[]": "hook_event_name", `{"hook_event_name":"Stop","session_id":"-p"}`: "session_id",
		r.input("Stop", `"x":"`+strings.Repeat("x", hook.MaxInput)+`"`): "8 MiB",
	} {
		cmd := r.command(input)
		cmd.Path = cmdtest.PlainBinary(t) // the race detector can take a hook's whole deadline to read 8 MiB
		if got := r.Wait(cmd); got.Code != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, want) {
			t.Errorf("%.40q: %+v", input, got)
		}
	}
	if got := r.Wait(r.command(r.input("Stop"), "--nonsense")); got.Code != 1 {
		t.Errorf("a bad flag: %+v", got)
	}
	r.needsPOSIX()
	cmd, waiter := r.endTurn()
	r.must(cmd.Process.Signal(os.Interrupt))
	r.expectQuietExit(waiter())
}

// A fatal error of the runtime exits 2, and nothing in the process can catch it.
func TestOnlyAWakeGetsTwoThroughTheRegisteredLines(t *testing.T) {
	r := newFixture(t, "claude")
	r.needsPOSIX()
	r.Run("setup", "claude")
	lines := gjson.Get(r.read(".claude", "settings.json"), "hooks.Stop.0.hooks.#.command").Array()
	program, _ := filepath.EvalSymlinks(cmdtest.Binary(t))
	run := func(line string) cmdtest.Result {
		cmd := r.Program(forgetest.Program(t, "sh"), "-c", line)
		cmd.Stdin = strings.NewReader(r.input("Stop"))
		return r.Wait(cmd)
	}
	for i, want := range []int{1, 0} {
		if got := run(strings.Replace(lines[i].Str, ref.Shell(program), "sh -c 'exit 2'", 1)); got.Code != want {
			t.Errorf("%s turns 2 into %d", lines[i].Str, got.Code)
		}
	}
	r.expectQuietExit(run(lines[0].Str))
	r.sendRequest("wake-up")
	if got := run(lines[1].Str); got.Code != 2 || !strings.Contains(got.Stderr, "wake-up") {
		t.Errorf("the waiter: %+v", got)
	}
}

func TestARequestComesBeforePassiveEventsWhichAreFolded(t *testing.T) {
	r := newFixture(t, "claude")
	r.expectSilence("Stop")
	for range 300 {
		r.world.OpenIssue(forgetest.Owner, "News")
	}
	r.sendRequest("behind-the-flood")

	// On a busy machine a hook runs out of time, and hands over what it has by then.
	// An advisory Stop only reads, so all of it is in the log before the hand-over.
	r.Run("config", "set", "event_delivery", "advisory")
	r.waitUntil("the flood is read", func() bool {
		r.expectSilence("Stop")
		return strings.Contains(r.Run("inbox"), "behind-the-flood")
	})
	r.Run("config", "unset", "event_delivery")

	text := r.runHook("UserPromptSubmit")
	request, folded := strings.Index(text, "behind-the-flood"), strings.Index(text, "300 issues and pull requests were opened")
	if request < 0 || folded < request || len(text) > 2000 {
		t.Errorf("the hook said:\n%s", text)
	}
	r.expectSilence("UserPromptSubmit")
}
