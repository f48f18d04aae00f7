package harness

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/harness/process"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/teaext/teatest"
)

var noon = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func TestRoutes(t *testing.T) {
	alive, _ := process.Find(os.Getpid())
	dead := process.Process{PID: alive.PID, Started: "earlier"}
	const text = "--yolo @/etc/passwd"
	for name, c := range map[string]struct {
		session Session
		want    string // the arguments, then stdin
	}{
		"busy":                   {Session{Harness: Codex, Reported: Busy}, ""},
		"busy in the service":    {Session{Harness: OpenCode, Reported: Busy, Service: true}, ""},
		"idle Claude":            {Session{Harness: Claude, Reported: Idle, Process: alive}, ""},
		"idle Gemini":            {Session{Harness: Gemini, Reported: Idle}, ""},
		"idle OpenCode 1":        {Session{Harness: OpenCode, Reported: Idle}, ""},
		"Codex on its way out":   {Session{Harness: Codex, Reported: Idle, Since: noon}, ""},
		"open in another window": {Session{Harness: Claude, Reported: Exited, Viewer: alive}, ""},
		"idle Codex":             {Session{Harness: Codex, Reported: Idle}, "queue --resume --thread s1 --message=--yolo @/etc/passwd <"},
		"exited Codex":           {Session{Harness: Codex, Reported: Exited}, "exec resume s1 - <--yolo @/etc/passwd"},
		"killed Claude":          {Session{Harness: Claude, Reported: Busy, Process: dead}, `-p --resume s1 <--yolo \@/etc/passwd`},
		"exited Gemini":          {Session{Harness: Gemini, Reported: Exited, Viewer: dead}, `--resume s1 <--yolo \@/etc/passwd`},
		"exited OpenCode 1":      {Session{Harness: OpenCode, Reported: Exited}, "run --session s1 <--yolo @/etc/passwd"},
		"OpenCode 2": {
			Session{Harness: OpenCode, Reported: Idle, Service: true},
			`api POST /api/session/s1/synthetic --data {"text":"--yolo @/etc/passwd","delivery":"queue"} <`,
		},
	} {
		c.session.ID = "s1"
		var got string
		if call, ok := c.session.wakeInvocation(c.session.State(), noon, text); ok {
			got = strings.Join(call.args, " ") + " <" + call.stdin
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWake(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the harness is a shell script")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	bin, dir := t.TempDir(), t.TempDir()
	script := "#!/bin/sh\nread -r text\necho \"$* $text $GH_MONITOR_AGENT [$CLAUDECODE]\" >woken\n[ \"$text\" != fail ] || { echo no credit >&2; exit 3; }\n"
	must(teatest.WriteProgram(filepath.Join(bin, "claude"), []byte(script)))
	t.Setenv("PATH", bin)
	t.Setenv("CLAUDECODE", "1")
	e := &cycle.Engine{Machine: &cycle.Machine{StateDir: t.TempDir(), Clock: forgetest.NewClock(noon)}, Agent: settings.Agent{ID: "builder"}}
	set := func(state State) {
		must(Update(t.Context(), e, func(s *Session) error {
			*s = Session{Harness: Claude, ID: "s1", Dir: dir, Reported: state}
			return nil
		}))
	}
	if StateOf(e) != None || CanWake(e) {
		t.Fatalf("a new agent: state %s, can wake %v", StateOf(e), CanWake(e))
	}
	set(Exited)
	must(Allow(t.Context(), e, Codex, true))
	if _, ok := Route(e); ok || !CanWake(e) {
		t.Fatal("consent for one harness must not be a route into another")
	}
	must(Allow(t.Context(), e, Claude, true))
	t.Setenv("PATH", t.TempDir()) // as under a service manager
	w, ok := Route(e)
	if !ok {
		t.Fatal("no route")
	}
	must(w.Wake(t.Context(), "$(news)"))
	if got, _ := os.ReadFile(filepath.Join(dir, "woken")); string(got) != "-p --resume s1 $(news) builder []\n" {
		t.Errorf("the harness got %q", got)
	}
	if err := w.Wake(t.Context(), "fail"); err == nil || !strings.Contains(err.Error(), "no credit") {
		t.Errorf("a failed run gave %v", err)
	}
	set(Idle)
	if err := w.Wake(t.Context(), "news"); err == nil {
		t.Error("a session that was opened meanwhile was resumed")
	}
}
