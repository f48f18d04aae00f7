package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/forge/forgetest"
)

// standIn is a script that echoes its name, arguments and input, and exits with $CODE.
const standIn = `#!/bin/sh
case "$*" in *--version) exit 0;; esac
read -r input
echo "${0##*/} $* $input"
exit "$CODE"
`

// runLine runs a hook's line in a shell whose PATH has only the given scripts.
func runLine(t *testing.T, shell, line, code string, scripts map[string]string) (stdout string, exit int) {
	t.Helper()
	dir := t.TempDir()
	for file, text := range scripts {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(forgetest.Program(t, shell), "-c", line)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"PATH=" + dir, "CODE=" + code}, strings.NewReader("input\n")
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

func TestALineCarriesOnWhenTheProgramHasMoved(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs scripts that can be run")
	}
	user := Wiring{Harness: harness.Claude, Program: "./recorded"}
	project := Wiring{Harness: harness.Claude, Program: programName, Project: "p"}
	gemini := Wiring{Harness: harness.Gemini, Program: "./recorded"}
	var (
		everything  = map[string]string{"recorded": standIn, programName: standIn, "gh": standIn}
		onPath      = map[string]string{programName: standIn, "gh": standIn}
		extension   = map[string]string{"gh": standIn}
		noExtension = map[string]string{"gh": "#!/bin/sh\nexit 1\n"}
	)

	for title, c := range map[string]struct {
		line     string
		scripts  map[string]string
		code     string
		want     string
		wantExit int
	}{
		"in place":              {user.commandLine("linux"), everything, "0", "recorded hook claude input", 0},
		"in place, failing":     {user.commandLine("linux"), everything, "2", "recorded hook claude input", 1},
		"on PATH":               {user.commandLine("linux"), onPath, "0", "gh-monitor hook claude input", 0},
		"an extension":          {user.commandLine("linux"), extension, "0", "gh monitor hook claude input", 0},
		"an extension, failing": {user.commandLine("linux"), extension, "2", "gh monitor hook claude input", 1},
		"no extension":          {user.commandLine("linux"), noExtension, "0", "{}", 0},
		"no gh":                 {user.commandLine("linux"), nil, "0", "{}", 0},
		"a project":             {project.commandLine("linux"), extension, "0", "gh monitor hook claude input", 0},
		"Gemini":                {gemini.commandLine("linux"), onPath, "0", "gh-monitor hook gemini input", 0},
		"Gemini, no news":       {gemini.commandLine("linux"), map[string]string{programName: "#!/bin/sh\n"}, "0", "{}", 0},
		"a wake in place":       {user.waiterLine(), everything, "10", "recorded hook claude --wait input", 2},
		"a wake through gh":     {user.waiterLine(), extension, "10", "gh monitor hook claude --wait input", 2},
		"a project's wake":      {project.waiterLine(), onPath, "10", "gh-monitor hook claude --wait input", 2},
		"a crashed waiter":      {user.waiterLine(), extension, "2", "gh monitor hook claude --wait input", 0},
		"no waiter":             {user.waiterLine(), nil, "0", "", 0},
	} {
		for _, shell := range []string{"sh", "bash"} {
			if got, exit := runLine(t, shell, c.line, c.code, c.scripts); got != c.want || exit != c.wantExit {
				t.Errorf("%s, in %s: printed %q and exited %d, want %q and %d", title, shell, got, exit, c.want, c.wantExit)
			}
		}
	}

	reply, exit := runLine(t, "sh", user.line("linux", user.missingNotice()), "0", noExtension)
	if message := gjson.Get(reply, "systemMessage").Str; exit != 0 || !strings.Contains(message, "gh monitor setup claude") {
		t.Errorf("the start of a session printed %q and exited %d", reply, exit)
	}
}

func TestALineThatTheUserHasExtendedIsTheirs(t *testing.T) {
	for _, w := range []Wiring{{Harness: harness.Claude, Program: program}, {Harness: harness.Gemini, Program: programName, Project: "p"}} {
		for _, line := range []string{w.line("linux", w.missingNotice()), w.commandLine("linux"), w.waiterLine()} {
			if !hookLine(line).isOurs() || hookLine(line+"; say done").isOurs() {
				t.Errorf("it is not told from the user's: %s", line)
			}
		}
	}
}
