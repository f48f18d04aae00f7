package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
)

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
