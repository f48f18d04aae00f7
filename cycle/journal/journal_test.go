package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gh-monitor/cycle/disk"
)

// words collects records of the form {"w":WORD}.
type words []string

func record(word string) []byte { return fmt.Appendf(nil, `{"w":%q}`, word) }

func records(text string) (lines [][]byte) {
	for word := range strings.FieldsSeq(text) {
		lines = append(lines, record(word))
	}
	return lines
}

func (w *words) apply(line []byte) error {
	var r struct{ W string }
	err := json.Unmarshal(line, &r)
	*w = append(*w, r.W)
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// change runs work on the journal in dir, under its lock.
func change(dir string, sync disk.Sync, work func(*Journal) error) error {
	j, err := Open(context.Background(), dir, sync, new(words).apply)
	if err != nil {
		return err
	}
	defer j.Close()
	return work(j)
}

// add appends a record for each word of a text.
func add(t *testing.T, dir, text string) {
	t.Helper()
	for _, r := range records(text) {
		must(t, change(dir, disk.Volatile, func(j *Journal) error { return j.Append(r) }))
	}
}

func compact(t *testing.T, dir, snapshot, retired string) {
	t.Helper()
	must(t, change(dir, disk.Volatile, func(j *Journal) error { return j.Compact(record(snapshot), records(retired)) }))
}

// content returns the words of a journal, as "HISTORY | LOG".
func content(dir string) (string, error) {
	var log, history words
	j, err := Read(dir, log.apply)
	if err == nil {
		err = j.History(history.apply)
	}
	return strings.TrimSpace(strings.Join(history, " ") + " | " + strings.Join(log, " ")), err
}

func expect(t *testing.T, dir, want string) {
	t.Helper()
	if got, err := content(dir); got != want || err != nil {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func rewrite(t *testing.T, path string, edit func(string) string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(edit(read(t, path))), disk.FileMode))
}

func replacing(old, with string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, with) }
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("want an error with %q, got %v", part, err)
		}
	}
}

func TestCutAtEveryByteOfTheLastRecord(t *testing.T) {
	const last = "日本語\"}"
	line := string(record(last)) + "\n"
	// After a power cut, a file may have its length and not yet its data.
	for _, filler := range []string{"", "\x00"} {
		for kept := range len(line) {
			dir := t.TempDir()
			add(t, dir, "a b "+last)
			torn := line[:kept] + strings.Repeat(filler, len(line)-kept)
			rewrite(t, Path(dir), replacing(line, torn))
			before, want := read(t, Path(dir)), "| a b"
			if torn+"\n" == line {
				want += " " + last
				torn = ""
			}
			expect(t, dir, want)
			if read(t, Path(dir)) != before {
				t.Fatal("reading changed the log")
			}
			add(t, dir, "c d")
			expect(t, dir, want+" c d")
			var aside string
			for _, path := range glob(t, dir, "log.jsonl.torn-*") {
				aside += read(t, path)
			}
			if aside != torn {
				t.Fatalf("set aside %q, want %q", aside, torn)
			}
		}
	}
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)
	return paths
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	for name, c := range map[string]struct{ old, with, want string }{
		"newer format":       {`"format":1`, `"format":2`, "format 2, and this gh-monitor reads up to 1"},
		"newer header":       {`"format":1,"history":0`, `"format":2,"history":[]`, "gh extension upgrade"},
		"no header":          {`{"format":1,"history":0}` + "\n", "", "damaged at line 1"},
		"broken header":      {`"history":0}`, "", "damaged at line 1"},
		"negative length":    {`"history":0`, `"history":-1`, "damaged at line 1"},
		"middle":             {`"b"}`, `"b`, "damaged at line 3"},
		"wrong type at last": {`"c"`, `3`, "damaged at line 4"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			add(t, dir, "a b c")
			whole := read(t, Path(dir))
			rewrite(t, Path(dir), replacing(c.old, c.with))
			damaged := read(t, Path(dir))
			_, err := content(dir)
			wantError(t, err, Path(dir), c.want)
			wantError(t, change(dir, disk.Volatile, func(j *Journal) error { return j.Append(record("d")) }), c.want)
			if read(t, Path(dir)) != damaged {
				t.Fatal("the log was changed")
			}
			// Mended in an editor that has habits of its own.
			rewrite(t, Path(dir), func(string) string { return "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n") + "\r\n" })
			add(t, dir, "d")
			expect(t, dir, "| a b c d")
		})
	}
}

func TestFailedSyncLeavesNoRecord(t *testing.T) {
	dir := t.TempDir()
	add(t, dir, "a")
	err := change(dir, func(*os.File) error { return syscall.ENOSPC }, func(j *Journal) error { return j.Append(record("b")) })
	wantError(t, err, Path(dir), "free some space")
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the cause is lost: %v", err)
	}
	add(t, dir, "c")
	expect(t, dir, "| a c")
}

func TestAWriterSeesWhatHappenedSinceItsAppend(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(t *testing.T, dir string)
		want      string
	}{
		"nothing":      {func(*testing.T, string) {}, "a b"},
		"an append":    {func(t *testing.T, dir string) { add(t, dir, "c") }, "a b c"},
		"a compaction": {func(t *testing.T, dir string) { compact(t, dir, "same-length", "") }, "same-length"},
		"a deletion":   {func(t *testing.T, dir string) { must(t, os.Remove(Path(dir))) }, ""},
		"an edit of the same length": {func(t *testing.T, dir string) {
			rewrite(t, Path(dir), replacing(`"b"`, `"x"`))
			must(t, os.Chtimes(Path(dir), time.Time{}, time.Now().Add(time.Minute)))
		}, "a x"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			add(t, dir, "a")
			var seen words
			j, err := Open(t.Context(), dir, disk.Volatile, seen.apply)
			must(t, err)
			must(t, j.Append(record("b")))
			j.Close()
			seen = append(seen, "b")

			c.meanwhile(t, dir)
			must(t, j.Replay(func() { seen = nil }, seen.apply))
			if got := strings.Join(seen, " "); got != c.want {
				t.Errorf("got %q; want %q", got, c.want)
			}
		})
	}
}

func TestWritersTakeTurnsAndReadersSeeWholeRecords(t *testing.T) {
	dir := t.TempDir()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 10 {
				err := change(dir, disk.Volatile, func(j *Journal) error { return j.Append(record("x")) })
				if _, unread := content(dir); err != nil || unread != nil {
					t.Error(err, unread)
				}
			}
		})
	}
	all.Wait()
	expect(t, dir, "|"+strings.Repeat(" x", 80))
}
