package harness

import (
	"path/filepath"
	"testing"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
)

func TestTheFilesOfAnEarlierReleaseAreRead(t *testing.T) {
	e := &cycle.Engine{Machine: &cycle.Machine{StateDir: t.TempDir()}}
	for path, text := range map[string]string{
		filepath.Join(e.Dir(), "session.json"):       `{"harness":"codex","id":"s1","state":"idle"}` + "\n",
		filepath.Join(e.Dir(), "wakeable.json"):      `{"codex":"/bin/codex"}` + "\n",
		filepath.Join(e.StateDir, ".checkouts.json"): `{"/src/a":"github.com/o/r"}` + "\n",
	} {
		if err := disk.Replace(path, []byte(text), disk.FileMode, disk.Volatile); err != nil {
			t.Fatal(err)
		}
	}
	if err := Allow(t.Context(), e, Claude, true); err != nil {
		t.Fatal(err)
	}

	if s := SessionOf(e); s.ID != "s1" || s.Harness != Codex || s.Reported != Idle {
		t.Errorf("the session is %+v", s)
	}
	if !Allowed(e, Codex) || !Allowed(e, Claude) || Allowed(e, Gemini) {
		t.Error("waking must be allowed in Codex, as before, and now also in Claude Code")
	}
	if got := SetUpRepo(e.Machine, "/src/a"); got != "github.com/o/r" {
		t.Errorf("the checkout belongs to %q", got)
	}
}
