package disk

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want || err != nil {
		t.Fatalf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestReplaceKeepsTheOldContentOnFailure(t *testing.T) {
	dir := t.TempDir()
	path, full := filepath.Join(dir, "file"), errors.New("no space")
	must(t, Replace(path, []byte("old"), FileMode, Durable))
	err := Replace(path, []byte("new"), FileMode, func(*os.File) error { return full })
	if !errors.Is(err, full) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old")
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}

func TestReplaceIsPrivateAndFollowsALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("modes and links differ there")
	}
	dir := filepath.Join(t.TempDir(), "new")
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, Replace(target, []byte("old"), FileMode, Volatile))
	must(t, os.Symlink("target", link))
	must(t, Replace(link, []byte("new"), FileMode, Volatile))
	expect(t, target, "new")
	for path, want := range map[string]os.FileMode{dir: 0o700, target: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

var names = map[string]string{
	"GitHub.com": "github.com", "host:3000": "host_3000", "[::1]:80": "___1__80", ".github": ".github", "console": "console",
	"": "++", ".": "+.+", "..": "+..+", "repo.": "+repo.+", "../x": ".._x", `a\b`: "a_b",
	"NUL": "+nul+", "com1.js": "+com1.js+", "+nul+": "_nul_",
}

func TestName(t *testing.T) {
	for text, want := range names {
		if got := Name(text); got != want {
			t.Errorf("Name(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzName(f *testing.F) {
	for text := range names {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name := Name(text)
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\:*?\"<>| \x00") || strings.HasSuffix(name, ".") || name != strings.ToLower(name) {
			t.Errorf("Name(%q) = %q", text, name)
		}
	})
}
