package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	if Held(path) {
		t.Fatal("a lock that does not exist is held")
	}
	unlock, err := Lock(t.Context(), path)
	must(t, err)
	if second, err := TryLock(path); second != nil || err != nil || !Held(path) {
		t.Fatalf("the lock does not exclude: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Lock(ended, path); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	go unlock()
	unlock, err = Lock(t.Context(), path)
	must(t, err)
	unlock()
	if _, err := os.Stat(path); err != nil || Held(path) {
		t.Errorf("the file must stay, and be free: %v", err)
	}
	if _, err := Lock(t.Context(), filepath.Join(path, "below a file")); err == nil {
		t.Error("locked what cannot exist")
	}
}

func TestAskingIsNotHolding(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	ctx, stop := context.WithCancel(t.Context())
	var asker sync.WaitGroup
	defer asker.Wait()
	defer stop()
	asker.Go(func() {
		for ctx.Err() == nil {
			Held(path)
		}
	})
	for range 500 {
		unlock, err := TryLock(path)
		if unlock == nil {
			t.Fatalf("a free lock was refused: %v", err)
		}
		unlock()
	}
}

func TestMemoLosesNoUpdate(t *testing.T) {
	memo := Memo(filepath.Join(t.TempDir(), "notes"))
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() {
			if err := memo.Update("a/key", func(old []byte) []byte { return append(old, 'x') }); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if got := memo.Get("a/key"); len(got) != 16 || memo.Get("other") != nil {
		t.Errorf("got %q", got)
	}
}
