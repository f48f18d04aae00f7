package storytest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-monitor/cycle/disk"
)

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"gh-monitor": program("gh-monitor"), "gh": program("gh"), "git": program("git"),
	"exits":   command(func(c call) { c.run(c.number(0), c.args[1], c.args[2:]) }),
	"refused": command(call.refused), "capture": command(call.capture), "private": command(call.private),
	"signal": command(call.signal), "forge": command(call.onForge),
	"disk": command(func(c call) {
		c.disk = c.args[0]
		c.setWritable(c.disk != "readonly")
	}),
	"await": command(func(c call) {
		c.until(func() bool {
			text, _ := os.ReadFile(c.ts.MkAbs(c.args[0]))
			return regexp.MustCompile(c.args[1]).Match(text)
		})
	}),
	"waiting": command(func(c call) {
		c.until(func() bool { return disk.Held(filepath.Join(c.ts.Getenv("STATE"), c.args[0], "waiter.lock")) })
	}),
	"exited": command(func(c call) {
		if got := c.signalled.ProcessState.ExitCode(); got != c.number(0) {
			c.ts.Fatalf("exit code %d", got)
		}
	}),
}

// call is one line of a story.
type call struct {
	*story
	ts   *testscript.TestScript
	args []string
}

// command adapts a function to testscript.
func command(do func(call)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated; exits takes the code to expect")
		}
		do(call{ts.Value(storyKey{}).(*story), ts, args})
	}
}

func program(name string) func(*testscript.TestScript, bool, []string) {
	return command(func(c call) { c.run(0, name, c.args) })
}

// number returns an argument that is an integer.
func (c call) number(i int) int {
	n, err := strconv.Atoi(c.args[i])
	c.ts.Check(err)
	return n
}

// run runs a program, which must exit with the code want and print no token.
func (c call) run(want int, name string, args []string) {
	if c.disk == "full" {
		// No file may grow, and that holds for root too.
		name, args = "sh", append([]string{"-c", `ulimit -f 0; exec "$@"`, "sh", name}, args...)
	}
	var err error
	start := func() { err = c.ts.Exec(name, args...) }
	if c.disk != "readonly" || os.Geteuid() != 0 {
		start()
	} else if failed := boundByModes(start); failed != nil {
		c.t.Skipf("root can write anywhere here: %v", failed)
	}
	var exit *exec.ExitError
	got := 0
	if errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		c.ts.Check(err)
	}
	if got != want {
		c.ts.Fatalf("exit code %d, want %d", got, want)
	}
	if c.holdsToken(c.ts.ReadFile("stdout") + c.ts.ReadFile("stderr")) {
		c.ts.Fatalf("the output holds a token")
	}
}

func (c call) refused() {
	before := c.posted()
	c.run(c.number(0), "gh-monitor", c.args[2:])
	switch message := c.ts.ReadFile("stderr"); {
	case c.ts.ReadFile("stdout") != "":
		c.ts.Fatalf("a refusal wrote to stdout")
	case len(regexp.MustCompile(`(?m)^\S`).FindAllString(message, -1)) != 1 || !strings.HasPrefix(message, "gh-monitor: "):
		c.ts.Fatalf("want exactly one message")
	case !strings.Contains(message, "; "):
		c.ts.Fatalf("the message names no next step")
	case !regexp.MustCompile(c.args[1]).MatchString(message):
		c.ts.Fatalf("the message does not match %#q", c.args[1])
	case c.posted() != before:
		c.ts.Fatalf("something was posted")
	}
}

// posted counts the comments on the story's items.
func (s *story) posted() (comments int) {
	for _, number := range s.items {
		comments += len(s.world.Bodies(number))
	}
	return comments
}

func (c call) capture() {
	m := regexp.MustCompile("(?m)" + c.args[1]).FindStringSubmatch(c.ts.ReadFile("stdout"))
	if m == nil {
		c.ts.Fatalf("stdout has no match for %#q", c.args[1])
	}
	c.ts.Setenv(c.args[0], m[min(1, len(m)-1)])
}

func (c call) private() {
	files := 0
	c.eachPath(func(path string, info os.FileInfo) {
		want := os.FileMode(0o600)
		if info.IsDir() || info.Name() == "cycle.sh" {
			want = 0o700
		}
		files++
		if info.Mode().Perm() != want {
			c.ts.Fatalf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
		}
	})
	if files == 0 {
		c.ts.Fatalf("nothing has been written")
	}
}

func (s *story) setWritable(writable bool) {
	s.eachPath(func(path string, info os.FileInfo) {
		mode := info.Mode().Perm() &^ 0o200
		if writable {
			mode |= 0o200
		}
		_ = os.Chmod(path, mode)
	})
}

func (c call) signal() {
	started := c.ts.BackgroundCmds()
	c.signalled = started[len(started)-1]
	signals := map[string]os.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": syscall.SIGKILL}
	c.ts.Check(c.signalled.Process.Signal(signals[c.args[0]]))
}

// until waits for a condition.
func (c call) until(holds func() bool) {
	giveUp := time.After(2 * time.Minute)
	for !holds() {
		select {
		case <-giveUp:
			c.ts.Fatalf("gave up waiting")
		case <-time.After(10 * time.Millisecond):
		}
	}
}
