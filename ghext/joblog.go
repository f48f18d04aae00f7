package ghext

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// logTail returns the lines that name the cause of a failure, from the failed step of a job's log. It
// never holds the whole log in memory. The log does not name its steps, so the step is found by time. A
// later step may begin within the same second, so an error line marks the end better than the time
// does.
func logTail(log io.Reader, step restStep) (string, error) {
	var (
		current  forge.LogExcerpt // the step being read
		best     forge.LogExcerpt // a copy, from the best end so far
		bestRank int
		inHeader bool
		at       time.Time
	)
	lines := bufio.NewReader(log)
	for {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return best.String(), nil
		}
		if err != nil {
			return "", err
		}
		at, line = cutTimestamp(line, at)
		failed := strings.HasPrefix(line, "##[error]")
		switch {
		case strings.HasPrefix(line, "##[group]Run "):
			// A step opens with a group that echoes its script and environment.
			current = forge.LogExcerpt{}
			inHeader = true
			continue
		case strings.HasPrefix(line, "##[group]"), strings.HasPrefix(line, "##[endgroup]"):
			inHeader = false
			continue
		}

		line = forge.LogLine(stripLogCommand(line))
		if line == "" || (inHeader && !failed) {
			continue
		}
		current.Add(line)
		if rank := rankLine(step, at, failed); rank >= bestRank {
			best = current
			bestRank = rank
		}
	}
}

// rankLine scores a line as the end of the excerpt. A line within the failed step beats any outside it,
// and an error line beats another line.
func rankLine(step restStep, at time.Time, failed bool) (rank int) {
	inStep := !at.Before(step.StartedAt) && at.Before(step.CompletedAt.Add(time.Second))
	if inStep && !step.StartedAt.IsZero() {
		rank = 2
	}
	if failed {
		rank++
	}
	return rank
}

// readLine reads a line, and keeps only as much of it as fits the reader's buffer.
func readLine(r *bufio.Reader) (string, error) {
	start, more, err := r.ReadLine()
	line := string(start)
	for more && err == nil {
		_, more, err = r.ReadLine()
	}
	if line != "" && errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

// cutTimestamp splits a line into its time and its text. A line without a time gets that of the line before.
func cutTimestamp(line string, previous time.Time) (time.Time, string) {
	first, rest, _ := strings.Cut(strings.TrimPrefix(line, "\ufeff"), " ")
	if at, err := time.Parse(time.RFC3339Nano, first); err == nil {
		return at, rest
	}
	return previous, line
}

var logCommands = strings.NewReplacer("##[error]", "Error: ", "##[warning]", "Warning: ", "##[notice]", "",
	"##[debug]", "")

// stripLogCommand replaces a workflow command such as ##[error] with plain text.
func stripLogCommand(line string) string {
	if strings.HasPrefix(line, "##[") {
		return logCommands.Replace(line)
	}
	return line
}
