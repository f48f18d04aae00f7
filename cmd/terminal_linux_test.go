package cmd

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestMain(m *testing.M) {
	defer cmdtest.RemoveBinary()
	m.Run()
}

const terminalWidth = 80

// openTerminal returns the two ends of a new pseudo-terminal: the one that shows what is written, and the program's.
func openTerminal(t *testing.T) (screen, device *os.File) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there are no pseudo-terminals here: %v", err)
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}

	fd := int(screen.Fd())
	must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: terminalWidth}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	must(err)
	device, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	return screen, device
}

// streams says which of the program's outputs go to the terminal. The others go to a pipe.
type streams struct{ stdout, stderr bool }

// runOnTerminal runs the program, and returns what the terminal shows and what went to the pipe.
func runOnTerminal(t *testing.T, shell cmdtest.Shell, onTerminal streams, args ...string) (shown, piped string) {
	t.Helper()
	screen, device := openTerminal(t)
	defer screen.Close()

	var pipe strings.Builder
	cmd := shell.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, &pipe, &pipe
	cmd.SysProcAttr = &unix.SysProcAttr{Setsid: true, Setctty: true}
	if onTerminal.stdout {
		cmd.Stdout = device
	}
	if onTerminal.stderr {
		cmd.Stderr = device
	}
	err := cmd.Start()
	device.Close()
	if err != nil {
		t.Fatal(err)
	}

	output, _ := io.ReadAll(screen) // ends with an error once the program has closed its end
	_ = cmd.Wait()                  // the stories check the exit codes
	text := strings.ReplaceAll(string(output), "\r\n", "\n")
	return ansi.Strip(progressLine.ReplaceAllString(text, "")), pipe.String()
}

var (
	progressLine = regexp.MustCompile(`(?m)^.*\r`)
	// unbreakable matches a line that holds only one thing to copy: a word such as a URL or a path, or a command.
	unbreakable = regexp.MustCompile("^ *(?:(?:Script: +)?\\S+|`[^`]*`\\S*|Next: .*|gh.monitor .*)$")
)

func TestOutputFitsATerminal(t *testing.T) {
	t.Parallel()
	world := ghtest.New(t, forge.SystemClock{})
	pull := world.OpenPull(forgetest.Owner, strings.Repeat("A long title ", 10), "topic")
	path := filepath.Dir(cmdtest.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	shell := cmdtest.NewShell(t).With(world.Environ(forgetest.Writer)...).With("PATH=" + path)

	// check runs a command, whose output must fit and, apart from its line breaks, must have the wanted text.
	check := func(command, want string) {
		t.Helper()
		shown, _ := runOnTerminal(t, shell, streams{stdout: true, stderr: true}, strings.Fields(command)...)
		if !strings.Contains(strings.Join(strings.Fields(shown), " "), want) {
			t.Errorf("%s does not say %q:\n%s", command, want, shown)
		}
		isHelp := strings.HasSuffix(command, "--help")
		for line := range strings.SplitSeq(shown, "\n") {
			if ansi.StringWidth(line) > terminalWidth && (isHelp || !unbreakable.MatchString(line)) {
				t.Errorf("%s prints a line of %d columns:\n%s", command, ansi.StringWidth(line), line)
			}
		}
	}

	check("--help", "USAGE")
	for _, c := range allCommands() {
		check(c.name+" --help", "USAGE")
		check(c.name+" --no-such-flag", "unknown flag")
	}
	check("status", "no repository is given")

	shell = shell.With("GH_REPO=" + world.Repo().String())
	check("doctor", "log: empty")
	check("init --as reviewer", "Stops: when you run")
	check("init --as builder", "Polls: every 60s")
	check("status", "several agents")

	shell = shell.With("GH_MONITOR_AGENT=builder")
	check("status", "active Never polled")
	check("log --type nonsense", "not a type of event")
	check("thread 99", "not found on")
	shell.Run("config", "set", "settle", "0")
	check("config list", "quiet_authors")
	check("subscribe 1", "Subscribed to")
	check("watch 1 --keep", "Watching")
	check("watch --in 20m --note Canary", "fires once, in 20m")
	check("send 1 --to reviewer --body Ready. --wait=1ms", "To go on waiting")

	world.SetCheck(pull, "lint", forge.CheckFailed)
	world.InlineComment(forgetest.Reviewer, pull, strings.Repeat("A long remark. ", 20))
	check("cycle", `"lint" failed`)
	check("inbox", "Not listed")
	check("cycle --as reviewer", "message.request")
	check("inbox --as reviewer", "reply owed")
	check("log", "STATE")
	check("board", "Open requests")
	check("thread 1", "Open threads")
	check("setup claude", "get events")
	check("status --all", "must answer")
	check("stop --dry-run", "Loose end")

	for _, c := range []struct {
		status int
		cause  string
	}{
		{status: http.StatusBadGateway, cause: "had a server error"},
		{status: http.StatusForbidden, cause: "denied access"},
		{status: http.StatusUnauthorized, cause: "rejected the token"},
		{status: http.StatusTooManyRequests, cause: "rate limit"},
	} {
		restore := world.Server.Fail(ghtest.Fault{Status: c.status})
		check("cycle", c.cause)
		check("status", c.cause)
		check("doctor", "Fix: ")
		restore()
	}
}

func TestEachStreamIsWrappedOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	shell := cmdtest.NewShell(t)
	longError := []string{"log", "--type", "nonsense"}

	shown, _ := runOnTerminal(t, shell, streams{stderr: true}, longError...)
	if strings.Count(shown, "\n") < 2 {
		t.Errorf("with stdout piped, an error on a terminal is not wrapped:\n%s", shown)
	}
	_, piped := runOnTerminal(t, shell, streams{stdout: true}, longError...)
	if strings.Count(piped, "\n") != 1 {
		t.Errorf("with stdout on a terminal, a piped error is not one line:\n%s", piped)
	}

	_, piped = runOnTerminal(t, shell, streams{stderr: true}, "doctor")
	if want := shell.Try("doctor").Stdout; piped != want || len(want) <= terminalWidth {
		t.Errorf("with stderr on a terminal, the pipe gets\n%s\nand otherwise\n%s", piped, want)
	}
}
