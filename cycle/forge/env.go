package forge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"strings"
	"time"
)

// Env is what an adapter is given besides its host.
type Env struct {
	Clock Clock
	Memo  Memo
	// Debug, if not nil, gets a line for each request.
	Debug io.Writer
	// Progress, if not nil, is told how many rows a long read has so far.
	Progress func(what string, rows int)
}

// Clock is the local clock.
type Clock interface {
	Now() time.Time
	// Sleep returns the context's error if that ends first.
	Sleep(ctx context.Context, d time.Duration) error
}

// SystemClock is the real Clock.
type SystemClock struct{}

// Now is the current time in UTC.
func (SystemClock) Now() time.Time { return time.Now().UTC() }

// Sleep waits for d.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Backoff is the wait after the given number of failures in a row: first, then
// twice that, and so on up to most.
func Backoff(failures int, first, most time.Duration) time.Duration {
	wait := first
	for n := 1; n < failures && wait < most; n++ {
		wait *= 2
	}
	return min(wait, most)
}

// Memo holds small notes that every process of this user shares, such as a
// rate limit's end. A note may be lost, at the price of a request.
type Memo interface {
	// Get returns nil for a missing note.
	Get(key string) []byte
	// Update replaces a note, with no other update in between.
	Update(key string, change func(old []byte) []byte) error
}

// Recall decodes a note. A missing or damaged one is the zero value.
func Recall[T any](m Memo, key string) T {
	return decodeNote[T](m.Get(key))
}

// Revise changes a note in place.
func Revise[T any](m Memo, key string, change func(*T)) error {
	return m.Update(key, func(old []byte) []byte {
		note := decodeNote[T](old)
		change(&note)
		data, err := json.Marshal(note)
		if err != nil {
			return old
		}
		return data
	})
}

func decodeNote[T any](data []byte) T {
	var note, zero T
	if json.Unmarshal(data, &note) != nil {
		return zero
	}
	return note
}

// Digest is a short one-way name for its parts. It makes event ids, stamps and
// the keys of notes that belong to a credential.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
