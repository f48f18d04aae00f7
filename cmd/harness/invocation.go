package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-monitor/cmd/render"
)

// invocation is one run of a harness's program, to wake a session. The text of the wake is on stdin, or else
// inside one argument that starts with words of our own, so that it cannot become a flag.
type invocation struct {
	args  []string
	stdin string
	// dialogue, if set, passes the text on instead, by talking to the program over its stdin and stdout.
	dialogue func(io.ReadWriteCloser) error
}

// inheritedSessionVariables are kept from a harness that serve starts. They would make it take itself for a
// part of the session from which serve was started.
var inheritedSessionVariables = []string{
	"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID",
	"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID",
	"GEMINI_CLI", "GEMINI_SESSION_ID",
	"OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID",
	"GH_REPO", "GH_EXTENSION",
}

// run starts a harness's program in dir on behalf of an agent, and waits for it to end.
func (inv invocation) run(ctx context.Context, program, dir, agent string) error {
	path, err := exec.LookPath(program)
	if err != nil {
		return fmt.Errorf("cannot find %s; run `gh monitor setup %[1]s --wake` again where it is on PATH", program)
	}
	name := filepath.Base(path)
	extension := strings.ToLower(filepath.Ext(path))
	isBatchFile := extension == ".cmd" || extension == ".bat"
	if isBatchFile && inv.stdin == "" {
		return fmt.Errorf("%s is a batch file, so a shell would read the events; "+
			"put the program's .exe first on PATH and run setup --wake again", name)
	}

	var stderr tailWriter
	cmd := exec.CommandContext(ctx, path, inv.args...)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(inv.stdin)
	cmd.Stderr = &stderr
	cmd.Env = wakeEnvironment(cmd.Environ(), path, agent)
	cmd.Cancel = func() error {
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	// A daemon that the harness starts may keep stderr open.
	cmd.WaitDelay = 2 * time.Second

	if err := inv.execute(cmd); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s %s failed in %s: %w: %s; check that it runs there without a prompt",
			name, inv.args[0], dir, err, render.OneLine(string(stderr)))
	}
	return nil
}

// wakeEnvironment returns the environment for the harness's program at path, given serve's own.
func wakeEnvironment(inherited []string, path, agent string) []string {
	env := slices.DeleteFunc(inherited, func(variable string) bool {
		key, _, _ := strings.Cut(variable, "=")
		return slices.Contains(inheritedSessionVariables, key)
	})

	// A program from npm needs the node that was installed beside it.
	searchPath := os.Getenv("PATH") + string(os.PathListSeparator) + filepath.Dir(path)
	return append(env, "GH_MONITOR_AGENT="+agent, "PATH="+searchPath)
}

// dialogueTimeout is how long a program may take over a dialogue.
const dialogueTimeout = 30 * time.Second

// execute runs the program to its end, or to the end of the dialogue if there is one.
func (inv invocation) execute(cmd *exec.Cmd) error {
	if inv.dialogue == nil {
		return cmd.Run()
	}

	cmd.Stdin = nil
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	// Closing both pipes ends a read that waits, and tells a child of the program to end as well.
	hangUp := func() {
		_ = in.Close()
		_ = out.Close()
	}
	timer := time.AfterFunc(dialogueTimeout, hangUp)
	err := inv.dialogue(struct {
		io.Reader
		io.WriteCloser
	}{Reader: out, WriteCloser: in})
	timer.Stop()

	hangUp()
	_ = cmd.Cancel()
	_ = cmd.Wait() // the dialogue has said how the call went
	return err
}

// tailWriter keeps the last bytes that are written to it.
type tailWriter []byte

func (t *tailWriter) Write(p []byte) (int, error) {
	const keep = 400
	*t = append(*t, p[max(0, len(p)-keep):]...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
