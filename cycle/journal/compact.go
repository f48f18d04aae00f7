package journal

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cycle/disk"
)

// Compact replaces the log by one record, the snapshot, and adds the retired lines to the
// history. The history is written first, so a crash can repeat a line but never lose one.
// After an error the Journal must be closed.
func (j *Journal) Compact(snapshot []byte, retired [][]byte) error {
	j.removeTemporaryLogs()

	h := j.header
	if len(retired) > 0 {
		lines := append(bytes.Join(retired, []byte("\n")), '\n')
		size, err := j.appendHistory(lines)
		if err != nil {
			return err
		}
		h.HistorySize = size
	}
	return j.replaceLog(h, snapshot)
}

// removeTemporaryLogs deletes what a process that was killed during a compaction has left.
// Holding the lock shows that none of it is in use.
func (j *Journal) removeTemporaryLogs() {
	files, _ := os.ReadDir(j.dir) // a file that stays does no harm
	for _, f := range files {
		if strings.HasPrefix(f.Name(), ".log.jsonl.") && strings.HasSuffix(f.Name(), ".tmp") {
			_ = os.Remove(filepath.Join(j.dir, f.Name()))
		}
	}
}

// appendHistory adds lines to the history, and returns its new size.
func (j *Journal) appendHistory(lines []byte) (int64, error) {
	offset := j.header.HistorySize
	if !j.historyMatchesHeader(lines) {
		end, lacksNewline, err := j.findHistoryEnd()
		if err != nil {
			return 0, err
		}
		offset = end
		if lacksNewline {
			lines = append([]byte("\n"), lines...)
		}
	}

	err := j.writeAt(j.historyPath(), offset, lines)
	if err == nil && offset == 0 {
		// The new file's name must be on disk before the log lets go of its lines.
		err = disk.WriteError(j.historyPath(), disk.SyncDir(j.dir, j.sync))
	}
	return offset + int64(len(lines)), err
}

// findHistoryEnd returns where the history's last whole line ends, and whether that has no line break.
func (j *Journal) findHistoryEnd() (end int64, lacksNewline bool, err error) {
	err = j.scanHistory(func(line []byte) error {
		end += int64(len(line))
		lacksNewline = !endsInNewline(line)
		return nil
	})
	return end, lacksNewline, err
}

// historyMatchesHeader reports whether the history ends where the header says, apart from
// what an interrupted try at adding these lines has left. If not, the user has changed it.
func (j *Journal) historyMatchesHeader(lines []byte) bool {
	f, err := os.Open(j.historyPath())
	if err != nil {
		return false
	}
	defer f.Close()

	// Read from the line break that should end the history, to one byte more than a try could have left.
	size := j.header.HistorySize
	tail, err := io.ReadAll(io.NewSectionReader(f, max(size-1, 0), int64(len(lines))+2))
	leftover, afterNewline := bytes.CutPrefix(tail, []byte("\n"))
	if err != nil || afterNewline != (size > 0) || len(leftover) > len(lines) {
		return false
	}

	beingAdded := map[string]bool{}
	for line := range bytes.Lines(lines) {
		beingAdded[string(bytes.TrimSpace(line))] = true
	}
	for line := range bytes.Lines(leftover) {
		isTorn := !endsInNewline(line) && !json.Valid(line)
		if !isTorn && !beingAdded[string(bytes.TrimSpace(line))] {
			return false
		}
	}
	return true
}
