package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func (j *Journal) historyPath() string { return filepath.Join(j.dir, "history.jsonl") }

// Compact replaces the log by one record, and adds the retired lines to the
// history. After an error the Journal must be closed.
func (j *Journal) Compact(snapshot []byte, retired [][]byte) error {
	// Left by a process that was killed here; the lock shows that none is in use.
	stale, _ := filepath.Glob(filepath.Join(j.dir, ".log.jsonl.*.tmp"))
	for _, path := range stale {
		_ = os.Remove(path)
	}
	h := j.header
	if len(retired) > 0 {
		// The user may have deleted the history to save space.
		if info, err := os.Stat(j.historyPath()); err != nil || info.Size() < h.History {
			h.History = j.orphanedHistory()
		}
		data := append(bytes.Join(retired, []byte("\n")), '\n')
		if err := j.writeAt(j.historyPath(), h.History, data); err != nil {
			return err
		}
		h.History += int64(len(data))
	}
	return j.replace(h, snapshot)
}

// History visits each retired line, oldest first.
func (j *Journal) History(visit func(line []byte) error) error {
	return j.scanHistory(j.header.History, visit)
}

func (j *Journal) scanHistory(limit int64, visit func([]byte) error) error {
	f, err := os.Open(j.historyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read the history: %w; make it readable, then run the command again", err)
	}
	defer f.Close()
	lines := bufio.NewReaderSize(io.LimitReader(f, limit), 64<<10)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(line)
		}
		if err != nil {
			return fmt.Errorf("%s is damaged at line %d: %w; delete that line, or the file, which holds only finished events", j.historyPath(), number, err)
		}
	}
}

// orphanedHistory measures the whole lines of a history that no header vouches for.
func (j *Journal) orphanedHistory() (size int64) {
	_ = j.scanHistory(1<<62, func(line []byte) error {
		size += int64(len(line))
		return nil
	})
	return size
}
