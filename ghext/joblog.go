package ghext

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// logTail picks the last lines of the failed step from a job's whole log, holding
// only those at any time. The log does not name its steps, so they are told by
// time; and since a later step may begin within the same second, an error line
// marks the end better than the time does.
func logTail(log io.Reader, step restStep) (string, error) {
	var (
		tail, best []string
		bestRank   int
		inHeader   bool
		at         time.Time
	)
	lines := bufio.NewReader(log)
	for {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return forge.Tail(best), nil
		} else if err != nil {
			return "", err
		}
		at, line = cutTimestamp(line, at)
		failed := strings.HasPrefix(line, "##[error]")
		switch {
		case strings.HasPrefix(line, "##[group]Run "):
			// A step opens with a group that echoes its script and environment.
			tail, inHeader = nil, true
			continue
		case strings.HasPrefix(line, "##[group]"), strings.HasPrefix(line, "##[endgroup]"):
			inHeader = false
			continue
		}
		if line = forge.LogLine(logCommand(line)); line == "" || (inHeader && !failed) {
			continue
		}
		// Appending never touches the lines that best shares with tail.
		tail = append(tail[max(0, len(tail)-forge.TailLines+1):], line)
		if rank := rankLine(step, at, failed); rank >= bestRank {
			best, bestRank = tail, rank
		}
	}
}

// rankLine is how good an end of the excerpt a line makes.
func rankLine(step restStep, at time.Time, failed bool) (rank int) {
	if !at.Before(step.StartedAt) && at.Before(step.CompletedAt.Add(time.Second)) && !step.StartedAt.IsZero() {
		rank = 2
	}
	if failed {
		rank++
	}
	return rank
}

// readLine keeps only as much of a line as fits the reader's buffer.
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

// cutTimestamp gives a line without one the time of the line before.
func cutTimestamp(line string, previous time.Time) (time.Time, string) {
	first, rest, _ := strings.Cut(strings.TrimPrefix(line, "\ufeff"), " ")
	if at, err := time.Parse(time.RFC3339Nano, first); err == nil {
		return at, rest
	}
	return previous, line
}

var logCommands = strings.NewReplacer("##[error]", "Error: ", "##[warning]", "Warning: ", "##[notice]", "", "##[debug]", "")

func logCommand(line string) string {
	if strings.HasPrefix(line, "##[") {
		return logCommands.Replace(line)
	}
	return line
}
