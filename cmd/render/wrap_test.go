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
