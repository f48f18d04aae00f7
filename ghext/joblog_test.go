package ghext

import (
	"strings"
	"testing"
	"time"
)

func TestLogTail(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2026, 12, 1, 10, 0, second, 0, time.UTC) }
	stamped := func(second int, lines ...string) (text string) {
		for _, line := range lines {
			text += at(second).Format("2006-01-02T15:04:05.5000000Z ") + line + "\r\n"
		}
		return text
	}
	step := func(second int, lines ...string) string {
		return stamped(second, "##[group]Run make", "shell: bash", "##[endgroup]") + stamped(second, lines...)
	}
	failed := restStep{StartedAt: at(10), CompletedAt: at(10)}
	long := strings.Repeat("é", 150)
	for name, c := range map[string]struct {
		log  string
		step restStep
		want string
	}{
		"an empty log":            {"", failed, ""},
		"errors of other steps":   {step(1, "##[error]tolerated") + step(10, "bad", "##[error]exit 1") + step(20, "##[error]later"), failed, "bad\nError: exit 1"},
		"the next step's second":  {step(10, "##[error]exit 1") + stamped(10, "Post job cleanup."), failed, "Error: exit 1"},
		"no error line":           {step(10, "hanging") + stamped(20, "Post job cleanup."), failed, "hanging"},
		"no known step":           {step(1, "##[error]exit 1") + step(2, "later"), restStep{}, "Error: exit 1"},
		"groups and blank lines":  {step(10, "##[group]Details", "inside", "", "##[endgroup]"), failed, "inside"},
		"terminal codes":          {"\ufeff" + stamped(10, "10%\r\x1b[1;32mdone\x1b[0m\x1b]0;title\a\b\x00"), failed, "done"},
		"lines without a time":    {step(10, "##[error]first") + "second\n" + stamped(10, "##[error]exit 1"), failed, "Error: first\nsecond\nError: exit 1"},
		"twenty lines at most":    {strings.Repeat(stamped(10, "x"), 500), failed, strings.Repeat("x\n", 19) + "x"},
		"two kilobytes at most":   {strings.Repeat(stamped(10, long), 20), failed, strings.Repeat(long+"\n", 5) + long},
		"one very long last line": {"x" + strings.Repeat("é", 100_000), restStep{}, "x" + strings.Repeat("é", 198) + "…"},
	} {
		if got, err := logTail(strings.NewReader(c.log), c.step); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
