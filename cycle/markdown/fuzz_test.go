package markdown_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"gh-monitor/cycle/markdown"
)

// maxFuzzBytes keeps an input below the parser's bounds on links, beyond which markup is read as plain text.
const maxFuzzBytes = 2000

// pageSeeds are comments in which each W stands for a word.
var pageSeeds = []string{
	"W <!-- W --> W\n\n<!--\nW\n\nW\n-->\n\nW",
	"> W <!-- W\n> W --> W\n\n- W\n  <!-- W -->\n- [ ] W",
	"`<!-- W -->`\n\n```\n<!-- W -->\n```\n\n    <!-- W -->\n\n\\<!-- W -->",
	"<div>W <!-- W\n\nW\n\n<!-- W -->\nW",
	"W\n\n<div title='W\n\nW\n\n<b '>W",
	"[W][a] [](W) ![W](W) <http://W>\n\n[a]: W 'W'\n[//]: # (W)",
	"<details>\n<summary>W</summary>\n\nW\n\n</details>\n\n# W\n<a href=W title=W>W</a> <?W?> <!W>",
}

var numberedWord = regexp.MustCompile(`W\d+x`)

// numberWords makes each W in a text a word that occurs nowhere else in it.
func numberWords(text string) string {
	var numbered strings.Builder
	for i, part := range strings.Split(text, "W") {
		if i > 0 {
			fmt.Fprintf(&numbered, "W%dx", i)
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}

var renderer = goldmark.New(goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))

// renderedWords renders Markdown as a whole page and reads that as a browser does. It returns the
// numbered words that are in the page's text, and those that are in its HTML comments or in a
// paragraph that an unfinished tag has swallowed.
func renderedWords(t *testing.T, source string) (shown, hidden []string) {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	var page bytes.Buffer
	if err := renderer.Convert([]byte(source), &page); err != nil {
		t.Fatal(err)
	}

	tokens := html.NewTokenizer(&page)
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		switch kind {
		case html.TextToken:
			shown = append(shown, numberedWord.FindAllString(raw, -1)...)
		case html.CommentToken:
			if !strings.HasPrefix(raw, "<!--") {
				// "<?" and its like end with the next block's first tag. Visible keeps that, as it does any tag.
				raw, _, _ = strings.Cut(raw[1:], "<")
			}
			hidden = append(hidden, numberedWord.FindAllString(raw, -1)...)
		default:
			tokens.NextIsNotRawText() // forges disarm <script> and its like
			if _, swallowed, found := strings.Cut(raw, "\n<p>"); found && !strings.Contains(source, "<p>") {
				hidden = append(hidden, numberedWord.FindAllString(swallowed, -1)...)
			}
		}
	}
	return shown, hidden
}

// FuzzVisibleMatchesThePage compares Visible, which cuts text out of the source, with a rendered page.
func FuzzVisibleMatchesThePage(f *testing.F) {
	for _, seed := range pageSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > maxFuzzBytes {
			return
		}
		source := numberWords(text)
		visible := markdown.Visible(source)
		shown, hidden := renderedWords(t, source)

		// How much an unfinished tag swallows depends on the forge, so Visible may leave out more, and says so.
		isComplete := !strings.Contains(visible, "[unfinished HTML tag]")
		for _, word := range shown {
			if isComplete && !strings.Contains(visible, word) {
				t.Fatalf("the page of %q shows %s, which is missing from %q", source, word, visible)
			}
		}
		for _, word := range hidden {
			if strings.Contains(visible, word) && !slices.Contains(shown, word) {
				t.Fatalf("the page of %q hides %s, which is in %q", source, word, visible)
			}
		}
	})
}

// FuzzHiddenStateChangesNothing puts a bot's state before a comment. An edit to that state must not look like news.
func FuzzHiddenStateChangesNothing(f *testing.F) {
	for _, seed := range pageSeeds {
		f.Add("reviewed: 3\n\n- [ ] `a` <b>", seed)
	}
	f.Fuzz(func(t *testing.T, state, source string) {
		if strings.Contains(state, "-->") || strings.Contains(state, "--!>") {
			return
		}
		marked := "<!-- " + state + " -->\n\n" + source

		if got, want := markdown.Visible(marked), markdown.Visible(source); got != want {
			t.Fatalf("%q shows as %q, and without its state as %q", marked, got, want)
		}
		if got, want := markdown.Folded(marked), markdown.Folded(source); got != want {
			t.Fatalf("%q folds to %q, and without its state to %q", marked, got, want)
		}
		if markdown.IsProgressList(marked) != markdown.IsProgressList(source) {
			t.Fatalf("the state in %q decides whether it is a progress list", marked)
		}
	})
}
