// Package disk handles files safely. It replaces them atomically and with private modes, locks them between
// processes, makes names that every system accepts, and decodes text as other editors save it.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Modes of everything that this tool creates.
const (
	FileMode fs.FileMode = 0o600
	DirMode  fs.FileMode = 0o700
)

// Sync is how a write is flushed to disk: Durable or Volatile.
type Sync func(*os.File) error

// Durable is the Sync that waits until the data is on disk.
func Durable(f *os.File) error { return f.Sync() }

// Volatile is the Sync that does not wait. It is for files whose loss costs nothing.
func Volatile(*os.File) error { return nil }

// Replace writes a file atomically: a reader, or a restart after a crash, finds either
// the old content or the new. A symbolic link is followed, not replaced.
func Replace(path string, data []byte, mode fs.FileMode, sync Sync) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return WriteError(path, writeAndRename(path, data, mode, sync))
}

// writeAndRename writes a temporary file in the same directory, and renames it to path.
func writeAndRename(path string, data []byte, mode fs.FileMode, sync Sync) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}

	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()

	if _, err := temp.Write(data); err != nil {
		return err
	}
	chmodErr := temp.Chmod(mode)
	syncErr := sync(temp)
	closeErr := temp.Close()
	if err := errors.Join(chmodErr, syncErr, closeErr); err != nil {
		return err
	}

	if err := rename(temp.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir, sync)
}

// rename renames a file. On Windows, where an open file cannot be replaced, it retries for half a second.
func rename(from, to string) error {
	err := os.Rename(from, to)
	for tries := 0; err != nil && runtime.GOOS == "windows" && tries < 50; tries++ {
		time.Sleep(10 * time.Millisecond)
		err = os.Rename(from, to)
	}
	return err
}

// SyncDir makes the names in a directory durable.
func SyncDir(dir string, sync Sync) error {
	if runtime.GOOS == "windows" {
		return nil // directories cannot be synced there
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	return sync(d)
}

// WriteError wraps the error of a failed write with the path and with advice for the user. It returns nil for nil.
func WriteError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w; "+
		"free some space or make the directory writable, then run the command again", path, err)
}
