package setup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/cmd/harness"
)

var allHarnesses = []harness.Name{harness.Claude, harness.Codex, harness.Gemini, harness.OpenCode}

func TestInspectFindsWhatSetupWrote(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range allHarnesses {
		h := newHome(t, nil)
		if got := Inspect(name, h.dir); got.Installed() || got.Err != nil {
			t.Errorf("%s before setup: %+v", name, got)
		}

		for path, there := range map[string]bool{filepath.ToSlash(self): true, program: false} {
			w := Wiring{Harness: name, Program: path}
			h.apply(w)
			paths, _ := w.paths()
			want := []Hooks{{Scope: User, Path: paths.hooks, Current: true, Program: path, ProgramExists: there, Fix: "gh monitor setup " + string(name)}}
			if diff := cmp.Diff(want, Inspect(name, h.dir).Hooks); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
	}
}
