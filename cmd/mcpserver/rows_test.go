package mcpserver

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// readRest makes the call that a truncated event names, and joins its pages.
func (c client) readRest(rest string) (text string) {
	c.t.Helper()
	tool, args, _ := strings.Cut(rest, " ")
	for {
		got := c.call(tool, "%s", args)
		text += got.Get("text").Str
		if !got.Get("next_offset").Exists() {
			return text
		}
		args, _ = sjson.Set(args, "offset", got.Get("next_offset").Int())
	}
}

func TestABodyIsExactUnlessItDoesNotFit(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.builder)
	const short = "Review it. <!-- soon -->"
	s.sendRequest(short)
	expectJSON(t, c.call("cycle", `{"agent":"reviewer"}`), "events.0.[body,flags,rest]", `["`+short+`"]`)

	steps := strings.Repeat("One more step. ", 2000) + "The last step."
	s.sendRequest("<!-- marker -->\n<details><summary>Steps</summary>\n\n" + steps + "\n\n</details>\n\nThe lock leaks.")
	told := c.call("cycle", `{"agent":"reviewer"}`).Get("events.0")
	expectJSON(t, told, "body", "[folded: Steps]\n\nThe lock leaks.")
	expectJSON(t, told, "flags", `["truncated"]`)
	expectJSON(t, c.call("inbox", `{"agent":"reviewer"}`), "entries.1.rest", told.Get("rest").Str)

	if text := c.readRest(told.Get("rest").Str); !strings.Contains(text, steps) || strings.Contains(text, "marker") {
		t.Errorf("%s gives %d bytes: %.300s", told.Get("rest"), len(text), text)
	}
}

func TestAQuietCommentEndsNoWait(t *testing.T) {
	s := newFixture(t)
	s.builder.Run("config", "set", "settle", "0s")
	c := connect(t, s.builder)
	c.call("subscribe", `{"ref":"1"}`)
	s.Comment(forgetest.Reviewer, 1, "<!-- nothing to see -->")
	machine := cycle.Machine{
		StateDir: filepath.Join(s.builder.Home, "state", "gh-monitor"),
		CacheDir: filepath.Join(s.builder.Home, "cache", "gh-monitor"),
		Clock:    forge.SystemClock{},
	}
	// This stands in for the passing of the polling interval.
	if err := machine.Poke(s.Repo()); err != nil {
		t.Fatal(err)
	}

	began := time.Now()
	got := c.call("cycle", `{"wait_seconds":2}`)
	if waited := time.Since(began); waited < 2*time.Second {
		t.Errorf("the wait ended after %s", waited)
	}
	expectJSON(t, got, "events.#.type", `["pr.new.comment"]`)
	expectJSON(t, got, "events.0.flags", `["quiet"]`)
}

func TestAWatchWithManyOpenThreadsStillFits(t *testing.T) {
	s := newFixture(t)
	for range 100 {
		s.InlineComment(forgetest.Reviewer, 1, "Rename this.")
	}
	c := connect(t, s.builder)
	c.call("subscribe", `{"ref":"1"}`)
	expectJSON(t, c.call("status", `{}`), "watches.0.[open_threads,threads]", "[100]")

	row := c.call("list_watches", `{}`).Get("watches.0")
	expectJSON(t, row, "open_threads", "100")
	expectJSON(t, row, "threads.0.line", "1")
	if !strings.HasSuffix(row.Get("rest").Str, " status --all") {
		t.Errorf("a list of %s threads names %q for the rest", row.Get("threads.#"), row.Get("rest").Str)
	}
}
