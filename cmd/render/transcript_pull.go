package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ghtext "github.com/cli/go-gh/v2/pkg/text"

	"gh-monitor/cycle"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// openThreads lists a pull request's unresolved review threads, each with the URL that answers it.
func (w transcriptWriter) openThreads(pull cycle.TranscriptPull) []string {
	if len(pull.Threads) == 0 {
		return nil
	}
	lines := []string{w.Paint(Bold, "Open threads")}
	for _, thread := range pull.Threads {
		parts := []string{placeInDiff(thread.Path, thread.Line), bus.Login(thread.Author)}
		if thread.Outsider {
			parts = append(parts, "outsider")
		}
		if thread.Replies > 0 {
			parts = append(parts, ghtext.Pluralize(thread.Replies, "more comment"))
		}
		lines = append(lines, w.wrapLine("  ", strings.Join(parts, " · "))...)
		lines = append(lines, w.quote("    "+codeLabel, thread.Code)...)
		lines = append(lines, w.quote("    ", OneLine(thread.Body))...)
		lines = append(lines, "  "+w.urlLine(thread.URL))
	}
	lines = append(lines, omittedLine(pull.OmittedThreads, "earlier thread")...)
	return append(lines, "  Answer one with: "+w.ProgramWords()+" reply URL --body …")
}

// mergeSummary returns the checks and reviews of a pull request and, while it is open, what blocks it.
func (w transcriptWriter) mergeSummary(state forge.PullState, pull cycle.TranscriptPull) []string {
	lines := slices.Concat(w.checks(pull), w.reviews(pull))
	if state != forge.PullOpen {
		return lines
	}

	var blockers []string
	for _, blocker := range pull.Blockers {
		blockers = append(blockers, w.Paint(Red, blocker.Words()))
	}
	none := w.Paint(Green, "nothing")
	if len(pull.Caveats) > 0 {
		none = w.Paint(Yellow, "nothing known")
	}
	lines = append(lines, w.list("Blocked by:", blockers, none)...)
	for _, caveat := range pull.Caveats {
		lines = append(lines, w.wrapLine("  ", "Note: "+quotable(caveat))...)
	}
	return lines
}

// list returns a label and its phrases on one line or, if that is too wide for the terminal, each on its own.
func (w transcriptWriter) list(label string, phrases []string, none string) []string {
	label = w.Paint(Bold, label)
	joined := w.wrapLine("", label+" "+cmp.Or(strings.Join(phrases, ", "), none))
	if len(joined) == 1 || len(phrases) == 0 {
		return joined
	}

	lines := []string{label}
	for _, phrase := range phrases {
		lines = append(lines, w.wrapLine("  ", phrase)...)
	}
	return lines
}

// checks counts the checks by state, and names those that have not passed.
func (w transcriptWriter) checks(pull cycle.TranscriptPull) []string {
	counts := pull.CheckCounts
	var parts []string
	count := func(n int, state, color string) {
		if n > 0 {
			parts = append(parts, w.Paint(color, fmt.Sprintf("%d %s", n, state)))
		}
	}
	count(counts.Failed, "failed", Red)
	count(counts.Held, "held", Yellow)
	count(counts.Missing, "missing", Yellow)
	count(counts.Pending, "pending", Yellow)
	count(counts.Passed, "passed", Green)
	if pull.ChecksUnavailable != "" {
		parts = append(parts, "cannot be read: "+quotable(pull.ChecksUnavailable))
	}

	heading := "Checks on " + safeWord(shortSHA(pull.Head)) + ":"
	lines := w.list(heading, parts, "none")
	unlisted := counts.Failed + counts.Held + counts.Missing + counts.Pending
	for _, check := range pull.Checks {
		if check.State == forge.CheckPassed {
			continue
		}
		unlisted--
		line := safeWord(string(check.State)) + " " + quoted(check.Name)
		if check.Required {
			line += " · required"
		}
		lines = append(lines, w.wrapLine("  ", line)...)
		if check.URL != "" && check.State != forge.CheckPending {
			lines = append(lines, "  "+w.urlLine(check.URL))
		}
	}
	return append(lines, omittedLine(unlisted, "more check")...)
}

func (w transcriptWriter) reviews(pull cycle.TranscriptPull) []string {
	var verdicts []string
	for _, review := range pull.Reviews {
		verdicts = append(verdicts, w.verdict(review))
	}
	lines := w.list("Reviews:", verdicts, "none")
	return append(lines, omittedLine(pull.OmittedReviews, "more review")...)
}

func (w transcriptWriter) verdict(review cycle.TranscriptReview) string {
	reviewer := bus.Login(review.Author)
	if review.Outsider {
		reviewer += " (outsider)"
	}
	switch review.State {
	case cycle.ReviewApproved:
		return reviewer + " " + w.Paint(Green, "approved")
	case cycle.ReviewChangesRequested:
		return reviewer + " " + w.Paint(Red, "requested changes")
	case cycle.ReviewStale:
		return reviewer + " " + w.Paint(Yellow, "approved an earlier commit")
	}
	// An awaited reviewer may be a team, whose name is free text.
	return w.Paint(Yellow, "awaiting") + " " + quoted(review.Author)
}
