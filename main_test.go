package main

import (
	"os"
	"path/filepath"
	"regexp"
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

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	manualLink   = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheREADMEsExamplesRun(t *testing.T) {
	s, w := newcomer(t)
	install := s.Program("gh", "extension", "install", ".")
	install.Dir = filepath.Dir(cmdtest.Binary(t))
	s.Must(install)
	w.OpenPull(forgetest.Owner, "A change", "topic")
	s.Must(s.Program("sh", "-ec", "git init -q; git remote add origin http://"+w.Repo().String()))
	s = s.With("GH_FORCE_TTY=100", "NO_COLOR=1")
	var shown int
	for _, block := range consoleBlock.FindAllStringSubmatch(readFile(t, "README.md"), -1) {
		for _, example := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, want, _ := strings.Cut(strings.TrimSpace(example), "\n")
			if got := s.Must(s.Program("sh", "-c", command)); want != "" && got != want {
				t.Errorf("%s printed\n%s\nand the README shows\n%s", command, got, want)
			}
			shown += len(want)
		}
	}
	if shown == 0 {
		t.Error("the README shows no output")
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, link := range manualLink.FindAllStringSubmatch(readFile(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			found := link[2] == ""
			for line := range strings.Lines(readFile(t, target)) {
				title := strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), ""))
				found = found || strings.HasPrefix(line, "#") && strings.ReplaceAll(title, " ", "-") == link[2]
			}
			if !found {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}
