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
	"strings"

	"gh-monitor/cycle/disk"
)

func (j *Journal) historyPath() string { return filepath.Join(j.dir, "history.jsonl") }

// Compact replaces the log by one record, and adds the retired lines to the
// history. After an error the Journal must be closed.
func (j *Journal) Compact(snapshot []byte, retired [][]byte) error {
	// Left by a process that was killed here; the lock shows that none is in use.
	files, _ := os.ReadDir(j.dir)
	for _, f := range files {
		if strings.HasPrefix(f.Name(), ".log.jsonl.") && strings.HasSuffix(f.Name(), ".tmp") {
			_ = os.Remove(filepath.Join(j.dir, f.Name()))
		}
	}
	h := j.header
	if len(retired) > 0 {
		var err error
		if h.History, err = j.retire(append(bytes.Join(retired, []byte("\n")), '\n')); err != nil {
			return err
		}
	}
	return j.replace(h, snapshot)
}

// retire adds lines to the history, and returns its new size.
func (j *Journal) retire(data []byte) (int64, error) {
	end, untouched := j.header.History, j.endsAsLeft(data)
	if !untouched {
		end = 0
		unended := false
		err := j.scanHistory(func(line []byte) error {
			end, unended = end+int64(len(line)), !bytes.HasSuffix(line, []byte("\n"))
			return nil
		})
		if err != nil {
			return 0, err
		}
		if unended {
			data = append([]byte("\n"), data...)
		}
	}
	err := j.writeAt(j.historyPath(), end, data)
	if err == nil && end == 0 {
		// The new file's name must be on disk before the log lets go of its lines.
		err = disk.WriteError(j.historyPath(), disk.SyncDir(j.dir, j.sync))
	}
	return end + int64(len(data)), err
}

// endsAsLeft reports whether the history ends where the header says, but for what
// an interrupted try at adding data has left. If not, the user has changed it.
func (j *Journal) endsAsLeft(data []byte) bool {
	f, err := os.Open(j.historyPath())
	if err != nil {
		return false
	}
	defer f.Close()
	from := max(j.header.History-1, 0)
	tail, err := io.ReadAll(io.NewSectionReader(f, from, int64(len(data))+2))
	tail, atLineEnd := bytes.CutPrefix(tail, []byte("\n"))
	if err != nil || atLineEnd != (j.header.History > 0) || len(tail) > len(data) {
		return false
	}
	adding := map[string]bool{}
	for line := range bytes.Lines(data) {
		adding[string(bytes.TrimSpace(line))] = true
	}
	for line := range bytes.Lines(tail) {
		torn := !bytes.HasSuffix(line, []byte("\n")) && !json.Valid(line)
		if !torn && !adding[string(bytes.TrimSpace(line))] {
			return false
		}
	}
	return true
}

// History visits each retired line, oldest first. After an interrupted
// compaction, that includes lines that the log has too.
func (j *Journal) History(visit func(line []byte) error) error {
	number := 0
	return j.scanHistory(func(line []byte) error {
		number++
		if line = bytes.TrimPrefix(line, byteOrderMark); len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		if err := visit(line); err != nil {
			return fmt.Errorf("%s is damaged at line %d: %w; delete that line, or the file, which holds only finished events", j.historyPath(), number, err)
		}
		return nil
	})
}

// scanHistory visits every line but a torn last one.
func (j *Journal) scanHistory(visit func([]byte) error) error {
	unreadable := func(err error) error {
		return fmt.Errorf("cannot read the history: %w; make it readable, then run the command again", err)
	}
	f, err := os.Open(j.historyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return unreadable(err)
	}
	defer f.Close()
	for lines := bufio.NewReaderSize(f, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		switch ended := errors.Is(err, io.EOF); {
		case ended && json.Valid(line):
			return visit(line)
		case ended:
			return nil
		case err != nil:
			return unreadable(err)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}
