package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Rewind makes the next Replay start over.
func (j *Journal) Rewind() {
	j.replayed = nil
	j.afterAppend = nil
}

// Replay applies the records that this Journal has neither replayed nor written.
// If that means all of them, as it does after another process has compacted the
// log, it first calls startOver, unless that is nil.
func (j *Journal) Replay(startOver func(), apply func(record []byte) error) error {
	if j.unchangedSinceAppend() {
		return nil
	}
	data, err := os.ReadFile(Path(j.dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the log: %w; make it readable, then run the command again", err)
	}
	j.torn = nil
	j.afterAppend = nil

	canContinue := len(j.replayed) > 0 && !j.lacksNewline && bytes.HasPrefix(data, j.replayed)
	if !canContinue {
		j.replayed = nil
		j.lacksNewline = false
		j.header = header{Format: Format}
		if startOver != nil {
			startOver()
		}
	}
	return j.replayRest(data, apply)
}

// replayRest applies the lines of the file's data that follow what has been replayed.
func (j *Journal) replayRest(data []byte, apply func(record []byte) error) error {
	number := bytes.Count(j.replayed, []byte("\n"))
	for line := range bytes.Lines(data[len(j.replayed):]) {
		number++
		end := len(j.replayed) + len(line)
		isLast := end == len(data)

		switch {
		case number == 1:
			if err := j.readHeader(line); err != nil {
				return err
			}
		case isLast && !json.Valid(line):
			j.torn = line
			return nil
		case !isBlank(line):
			if err := apply(line); err != nil {
				j.Rewind()
				return j.damagedError(number, err)
			}
		}

		j.replayed = data[:end:end]
		j.lacksNewline = !endsInNewline(line)
	}
	return nil
}

// unchangedSinceAppend reports whether the log is still as this Journal's last Append
// left it. That spares a long series of transactions from reading the file for each.
func (j *Journal) unchangedSinceAppend() bool {
	if j.afterAppend == nil {
		return false
	}
	current, err := os.Stat(Path(j.dir))
	if err != nil || !os.SameFile(current, j.afterAppend) {
		return false
	}
	return current.Size() == j.Size() && current.ModTime().Equal(j.afterAppend.ModTime())
}

// readHeader decodes the first line. It looks at the format first, since a newer header may not decode.
func (j *Journal) readHeader(line []byte) error {
	j.header = header{}
	err := json.Unmarshal(bytes.TrimPrefix(line, byteOrderMark), &j.header)

	switch {
	case j.header.Format > Format:
		return fmt.Errorf("%s is in format %d, and this gh-monitor reads up to %d; run `gh extension upgrade monitor`",
			Path(j.dir), j.header.Format, Format)
	case err != nil:
		return j.damagedError(1, err)
	case j.header.Format < 1 || j.header.HistorySize < 0:
		return j.damagedError(1, errors.New("it is not a header"))
	}
	return nil
}

func (j *Journal) damagedError(line int, cause error) error {
	const advice = "correct that line, or move the file away: the next cycle then recovers unanswered requests " +
		"from their threads, and watches must be made again"
	return fmt.Errorf("%s is damaged at line %d: %w; %s", Path(j.dir), line, cause, advice)
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

func endsInNewline(line []byte) bool { return bytes.HasSuffix(line, []byte("\n")) }
