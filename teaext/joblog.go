package teaext

import (
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// logTail returns the lines of a job's log that name the cause of its failure. It reads up to where the
// runner reports a failed step, since what follows that is clean-up.
func logTail(log string) string {
	var excerpt forge.LogExcerpt
	for line := range strings.Lines(log) {
		if strings.Contains(line, "❌  Failure - ") {
			break
		}
		line = forge.LogLine(withoutTimestamp(strings.TrimSuffix(line, "\n")))
		switch {
		case separatesSteps(line):
			// An error in a step that passed is not the cause.
			excerpt = forge.LogExcerpt{}
		case strings.HasPrefix(line, "::group::"), strings.HasPrefix(line, "::endgroup::"):
		default:
			excerpt.Add(line)
		}
	}
	return excerpt.String()
}

// separatesSteps reports whether the runner begins one of the workflow's own steps with this line.
func separatesSteps(line string) bool {
	return strings.HasPrefix(line, "⭐ Run Main ") || strings.HasPrefix(line, "::group::Run ")
}

func withoutTimestamp(line string) string {
	first, rest, _ := strings.Cut(line, " ")
	if _, err := time.Parse(time.RFC3339Nano, first); err == nil {
		return rest
	}
	return line
}
