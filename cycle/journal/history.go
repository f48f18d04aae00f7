package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func (j *Journal) historyPath() string { return filepath.Join(j.dir, "history.jsonl") }

// History calls each for every line of the history, oldest first. After an interrupted
// compaction, that includes lines that the log has too.
func (j *Journal) History(each func(line []byte) error) error {
	number := 0
	return j.scanHistory(func(line []byte) error {
		number++
		line = bytes.TrimPrefix(line, byteOrderMark)
		if isBlank(line) {
			return nil
		}

		if err := each(line); err != nil {
			const advice = "delete that line, or the file, which holds only finished events"
			return fmt.Errorf("%s is damaged at line %d: %w; %s", j.historyPath(), number, err, advice)
		}
		return nil
	})
}

// scanHistory calls each for every line but a torn last one. A missing history has no lines.
func (j *Journal) scanHistory(each func(line []byte) error) error {
	f, err := os.Open(j.historyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return unreadableHistoryError(err)
	}
	defer f.Close()

	lines := bufio.NewReaderSize(f, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		atEnd := errors.Is(err, io.EOF)
		switch {
		case atEnd && json.Valid(line):
			return each(line)
		case atEnd:
			return nil
		case err != nil:
			return unreadableHistoryError(err)
		}

		if err := each(line); err != nil {
			return err
		}
	}
}

func unreadableHistoryError(cause error) error {
	return fmt.Errorf("cannot read the history: %w; make it readable, then run the command again", cause)
}
