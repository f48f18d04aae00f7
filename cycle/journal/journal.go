// Package journal reads and writes an agent's append-only log and its history. It locks
// the log, repairs it after a crash and compacts it. It does not know what a record means.
//
// log.jsonl starts with a header line, {"format":1,"history":N}. Each further
// line is one record, which takes effect whole or not at all. A last line that a
// crash has cut short is called torn: it is ignored, and the next write sets it aside.
//
// history.jsonl has the entries that compaction took out of the log, one on each line.
// It was N bytes long after the last compaction, which lets the next one write over
// what an interrupted one has left. The user may edit or delete it.
package journal

import (
	"context"
	"io/fs"
	"path/filepath"

	"gh-monitor/cycle/disk"
)

// Format is the newest format that this version reads, and the one it writes.
const Format = 1

// byteOrderMark is what some editors put before a file that was mended by hand.
var byteOrderMark = []byte("\ufeff")

// header is the first line of the log.
type header struct {
	Format int `json:"format"`
	// HistorySize is the length of the history in bytes after the last compaction.
	HistorySize int64 `json:"history"`
}

// Journal is a log that has been replayed.
type Journal struct {
	dir    string
	sync   disk.Sync
	unlock func() // nil unless the lock is held
	header header

	// replayed is the file up to the end of the last whole record, and torn is what follows that.
	replayed, torn []byte
	// lacksNewline is set if the last record is whole, but has no line break after it.
	lacksNewline bool
	// afterAppend describes the file as this Journal's last Append left it, or is nil.
	afterAppend fs.FileInfo
}

// Path returns the path of the log in dir.
func Path(dir string) string { return filepath.Join(dir, "log.jsonl") }

// Read replays the log without locking or changing it. A missing log is an empty one.
func Read(dir string, apply func(record []byte) error) (*Journal, error) {
	j := &Journal{dir: dir}
	return j, j.Replay(nil, apply)
}

// Open locks and replays the log, for writing.
func Open(ctx context.Context, dir string, sync disk.Sync, apply func(record []byte) error) (*Journal, error) {
	j := &Journal{dir: dir}
	if err := j.Lock(ctx, sync); err != nil {
		return nil, err
	}
	if err := j.Replay(nil, apply); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// Lock waits for the log's lock. Call Replay before writing, to see what was written until then.
func (j *Journal) Lock(ctx context.Context, sync disk.Sync) (err error) {
	j.sync = sync
	j.unlock, err = disk.Lock(ctx, filepath.Join(j.dir, "lock"))
	return err
}

// Close releases the lock.
func (j *Journal) Close() {
	if j.unlock != nil {
		j.unlock()
		j.unlock = nil
	}
}

// Size returns the length of the log in bytes, without a torn last line.
func (j *Journal) Size() int64 { return int64(len(j.replayed)) }
