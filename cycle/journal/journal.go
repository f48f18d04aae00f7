// Package journal owns an agent's files on disk: the lock, the append-only log,
// its repair and compaction, and the history that compaction leaves behind. It
// does not know what a record means.
//
// log.jsonl starts with a header line, {"format":1,"history":N}. Each further
// line is one record, which takes effect whole or not at all. history.jsonl has
// one retired entry on each line. It was N bytes long after the last compaction,
// which lets the next one write over what an interrupted one has left. The user
// may edit or delete it.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gh-monitor/cycle/disk"
)

// Format is the newest format that this version reads, and the one it writes.
const Format = 1

// byteOrderMark is what some editors put before a file that was mended by hand.
var byteOrderMark = []byte("\ufeff")

type header struct {
	Format  int   `json:"format"`
	History int64 `json:"history"`
}

// Journal is a log that has been replayed.
type Journal struct {
	dir     string
	sync    disk.Sync
	unlock  func() // nil for a reader
	header  header
	size    int64  // of the lines that count
	torn    []byte // what follows them
	unended bool   // the last line lacks only its line break
}

// Path is where the log in dir is.
func Path(dir string) string { return filepath.Join(dir, "log.jsonl") }

// Read replays the log without locking or changing it.
func Read(dir string, apply func(record []byte) error) (*Journal, error) {
	j := &Journal{dir: dir}
	return j, j.replay(apply)
}

// Open locks and replays the log, for writing.
func Open(ctx context.Context, dir string, sync disk.Sync, apply func(record []byte) error) (*Journal, error) {
	unlock, err := disk.Lock(ctx, filepath.Join(dir, "lock"))
	if err != nil {
		return nil, err
	}
	j := &Journal{dir: dir, sync: sync, unlock: unlock}
	if err := j.replay(apply); err != nil {
		unlock()
		return nil, err
	}
	return j, nil
}

// Close releases the lock.
func (j *Journal) Close() {
	if j.unlock != nil {
		j.unlock()
	}
}

// Size is the length of the log in bytes.
func (j *Journal) Size() int64 { return j.size }

func (j *Journal) replay(apply func([]byte) error) error {
	data, err := os.ReadFile(Path(j.dir))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		j.header = header{Format: Format}
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read the log: %w; make it readable, then run the command again", err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		last := j.size+int64(len(line)) == int64(len(data))
		switch {
		case number == 1:
			if err := j.readHeader(line); err != nil {
				return err
			}
		case last && !json.Valid(line):
			j.torn = line
			return nil
		case len(bytes.TrimSpace(line)) > 0:
			if err := apply(line); err != nil {
				return j.damaged(number, err)
			}
		}
		j.size += int64(len(line))
		j.unended = !bytes.HasSuffix(line, []byte("\n"))
	}
	return nil
}

func (j *Journal) readHeader(line []byte) error {
	err := json.Unmarshal(bytes.TrimPrefix(line, byteOrderMark), &j.header)
	switch {
	case j.header.Format > Format:
		return fmt.Errorf("%s is in format %d, and this gh-monitor reads up to %d; run `gh extension upgrade monitor`", Path(j.dir), j.header.Format, Format)
	case err != nil:
		return j.damaged(1, err)
	case j.header.Format < 1 || j.header.History < 0:
		return j.damaged(1, errors.New("it is not a header"))
	}
	return nil
}

func (j *Journal) damaged(line int, err error) error {
	return fmt.Errorf("%s is damaged at line %d: %w; mend that line, or move the file away: the next cycle then recovers unanswered requests from their threads, and watches must be made again", Path(j.dir), line, err)
}

// Append adds a record and returns once it is durable. After an error the
// Journal must be closed.
func (j *Journal) Append(record []byte) error {
	path := Path(j.dir)
	if j.size == 0 {
		return j.replace(j.header, record)
	}
	if j.torn != nil {
		aside := fmt.Sprintf("%s.torn-%d", path, j.size)
		if err := disk.Replace(aside, j.torn, disk.FileMode, j.sync); err != nil {
			return err
		}
	}
	var data []byte
	if j.unended {
		data = append(data, '\n')
	}
	data = append(append(data, record...), '\n')
	if err := j.writeAt(path, j.size, data); err != nil {
		return err
	}
	j.size += int64(len(data))
	j.torn, j.unended = nil, false
	return nil
}

// writeAt makes data the end of the file from offset on, or leaves nothing there.
func (j *Journal) writeAt(path string, offset int64, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, disk.FileMode)
	if err != nil {
		return disk.WriteError(path, err)
	}
	defer f.Close()
	if err = f.Truncate(offset); err == nil {
		_, err = f.WriteAt(data, offset)
	}
	if err == nil {
		err = j.sync(f)
	}
	if err != nil {
		_ = f.Truncate(offset) // if this fails too, the next replay sets the rest aside
	}
	return disk.WriteError(path, err)
}

func (j *Journal) replace(h header, record []byte) error {
	data := fmt.Appendf(nil, "{\"format\":%d,\"history\":%d}\n%s\n", Format, h.History, record)
	if err := disk.Replace(Path(j.dir), data, disk.FileMode, j.sync); err != nil {
		return err
	}
	j.header, j.size, j.torn, j.unended = h, int64(len(data)), nil, false
	return nil
}
