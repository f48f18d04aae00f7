// Package disk owns how files are handled: private modes, atomic replacement,
// locks between processes, names that every system accepts, and text as other
// editors save it.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// Modes of everything that this tool creates.
const (
	FileMode fs.FileMode = 0o600
	DirMode  fs.FileMode = 0o700
)

// Sync makes a write durable.
type Sync func(*os.File) error

// Durable waits for the disk.
func Durable(f *os.File) error { return f.Sync() }

// Volatile does not wait, for files whose loss costs nothing.
func Volatile(*os.File) error { return nil }

// Replace writes a file so that a reader, or a crash, finds the old content or
// the new. A symbolic link is followed, not replaced.
func Replace(path string, data []byte, mode fs.FileMode, sync Sync) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return WriteError(path, err)
	}
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return WriteError(path, err)
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	_, err = temp.Write(data)
	if err == nil {
		err = errors.Join(temp.Chmod(mode), sync(temp), temp.Close())
	}
	if err == nil {
		err = rename(temp.Name(), path)
	}
	if err == nil {
		err = SyncDir(dir, sync)
	}
	return WriteError(path, err)
}

// rename waits out a reader on Windows, where an open file cannot be replaced.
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

// WriteError adds the next step to a failed write. It returns nil for nil.
func WriteError(path string, err error) error {
	if err == nil {
		return nil
	}
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w; free some space or make the directory writable, then run the command again", path, err)
}

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9._-]`)
	deviceName   = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// Name turns a host, owner, repository or id into one path element that is
// valid on every system and the same in any letter case.
func Name(text string) string {
	name := unsafeInName.ReplaceAllString(strings.ToLower(text), "_")
	if name == "" || strings.HasSuffix(name, ".") || deviceName.MatchString(name) {
		return "+" + name + "+"
	}
	return name
}
