package manual

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// The logins of the manual's examples.
const (
	buildLogin  forgetest.User = "acme-build"
	reviewLogin forgetest.User = "acme-review"
	leadLogin   forgetest.User = "acme-lead"
)

func TestMain(m *testing.M) {
	defer cmdtest.RemoveBinary()
	m.Run()
}

// newRepository starts a stand-in with the manual's repository, github.com/acme/shop.
func newRepository(t *testing.T) *ghtest.World {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in answers as github.com through a unix socket, which is relied on for Linux alone")
	}
	forgetest.Program(t, "gh")

	repo := ghtest.Start(t, forge.SystemClock{}).NewRepo("shop").OnGitHubCom()
	repo.SetOwner("acme")
	for _, login := range []forgetest.User{buildLogin, reviewLogin, leadLogin} {
		repo.SetRole(login, ghtest.Write)
	}

	t.Cleanup(func() {
		if strays := repo.Server.Strays(); len(strays) > 0 {
			t.Errorf("requests were made for %v", strays)
		}
	})
	return repo
}

// machine is a user's computer, with the extension installed and a clone of the repository as its working directory.
type machine struct {
	t     *testing.T
	shell cmdtest.Shell
	// assignments are the shell variables that the user has set so far.
	assignments string
}

func newMachine(t *testing.T, repo *ghtest.World, login forgetest.User) *machine {
	shell := cmdtest.NewShell(t).With(repo.Environ(login)...)
	shell = shell.With("PATH=" + shell.Home + string(os.PathListSeparator) + os.Getenv("PATH"))

	install := shell.Program("gh", "extension", "install", ".")
	install.Dir = filepath.Dir(cmdtest.Binary(t))
	shell.Must(install)

	m := &machine{t: t, shell: shell}
	m.run("git init -q -b main && git commit -q --allow-empty -m Begin")
	m.run("git remote add origin https://github.com/acme/shop.git")
	// Finished checks are reported at once, so that no test waits for them to settle.
	m.run("gh monitor config set --global settle 0")
	return m
}

// run runs a shell command with its output going to a pipe, and returns that output.
func (m *machine) run(command string) string {
	m.t.Helper()
	return m.shell.Must(m.shell.Program("sh", "-c", command))
}

// assignment matches a line that only sets a variable.
var assignment = regexp.MustCompile(`^\w+=(?:\S*|"[^"]*"|\$\(.*\))$`)

// typeIn runs a shell command as if on a terminal of 80 columns, and returns all that it prints there.
func (m *machine) typeIn(command string) string {
	m.t.Helper()
	if assignment.MatchString(command) {
		m.assignments += command + "\n"
		return ""
	}
	return m.run("export GH_FORCE_TTY=80 NO_COLOR=1; exec 2>&1\n" + m.assignments + command)
}

// installProgram puts a shell script on the machine's PATH, and returns its path.
func (m *machine) installProgram(name, script string) string {
	path := filepath.Join(m.shell.Home, name)
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		m.t.Fatal(err)
	}
	return path
}

// session plays Claude Code's part in one directory, by running the hooks that setup has installed.
type session struct {
	*machine
	id string
}

// startSession starts a session in a worktree beside the machine's clone.
func (m *machine) startSession(worktree string) session {
	inWorktree := *m
	inWorktree.shell.Dir = filepath.Join(m.shell.Home, worktree)

	s := session{machine: &inWorktree, id: "session-" + worktree}
	s.fire(hookInput{Event: "SessionStart"})
	return s
}

// hookInput is what Claude Code gives a hook on its standard input.
type hookInput struct {
	Event        string            `json:"hook_event_name"`
	Session      string            `json:"session_id"`
	Dir          string            `json:"cwd"`
	Tool         string            `json:"tool_name,omitempty"`
	ToolInput    map[string]string `json:"tool_input,omitempty"`
	ToolResponse map[string]string `json:"tool_response,omitempty"`
}

// fire runs the first hook that is installed for an event, and returns what it prints.
func (s session) fire(input hookInput) string {
	s.t.Helper()
	input.Session, input.Dir = s.id, s.shell.Dir
	encoded, err := json.Marshal(input)
	if err != nil {
		s.t.Fatal(err)
	}

	settings := readFile(s.t, filepath.Join(s.shell.Home, ".claude", "settings.json"))
	command := gjson.Get(settings, "hooks."+input.Event+".0.hooks.0.command")
	if !command.Exists() {
		s.t.Fatalf("no hook is installed for %s", input.Event)
	}

	hook := s.shell.Program("sh", "-c", command.Str)
	hook.Stdin = strings.NewReader(string(encoded))
	return s.shell.Must(hook)
}

// openPull opens a pull request as the session would with gh, and returns its number.
func (s session) openPull(repo *ghtest.World, title, branch string) int {
	number := repo.OpenPull(leadLogin, title, branch)
	s.fire(hookInput{
		Event:        "PostToolUse",
		Tool:         "Bash",
		ToolInput:    map[string]string{"command": "gh pr create --fill"},
		ToolResponse: map[string]string{"stdout": fmt.Sprintf("https://github.com/acme/shop/pull/%d\n", number)},
	})
	return number
}

// endTurn returns what the session is given when its turn ends, once a read of its pull request is due.
func (s session) endTurn() string {
	s.t.Helper()
	// The cache holds only when each source was last read.
	if err := os.RemoveAll(filepath.Join(s.shell.Home, "cache", "gh-monitor")); err != nil {
		s.t.Fatal(err)
	}
	return s.fire(hookInput{Event: "Stop"})
}
