//go:build harness

package trials

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/forge/forgetest"
)

// promptly is well under the half minute for which Claude Code waits for a hook on its way out.
const promptly = 15 * time.Second

// inputs makes each kind of stdin that a program can give to Claude Code: its end, and then ours.
var inputs = map[string]func() (*os.File, *os.File, error){
	"pipe": os.Pipe,
	"socket": func() (*os.File, *os.File, error) {
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		return os.NewFile(uintptr(pair[0]), "theirs"), os.NewFile(uintptr(pair[1]), "ours"), err
	},
}

// stream is a Claude Code that takes its prompts from a program.
type stream struct {
	*fixture
	input  *os.File
	exited chan error
}

func (f *fixture) openStream(kind string) stream {
	theirs, ours, err := inputs[kind]()
	f.must(err)
	var output strings.Builder
	cmd := f.Program("env", "claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, &output, &output
	cmd.WaitDelay = time.Second
	f.must(cmd.Start())
	f.must(theirs.Close())

	s := stream{fixture: f, input: ours, exited: make(chan error, 1)}
	go func() {
		s.exited <- cmd.Wait()
		close(s.exited)
	}()
	f.t.Cleanup(func() {
		_ = ours.Close()
		_ = cmd.Process.Kill()
		<-s.exited
		if f.t.Failed() {
			f.t.Logf("output:\n%s", output.String()[max(0, output.Len()-3000):])
		}
	})
	return s
}

func (s stream) prompt(text string) {
	_, err := fmt.Fprintf(s.input, `{"type":"user","message":{"role":"user","content":%s}}`+"\n", quote(text))
	s.must(err)
}

func (s stream) exitsPromptly() {
	s.t.Helper()
	began := time.Now()
	select {
	case err := <-s.exited:
		s.must(err)
		s.t.Logf("it exited after %s", time.Since(began).Round(time.Millisecond))
	case <-time.After(promptly):
		s.t.Fatalf("it still runs %s after the end of its input", promptly)
	}
}

// eachInput runs a trial with each kind of stdin.
func eachInput(t *testing.T, trial func(s stream)) {
	for kind := range inputs {
		t.Run(kind, func(t *testing.T) { trial(claude(t).openStream(kind)) })
	}
}

func TestClaudeStreamIsWoken(t *testing.T) {
	eachInput(t, func(s stream) {
		s.prompt(firstPrompt)
		s.expect(1, firstPrompt, greeting)
		s.wokenWhenIdle(2)

		s.waitUntil("a waiter is on duty", s.agent.Awaited)
		s.must(s.input.Close())
		s.exitsPromptly()
	})
}

func TestClaudeStreamIsWokenBeforeItsFirstPrompt(t *testing.T) {
	eachInput(t, func(s stream) {
		s.waitForState(harness.Idle)
		s.wokenNext("asked-before-any-prompt")
		s.expect(1, greeting)

		s.prompt("prompted-after-a-wake")
		s.expect(2, "prompted-after-a-wake")
		s.must(s.input.Close())
		s.exitsPromptly()
	})
}

func TestClaudeStreamIsWokenAfterAnInterrupt(t *testing.T) {
	s := claude(t).openStream("socket")
	s.model.will(s.neverAnswer)
	s.prompt(firstPrompt)
	s.expect(1, firstPrompt)
	s.expectHeldBack("asked-during-the-turn")

	_, err := fmt.Fprintln(s.input, `{"type":"control_request","request_id":"1","request":{"subtype":"interrupt"}}`)
	s.must(err)
	s.expectWake(2, "asked-during-the-turn")
	s.must(s.input.Close())
	s.exitsPromptly()
}

func TestClaudeStreamOfOnePromptIsNotHeldUp(t *testing.T) {
	eachInput(t, func(s stream) {
		s.prompt(firstPrompt)
		s.must(s.input.Close())
		s.exitsPromptly()
		s.expect(1, firstPrompt, greeting)
	})
}

// Node ends its child's input by shutting the socket down, and closes it only afterwards.
func TestClaudeStreamEndsAsNodeEndsIt(t *testing.T) {
	f := claude(t)
	const parent = `
		const args = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
		const child = require("child_process").spawn("claude", args);
		child.stdin.write(JSON.stringify({type: "user", message: {role: "user", content: process.argv[1]}}) + "\n");

		let turns = 0, ended;
		require("readline").createInterface(child.stdout).on("line", line => {
			if (JSON.parse(line).type == "result" && ++turns == 2) {
				setTimeout(() => { ended = Date.now(); child.stdin.end(); }, 2000); // once a waiter is on duty
			}
		});
		child.on("exit", () => console.log(Date.now() - ended + "ms"));`

	printed := make(chan string, 1)
	go func() {
		out, _ := f.Program("timeout", "90", "node", "-e", parent, firstPrompt).CombinedOutput()
		printed <- strings.TrimSpace(string(out))
	}()
	f.expect(1, firstPrompt)
	f.waitForState(harness.Idle)
	f.ask("asked-while-idle")
	f.expect(2, "asked-while-idle")

	out := <-printed
	if took, err := time.ParseDuration(out); err != nil || took > promptly {
		t.Errorf("the time from the end of its input to its exit: %s", out)
	}
}

func TestClaudeOneShotIsNotHeldUp(t *testing.T) {
	// A command of another session inherits that one's entry point.
	for title, environ := range map[string][]string{
		"alone":           nil,
		"from a terminal": {"CLAUDE_CODE_ENTRYPOINT=cli"},
		"from an IDE":     {"CLAUDE_CODE_ENTRYPOINT=claude-vscode"},
	} {
		t.Run(title, func(t *testing.T) {
			f := claude(t)
			f.Shell = f.With(environ...)
			f.Must(f.Program("timeout", fmt.Sprint(promptly.Seconds()), "claude", "-p", firstPrompt))
			f.expect(1, firstPrompt, greeting)
			f.expectRequestCount(1)
		})
	}
}

func TestClaudeOneShotLeavesACommentOpen(t *testing.T) {
	f := claude(t)
	pull := f.world.OpenPull(forgetest.Writer, "Feature", "feature")
	f.run("gh-monitor", "subscribe", fmt.Sprint(pull))
	f.comment(pull, "please-rename-this")

	f.run("claude", "-p", "something-unrelated")
	f.expect(1, "please-rename-this", "something-unrelated")
	f.waitForDelivery()

	term := f.open("Claude Code", "claude")
	term.prompt(firstPrompt)
	f.expect(2, "please-rename-this", firstPrompt)
	term.quit()
}
