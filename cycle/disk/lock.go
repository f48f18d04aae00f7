package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits for the lock file at path. The system frees a lock when its holder
// dies, so the file is never deleted.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	for {
		if unlock, err := TryLock(path); unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("another gh-monitor process holds %s: %w", path, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// TryLock is Lock without the wait: unlock is nil if the lock is held.
func TryLock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, WriteError(path, err)
	}
	lock := flock.New(path, flock.SetPermissions(FileMode))
	for range 1000 {
		got, err := lock.TryLock()
		if got {
			return func() { _ = lock.Unlock() }, nil
		}
		if err != nil || Held(path) {
			return nil, WriteError(path, err)
		}
		time.Sleep(time.Millisecond) // it was only someone in Held, who lets go at once
	}
	return nil, nil
}

// Held reports whether some process holds the lock.
func Held(path string) bool {
	// A shared lock, so that two who ask at once do not see each other.
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	got, err := lock.TryRLock()
	if got {
		_ = lock.Unlock()
	}
	return !got && err == nil
}
