package teaext

import (
	"strings"
	"testing"
)

// FuzzRunnerLog gives a failed step any output. Neither the runner's timestamps nor the steps
// before and after it may change the excerpt.
func FuzzRunnerLog(f *testing.F) {
	f.Add("--- FAIL: TestA (0.00s)\n    a_test.go:9: got 1\n" + strings.Repeat("ok\n", 25))
	f.Add("::group::Inner\nhidden\n::endgroup::\n::group::Run nested\nError: x")
	f.Add("\x1b[31mred\r\u202e\xff\n\n⭐ Run Main other\n  ❌  Failure - Main other")

	f.Fuzz(func(t *testing.T, output string) {
		stamped := func(stamp, text string) string { return stamp + strings.ReplaceAll(text, "\n", "\n"+stamp) }
		job := "⭐ Run Main setup\npanic: in a step that passed\n⭐ Run Main test\n" + output +
			"\n  ❌  Failure - Main test\npanic: in the clean-up"

		alone := logTail(stamped("2026-12-01T10:00:00.0000000Z ", output))
		inJob := logTail(stamped("2026-12-02T11:30:00.5Z ", job))
		if inJob != alone {
			t.Fatalf("the step alone gives:\n%s\nand in its job:\n%s", alone, inJob)
		}
	})
}
