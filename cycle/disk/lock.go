package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until it has the lock file at path, or ctx ends. The system frees a lock
// when its holder dies, so the file is never deleted.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	for {
		unlock, err := TryLock(path)
		if unlock != nil || err != nil {
			return unlock, err
		}

		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("another gh-monitor process holds %s: %w", path, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// TryLock takes the lock without waiting. If another process holds it, unlock and err are both nil.
func TryLock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, WriteError(path, err)
	}

	lock := flock.New(path, flock.SetPermissions(FileMode))
	for range 1000 {
		locked, err := lock.TryLock()
		if locked {
			return func() { _ = lock.Unlock() }, nil
		}
		if err != nil || Held(path) {
			return nil, WriteError(path, err)
		}
		// The lock was only taken by a call of Held elsewhere, which releases it at once.
		time.Sleep(time.Millisecond)
	}
	return nil, nil
}

// Held reports whether some process holds the lock.
func Held(path string) bool {
	// The probe takes a shared lock, so that two concurrent calls do not mistake each other for a holder.
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryRLock()
	if locked {
		_ = lock.Unlock()
	}
	return !locked && err == nil
}
