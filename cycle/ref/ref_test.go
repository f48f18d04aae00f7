package ref

import (
	"strings"
	"testing"
	"time"
)

var references = map[string]string{
	"12":                                "#12",
	" #12\n":                            "#12",
	"PR 12":                             "#12",
	"o/r#12":                            "o/r#12",
	"git.example:3000/o/r#12":           "git.example:3000/o/r#12",
	"https://github.com/o/r/pull/12":    "github.com/o/r#12",
	"<https://github.com/o/r/issues/1>": "github.com/o/r#1",
	"github.com/o/r/pull/12/":           "github.com/o/r#12",
	"https://WWW.GitHub.com:443/o/r/pull/12/files?diff=split#diff-1": "github.com/o/r#12",
	"http://127.0.0.1:3000/git/o/r/pulls/12":                         "127.0.0.1:3000/o/r#12",
	"https://github.com/o/issues/pull/3":                             "github.com/o/issues#3",
	"https://bitbucket.org/w/r/pull-requests/7/diff":                 "bitbucket.org/w/r#7",
	"https://github.com/o/r/actions/runs/12345678901":                "github.com/o/r:run/12345678901",
	"https://github.com/o/r/actions/runs/123/attempts/2":             "github.com/o/r:run/123/attempts/2",
	"https://github.com/o/r/actions/runs/123/job/9":                  "github.com/o/r:run/123",
	"https://github.com/o/r/actions/workflows/ci.yml?query=x":        "github.com/o/r:ci.yml",
	"https://git.example/o/r/actions?workflow=ci.yaml":               "git.example/o/r:ci.yaml",
	"https://bitbucket.org/w/r/pipelines/results/123":                "bitbucket.org/w/r:run/123",
	"o/r:run/123":                    "o/r:run/123",
	"127.0.0.1:3000/o/r:run/5":       "127.0.0.1:3000/o/r:run/5",
	"o/r:ci.yml@release/1.x":         "o/r:ci.yml@release/1.x",
	"w/r:pipelines":                  "w/r:pipelines",
	"w/r:pipelines/nightly job@main": "w/r:pipelines/nightly job@main",
}

func TestParse(t *testing.T) {
	for text, want := range references {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "0", "-1", "o/r", "o#1", "../..#1", "o/r:run/x", "99999999999",
		"https://github.com/o/r", "https://github.com/o/r/actions/workflows/ci.yml@main",
		"https:///o/r/pull/1", "https://git.example@/o/r/pull/1", "https://:443/o/r/pull/1",
	} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %s; want an error", text, got)
		}
	}
	if got, _ := Parse("https://github.com/o/r/pull/1/files#r77"); got.Comment != "r77" {
		t.Errorf("comment key %q", got.Comment)
	}
}

func TestParseRepo(t *testing.T) {
	for text, want := range map[string]string{
		"o/r":                                "/o/r",
		"o/r/":                               "/o/r",
		"GHE.example/O/R":                    "ghe.example/O/R",
		"git.example:3000/o/r":               "git.example:3000/o/r",
		"https://u:p@github.com/o/r.git":     "github.com/o/r",
		"git@github.com:o/.github.git":       "github.com/o/.github",
		"ssh://git@git.example:2222/o/r.git": "git.example/o/r",
	} {
		if got, err := ParseRepo(text); err != nil || got.String() != want {
			t.Errorf("ParseRepo(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"r", "/srv/r", "../r", "a/b/c/d", "o/r;x", "https://u:secret@host/r"} {
		if _, err := ParseRepo(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseRepo(%q): error %v", text, err)
		}
	}
}

func TestDurationsAndTimes(t *testing.T) {
	for text, want := range map[string]string{"90s": "90s", "20 Minutes": "20m", "1h30m": "90m", "1.5d": "36h", "2w": "14d", "0": "0s", "250ms": "250ms"} {
		if got, err := ParseDuration(text); err != nil || Duration(got) != want {
			t.Errorf("ParseDuration(%q) = %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "60", "-1s", "3 fortnights", "999999w"} {
		if _, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) passed", text)
		}
	}
	want := time.Date(2026, 11, 9, 6, 0, 0, 0, time.UTC)
	for _, text := range []string{"2026-11-09T15:00:00+09:00", "2026-11-09 15:00 +0900", "2026-11-09t06:00z", "2026-11-09 06:00 UTC"} {
		if got, err := ParseTime(text, want); err != nil || !got.Equal(want) {
			t.Errorf("ParseTime(%q) = %s, %v", text, got, err)
		}
	}
	if _, err := ParseTime("2026-11-09T15:00:00", want); err == nil || !strings.Contains(err.Error(), "2026-11-11T15:00:00+09:00") {
		t.Errorf("a time without an offset: %v", err)
	}
}

func TestWords(t *testing.T) {
	known := []string{"cycle", "send", "subscribe"}
	for word, want := range map[string]string{"cylce": "cycle", "sub": "subscribe", "Send": "send"} {
		if got := Suggest(word, known); !strings.Contains(got, want) {
			t.Errorf("Suggest(%q) = %q", word, got)
		}
	}
	if got := Suggest("zebra", known); got != "" {
		t.Errorf("Suggest(zebra) = %q", got)
	}
	if got, want := Shell("a/b", "it's $HOME", ""), `a/b 'it'\''s $HOME' ''`; got != want {
		t.Errorf("Shell = %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for text := range references {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseDuration(text)
		r, err := Parse(text)
		if err != nil {
			return
		}
		if r.IsRun() == (r.Number > 0) {
			t.Errorf("%q is both or neither an item and a run: %+v", text, r)
		}
		if strings.ContainsAny(r.Repo.String(), " \n\x1b'\"$;&|<>`") {
			t.Errorf("%q gives the unsafe repository %q", text, r.Repo)
		}
	})
}
