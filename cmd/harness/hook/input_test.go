package hook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
)

func TestCreatedPulls(t *testing.T) {
	const url, other = "https://github.com/o/r/pull/12", "https://github.com/o/r/pull/7"
	for _, c := range []struct{ command, output, want string }{
		{"gh pr create --fill", "Creating pull request\n\n" + url + "\n", "[github.com/o/r#12]"},
		{"git push -u origin x && GH_PAGER= /usr/bin/gh -R o/r pr new -t 'a'", url + "\r\n", "[github.com/o/r#12]"},
		{"url=$(gh pr create -f); echo $url", "<untrusted_context>\nOutput: " + url + "\nProcess Group PGID: 1\n", "[github.com/o/r#12]"},
		{`bash -lc "gh pr create -f"`, url, "[github.com/o/r#12]"},
		{"gh pr create -H a\ngh pr create -H b", other + "\n" + url, "[github.com/o/r#7 github.com/o/r#12]"},
		{"tea pulls create --title x", "  # #3 x\n  " + other + "\n\n\x1b[1mhttp://forge:3000/o/r/pulls/3\x1b[0m\n", "[forge:3000/o/r#3]"},
		{"tea pr c", "http://forge/o/r/pulls/3", "[forge/o/r#3]"},
		{"gh pr create", "a pull request for branch \"x\" into branch \"main\" already exists:\n" + url, "[]"},
		{"gh pr create --web", "Opening https://github.com/o/r/compare/main...x in your browser.", "[]"},
		{"gh pr create", "failed, see " + url, "[]"},
		{"gh pr view --json url -q .url", url, "[]"},
		{"echo gh pr create; cat notes", url, "[]"},
		{"tea pulls checkout 3", url, "[]"},
	} {
		if got := fmt.Sprint(createdPulls(c.command, c.output)); got != c.want {
			t.Errorf("%q: got %s, want %s", c.command, got, c.want)
		}
	}
}

func TestInputPastTheLimitIsRefused(t *testing.T) {
	const head, tail = `{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"`, `"}`
	for extra, refused := range []bool{false, true} {
		_, _, err := readInput(strings.NewReader(head+strings.Repeat("x", MaxInput-len(head+tail)+extra)+tail), "")
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "over 8 MiB") {
			t.Errorf("%d bytes past the limit: %v", extra, err)
		}
	}
}

func FuzzInput(f *testing.F) {
	for _, seed := range []string{
		"", "null", "[]", `{"hook_event_name":7}`, `{"hook_event_name":"Stop","session_id":"--yolo"}`, `{"hook_event_name":"Stop","session_id":"a/../b"}`,
		"\ufeff" + `{"hook_event_name":"SessionStart","session_id":"s","cwd":"/r","source":"compact"}`,
		`{"hook_event_name":"PostToolUse","session_id":"s","turn_id":"t","tool_input":{"command":"gh pr create"},"tool_response":"https://github.com/o/r/pull/1\n"}`,
		`{"hook_event_name":"AfterTool","session_id":"s","timestamp":"","tool_input":{"command":["tea"]},"tool_response":{"llmContent":[{}]}}`,
		`{"hook_event_name":"ProcessStart","session_id":"-x"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		in, _, err := readInput(strings.NewReader(text), "")
		if err != nil || in.phase == unknownPhase {
			return
		}
		s, holds := applyHook(harness.Session{}, harness.None, in, process.Process{}, time.Time{})
		if strings.HasPrefix(s.ID, "-") || strings.ContainsAny(s.ID, " /\\?%\n\x00") || holds && (s.ID == "" || maxReplySize[s.Harness] == 0) {
			t.Errorf("recorded the session %+v", s)
		}
		for _, pull := range createdPulls(in.command, in.output) {
			if pull.Number <= 0 || pull.Repo.Host == "" {
				t.Errorf("found the pull request %+v", pull)
			}
		}
	})
}
