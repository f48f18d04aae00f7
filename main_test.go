package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/storytest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

var gitea teatest.Shared

func TestMain(m *testing.M) {
	defer cmdtest.RemoveBinary()
	defer gitea.Stop()
	m.Run()
}

func TestStories(t *testing.T) {
	t.Parallel()
	storytest.Run(t, filepath.Join("cmd", "testdata", "stories"), &gitea)
}

// newcomer is a user with gh and Go, who has not installed the extension yet.
func newcomer(t *testing.T) (cmdtest.Shell, *ghtest.World) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need a POSIX shell")
	}
	forgetest.Program(t, "gh")
	forgetest.Program(t, "bash")
	cmdtest.Binary(t) // fills the build cache once for all
	w := ghtest.New(t, forge.SystemClock{})
	return cmdtest.NewShell(t).With(w.Environ(forgetest.Writer)...).WithGo(), w
}

func converse(t *testing.T, s cmdtest.Shell, w *ghtest.World, version string) {
	t.Helper()
	monitor := func(args string) string {
		return s.Must(s.Program("gh", append([]string{"monitor"}, strings.Fields(args)...)...))
	}
	if got := monitor("--version"); got != "gh-monitor "+version {
		t.Errorf("the version is %q, want %s", got, version)
	}
	w.OpenPull(forgetest.Owner, "A change", "topic")
	monitor("init --as builder --repo user1/r")
	monitor("init --as reviewer")
	url := monitor("send 1 --as builder --to reviewer --body Ready.")
	got := gjson.Parse(monitor("cycle --as reviewer"))
	if got.Get("url").Str != url || got.Get("body").Str != "Ready." || !strings.HasPrefix(got.Get("next").Str, "gh monitor reply ") {
		t.Errorf("sent %s, and the cycle printed %s", url, got.Raw)
	}
	if strays := w.Server.Strays(); len(strays) > 0 {
		t.Errorf("requests were made for %v", strays)
	}
}

func TestInstallFromARelease(t *testing.T) {
	s, w := newcomer(t)
	build, err := filepath.Abs(filepath.Join("script", "build"))
	if err != nil {
		t.Fatal(err)
	}
	path := s.Must(s.With("DIST="+t.TempDir()).Program(build, "v1.2.3", runtime.GOOS+"-"+runtime.GOARCH))
	binary, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	w.Server.NewRepo("gh-monitor").Release("v1.2.3", map[string][]byte{filepath.Base(path): binary})
	s.Must(s.Program("gh", "extension", "install", "user1/gh-monitor"))
	converse(t, s, w, "v1.2.3")
}

func TestInstallFromAClone(t *testing.T) {
	s, w := newcomer(t)
	// The origin is a copy of the files as they are now, committed or not.
	origin := t.TempDir()
	for _, dir := range []string{"bbext", "cmd", "cycle", "ghext", "script", "skills", "teaext"} {
		if err := os.CopyFS(filepath.Join(origin, dir), os.DirFS(dir)); err != nil && !os.IsNotExist(err) {
			t.Fatal(err)
		}
	}
	here, _ := os.Getwd()
	s.Must(s.Program("sh", "-ec", `cd "$1"; cp main.go go.mod go.sum "$2"; cd "$2"; git init -q; git add .; git commit -qm All; git tag v2.0.0`, "sh", here, origin))
	clone := filepath.Join(s.Home, "any name")
	s.Must(s.Program("git", "clone", "-q", "file://"+origin, clone))
	install := filepath.Join(clone, "script", "install")
	s.Must(s.Program(install))

	s.Must(s.Program("git", "-C", clone, "commit", "-q", "--allow-empty", "-m", "Later"))
	s.Must(s.Program("git", "-C", clone, "tag", "v2.0.1"))
	s.Must(s.Program(install))
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	converse(t, s, w, "v2.0.1")
}
