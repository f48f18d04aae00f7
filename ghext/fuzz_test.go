package ghext

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gh-monitor/cycle/forge"
)

// FuzzActionsLog gives a failed step any output. The excerpt must end with that step's error, and hold
// nothing of the steps around it or of the script and environment that the runner echoes.
func FuzzActionsLog(f *testing.F) {
	f.Add("--- FAIL: TestA (0.00s)\n    a_test.go:9: got 1\n" + strings.Repeat("ok\n", 25))
	f.Add("##[group]Inner\nhidden\n##[endgroup]\n##[warning]old\n##[error]first\n##[group]Run nested\nx")
	f.Add("\x1b[31mred\r\u202e\xff\n\ufeff2026-12-01T11:00:00Z late")

	const (
		before, during, after = "2026-12-01T10:00:00.0Z ", "2026-12-01T10:00:10.5Z ", "2026-12-01T10:00:10.9Z "
		foreign, ending       = "NOT-THIS-STEP", "Process completed with exit code 1."
	)
	started := time.Date(2026, 12, 1, 10, 0, 10, 0, time.UTC)
	step := restStep{StartedAt: started, CompletedAt: started}

	f.Fuzz(func(t *testing.T, output string) {
		log := strings.Join([]string{
			before + "##[group]Run setup", before + "##[endgroup]", before + "##[error]" + foreign,
			during + "##[group]Run test", during + "  TOKEN: " + foreign, during + "##[endgroup]",
			during + strings.ReplaceAll(output, "\n", "\n"+during), during + "##[error]" + ending,
			after + "Post job cleanup. " + foreign,
		}, "\n")
		excerpt := boundedExcerpt(t, log, step)
		if strings.Contains(excerpt, foreign) && !strings.Contains(output, foreign) {
			t.Fatalf("the excerpt has more than the step's output:\n%s", excerpt)
		}
		if !strings.HasSuffix(excerpt, ending) {
			t.Fatalf("the excerpt lacks the step's end:\n%s", excerpt)
		}

		boundedExcerpt(t, output, step)
	})
}

// boundedExcerpt returns a log's excerpt, after checking what must hold for any log.
func boundedExcerpt(t *testing.T, log string, step restStep) string {
	t.Helper()
	excerpt, err := logTail(strings.NewReader(log), step)
	if err != nil {
		t.Fatal(err)
	}
	if len(excerpt) > 2048 || strings.Count(excerpt, "\n") >= forge.TailLines {
		t.Fatalf("the excerpt is too long:\n%s", excerpt)
	}
	if !utf8.ValidString(excerpt) || strings.ContainsAny(excerpt, "\x1b\r\a\u202e") {
		t.Fatalf("the excerpt is not safe to print: %q", excerpt)
	}
	return excerpt
}
