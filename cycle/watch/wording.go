package watch

import (
	"fmt"
	"strings"

	"gh-monitor/cycle/forge"
)

// label returns the pull request's name for a summary, such as "#12".
func (s *pullStep) label() string { return fmt.Sprintf("#%d", s.pull.Number) }

// commitLabel returns the head's name for a summary, such as "add4f41 of #12". A head that is not
// hexadecimal is left out, because a summary must hold no text from the forge.
func (s *pullStep) commitLabel() string {
	head := s.pull.Head
	if head == "" || strings.Trim(head, "0123456789abcdef") != "" {
		return "the head of " + s.label()
	}
	return head[:min(7, len(head))] + " of " + s.label()
}

// subjectLabel returns the subject's name for a summary. It holds no text from the forge.
func (w Watch) subjectLabel() string {
	switch {
	case w.isOnSingleRun():
		return fmt.Sprintf("run %d of %s", w.Run.Run, w.Repo.Path())
	case w.Number == 0:
		return "a workflow of " + w.Repo.Path()
	}
	return fmt.Sprintf("%s#%d", w.Repo.Path(), w.Number)
}

// runLabel returns a run's name as the subject of a summary. It names the attempt only for a re-run.
func (w Watch) runLabel(r forge.Run) string {
	label := fmt.Sprintf("run %d of %s", r.Number, w.Repo.Path())
	if r.Attempt > 1 {
		label += fmt.Sprintf(", attempt %d,", r.Attempt)
	}
	return label
}

// countNoun returns a number with its noun, such as "1 check" or "2 checks".
func countNoun(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// countSuffix returns an addition to a summary, such as "; 2 skipped", or "" if n is zero.
func countSuffix(n int, state string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("; %d %s", n, state)
}

func wasOrWere(n int) string {
	if n == 1 {
		return "was"
	}
	return "were"
}
