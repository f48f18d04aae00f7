package journal

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func history(dir string) string { return filepath.Join(dir, "history.jsonl") }

// compacted returns the directory of a journal that holds "a b | s1 c d".
func compacted(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	compact(t, dir, "s1", "a b")
	add(t, dir, "c d")
	return dir
}

func TestHistoryIsDurableBeforeTheLogLetsGo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("directories cannot be synced there")
	}
	dir := filepath.Join(t.TempDir(), "dir")
	var synced []string
	note := func(f *os.File) error {
		name, _, _ := strings.Cut(filepath.Base(f.Name()), ".jsonl")
		synced = append(synced, name)
		return nil
	}
	must(t, change(dir, note, func(j *Journal) error { return j.Compact(record("s1"), records("a")) }))
	if got := strings.Join(synced, " "); got != "history dir .log dir" {
		t.Errorf("synced %s", got)
	}
}

func TestCompactionCutAtEveryByteOfTheHistory(t *testing.T) {
	added := string(record("c")) + "\n" + string(record("d")) + "\n"
	for kept := range len(added) + 1 {
		dir := compacted(t)
		rewrite(t, history(dir), func(text string) string { return text + added[:kept] })
		if got, err := content(dir); !strings.HasPrefix(got, "a b ") || !strings.HasSuffix(got, "| s1 c d") || err != nil {
			t.Fatalf("cut at %d: %q, %v", kept, got, err)
		}
		compact(t, dir, "s2", "d c e")
		expect(t, dir, "a b d c e | s2")
	}
}

func TestHistoryEditedByHand(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(string) string
		want string
	}{
		"a line deleted":     {replacing(`{"w":"a"}`+"\n", ""), "b"},
		"a line blanked":     {replacing(`{"w":"a"}`, ""), "b"},
		"a line made longer": {replacing(`"a"`, `"aaaa"`), "aaaa b"},
		"a line added":       {replacing(`{"w":"a"}`, `{"w":"z"}`+"\n"+`{"w":"a"}`), "z a b"},
		"no last line break": {strings.TrimSpace, "a b"},
		"saved on Windows":   {func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }, "a b"},
		"cut in a line":      {func(text string) string { return text[:len(text)-3] }, "a"},
		"emptied":            {func(string) string { return "" }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := compacted(t)
			rewrite(t, history(dir), c.edit)
			expect(t, dir, strings.TrimSpace(c.want+" | s1 c d"))
			compact(t, dir, "s2", "c d")
			compact(t, dir, "s3", "e")
			expect(t, dir, strings.TrimSpace(c.want+" c d e | s3"))
		})
	}
}

func TestEitherFileDeleted(t *testing.T) {
	for want, path := range map[string]func(string) string{"c d | s2": history, "a b c d | s2": Path} {
		dir := compacted(t)
		must(t, os.Remove(path(dir)))
		compact(t, dir, "s2", "c d")
		expect(t, dir, want)
	}
}

func TestAdviceOnADamagedHistoryWorks(t *testing.T) {
	dir := compacted(t)
	rewrite(t, history(dir), replacing(`{"w":"b"}`, "\nsomething else entirely\n"+`{"w":"b"}`))
	_, err := content(dir)
	wantError(t, err, history(dir), "line 3", "delete that line")
	compact(t, dir, "s2", "c d")
	rewrite(t, history(dir), replacing("something else entirely\n", ""))
	compact(t, dir, "s3", "e")
	expect(t, dir, "a b c d e | s3")
}
