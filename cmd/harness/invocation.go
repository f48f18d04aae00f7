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

// inheritedSessionVariables would make a harness take itself for a part of the session
// from which serve was started.
var inheritedSessionVariables = []string{
	"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
	"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CODEX_THREAD_ID", "CODEX_SESSION_ID",
	"GEMINI_CLI", "GEMINI_SESSION_ID", "OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID",
	"GH_REPO", "GH_EXTENSION",
}

func (c invocation) run(ctx context.Context, program, dir, agent string) error {
	path, err := exec.LookPath(program)
	if err != nil {
		return fmt.Errorf("cannot find %s; run `gh monitor setup %[1]s --wake` again where it is on PATH", program)
	}
	name := filepath.Base(path)
	if ext := strings.ToLower(filepath.Ext(path)); c.stdin == "" && (ext == ".cmd" || ext == ".bat") {
		return fmt.Errorf("%s is a batch file, so a shell would read the events; put the program's .exe first on PATH and run setup --wake again", name)
	}
	cmd := exec.CommandContext(ctx, path, c.args...)
	var stderr tailWriter
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(c.stdin), &stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		key, _, _ := strings.Cut(variable, "=")
		return slices.Contains(inheritedSessionVariables, key)
	})
	// A program from npm needs the node that was installed beside it.
	cmd.Env = append(cmd.Env, "GH_MONITOR_AGENT="+agent, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(path))
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	// A daemon that the harness starts may keep stderr open.
	cmd.WaitDelay = 2 * time.Second
	if err := c.execute(cmd); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s %s failed in %s: %w: %s; check that it runs there without a prompt", name, c.args[0], dir, err, render.OneLine(string(stderr)))
	}
	return nil
}

// dialogueTimeout is how long a program may take over a dialogue.
const dialogueTimeout = 30 * time.Second

// execute runs the program to its end, or to the end of the call's dialogue.
func (c invocation) execute(cmd *exec.Cmd) error {
	if c.dialogue == nil {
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
	hangUp := func() { _, _ = in.Close(), out.Close() }
	timer := time.AfterFunc(dialogueTimeout, hangUp)
	err := c.dialogue(struct {
		io.Reader
		io.WriteCloser
	}{out, in})
	timer.Stop()

	hangUp()
	_ = cmd.Cancel()
	_ = cmd.Wait() // the dialogue has said how the call went
	return err
}

// tailWriter keeps the end of what is written to it.
type tailWriter []byte

func (t *tailWriter) Write(p []byte) (int, error) {
	const keep = 400
	*t = append(*t, p[max(0, len(p)-keep):]...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
