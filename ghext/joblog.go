package ghext

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Bounds on the part of a log that goes into a notice.
const (
	tailLines = 20
	tailBytes = 2048
	lineBytes = 400
)

// escapeCodes matches a terminal's CSI and OSC sequences.
var escapeCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?`)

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
			return joinTail(best), nil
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
		if line = cleanLine(line); line == "" || (inHeader && !failed) {
			continue
		}
		// Appending never touches the lines that best shares with tail.
		tail = append(tail[max(0, len(tail)-tailLines+1):], line)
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

func cleanLine(line string) string {
	// A progress bar redraws its line; the last drawing is what a terminal shows.
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	if strings.Contains(line, "\x1b") {
		line = escapeCodes.ReplaceAllString(line, "")
	}
	if strings.HasPrefix(line, "##[") {
		line = logCommands.Replace(line)
	}
	line = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, line)
	return clip(strings.TrimRightFunc(line, unicode.IsSpace), lineBytes)
}

func joinTail(lines []string) string {
	text := strings.Join(lines, "\n")
	for len(text) > tailBytes {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

// clip shortens text to about n bytes, between characters.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}
