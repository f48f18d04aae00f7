package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"gh-monitor/cycle/event"
)

func TestQuotedTextKeepsItsBarOnANarrowTerminal(t *testing.T) {
	e := event.Event{ID: "1", Type: event.Status, Body: strings.Repeat("word ", 40) + strings.Repeat("語", 100)}
	lines := strings.Split(strings.TrimSpace(Events(Text, []event.Event{e}, Style{Width: 40})), "\n")[1:]
	for _, line := range lines {
		if !strings.HasPrefix(line, "  | ") || ansi.StringWidth(line) > 40 {
			t.Errorf("the line %q", line)
		}
	}
	if text := strings.Join(lines, ""); strings.Count(text, "word") != 40 || strings.Count(text, "語") != 100 {
		t.Errorf("text is missing from %q", text)
	}
}

func TestAnEventFitsATerminalAndKeepsItsURLsAndCommandWhole(t *testing.T) {
	const url = "https://example.com/a-path-with-many-hyphens/that-is-longer-than-the-terminal"
	e := sample(event.Request)
	e.Details.Title = strings.Repeat("title ", 20)
	e.Body = "See " + url + " first.\nx" + strings.Repeat(" ", 60) + "FORGED"

	got := Events(Text, []event.Event{e}, Style{Width: 40})
	for _, whole := range []string{"\n  | " + url + "\n", "\n  | FORGED\n", "\n  " + e.URL + "\n", "\n  Next: " + e.Next + "\n"} {
		if !strings.Contains(got, whole) {
			t.Errorf("%q is missing from\n%s", whole, got)
		}
	}
	for line := range strings.SplitSeq(got, "\n") {
		isCopied := strings.Contains(line, "https://") || strings.Contains(line, e.Next)
		if ansi.StringWidth(line) > 40 && !isCopied {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestACommandThatDoesNotFitGetsItsOwnLine(t *testing.T) {
	for width, want := range map[int]string{
		0:  "To go on, run: gh monitor send --wait",
		80: "To go on, run: gh monitor send --wait",
		20: "To go on, run:\n  gh monitor send --wait",
	} {
		if got := (Style{Width: width}).WrapBeforeCommand("To go on, run:", "gh monitor send --wait", "  "); got != want {
			t.Errorf("at %d columns, got %q, want %q", width, got, want)
		}
	}
}
