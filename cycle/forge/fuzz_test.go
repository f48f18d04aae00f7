package forge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"gh-monitor/cycle/forge"
)

const (
	maxExcerptBytes = 2048
	omissionMark    = "…"
)

// cleanedLines returns the lines of a log as an adapter passes them on. Up to four empty lines each become
// that many lines of routine output, so that a short input can be a long log.
func cleanedLines(log string, routine int) (lines []string) {
	expansions := 4
	for line := range strings.SplitSeq(log, "\n") {
		cleaned := forge.LogLine(line)
		if cleaned != "" {
			lines = append(lines, cleaned)
			continue
		}
		if expansions > 0 {
			expansions--
			for range routine {
				lines = append(lines, fmt.Sprint("Compiling part ", len(lines)))
			}
		}
	}
	return lines
}

func readLines(lines []string) *forge.LogExcerpt {
	excerpt := new(forge.LogExcerpt)
	for _, line := range lines {
		excerpt.Add(line)
	}
	return excerpt
}

// FuzzLogExcerpt checks that an excerpt is short, safe to print, and true to its log.
func FuzzLogExcerpt(f *testing.F) {
	for _, seed := range []string{
		"\n=== RUN   TestA\n    a_test.go:9: got 1, want 2\n--- FAIL: TestA (0.00s)\n\nFAIL\tpkg\t0.1s",
		"Traceback:\n  File \"a.py\", line 3\nValueError: x\n\nError: a\nError: b\nError: c\nError: d\nError: e\n",
		"#8 1.25 a.c:3:1: error: no\n3 | int x\n\nmake: *** [all] Error 1\n",
		"\x1b]0;title\a\x1b[31mred\r\u202e\xff\n\n" + strings.Repeat("語", 150),
	} {
		f.Add(seed, uint8(25))
	}
	f.Fuzz(func(t *testing.T, log string, routine uint8) {
		lines := cleanedLines(log, int(routine)%80)
		excerpt := readLines(lines)
		text := excerpt.String()

		isUnsafe := func(r rune) bool { return !unicode.IsGraphic(r) && r != '\t' && r != '\n' }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isUnsafe) {
			t.Fatalf("the excerpt is not safe to print: %q", text)
		}
		if !fitsACheck(text) {
			t.Fatalf("the excerpt is too long:\n%s", text)
		}
		if whole := strings.Join(lines, "\n"); fitsACheck(whole) && text != whole {
			t.Fatalf("a log that fits was changed to:\n%s", text)
		}
		if len(lines) > 0 && !slices.Contains(lines, omissionMark) && !isTrueTo(lines, strings.Split(text, "\n")) {
			t.Fatalf("the excerpt alters the log, or leaves out lines without a mark:\n%s", text)
		}

		earlier := *excerpt
		for _, line := range lines {
			excerpt.Add(line)
		}
		if earlier.String() != text {
			t.Fatalf("later lines changed a copy from:\n%s\nto:\n%s", text, earlier.String())
		}

		const cause = "src/session.c:12:5: error: 'lock' undeclared"
		if got := readLines(append([]string{cause}, lines...)).String(); !strings.Contains(got, cause) {
			t.Fatalf("what follows the first error pushed it out:\n%s", got)
		}
	})
}

func fitsACheck(text string) bool {
	return len(text) <= maxExcerptBytes && strings.Count(text, "\n") < forge.TailLines
}

// isTrueTo reports whether an excerpt is the end of a log, or else the log with a mark for each run of omitted lines.
func isTrueTo(log, excerpt []string) bool {
	if !slices.Contains(excerpt, omissionMark) {
		return len(excerpt) <= len(log) && slices.Equal(log[len(log)-len(excerpt):], excerpt)
	}

	// reachable[n] says that the excerpt so far can stand for the log's first n lines.
	reachable := make([]bool, len(log)+1)
	reachable[0] = true
	for _, line := range excerpt {
		next := make([]bool, len(log)+1)
		for n := range log {
			if line == omissionMark {
				next[n+1] = reachable[n] || next[n]
			} else {
				next[n+1] = reachable[n] && log[n] == line
			}
		}
		reachable = next
	}
	return reachable[len(log)]
}
