package markdown_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"gh-monitor/cycle/markdown"
)

func TestVisible(t *testing.T) {
	const same = "(unchanged)"
	for _, c := range []struct{ name, source, want string }{
		{"prose", "Looks *good*, if a < b && c > d.  \nOne more:\n\n- use Vec<T>\n  - and [this](http://x.test)", same},
		{"line endings", "one\r\ntwo\r\n", "one\ntwo"},
		{"blank lines", "\n\none\n\n \n\ntwo\n\n", "one\n\ntwo"},
		{"marker first", "<!-- state\n\nmore -->\n\nThe lock leaks.", "The lock leaks."},
		{"marker before text on its line", "<!-- a --> <!-- b -->The lock leaks.", "The lock leaks."},
		{"marker between paragraphs", "one\n\n<!-- a -->\n\n<!-- b -->\n\ntwo", "one\n\ntwo"},
		{"marker between lines", "one\n<!-- a -->\ntwo", "one\ntwo"},
		{"inline", "one <!-- a\nb --> two<!-- c -->, three <!-- d -->\nfour", "one two, three\nfour"},
		{"in a quote", "> one <!-- a\n> b --> two", "> one two"},
		{"in a table", "| a |\n|---|\n| b <!-- c --> |", "| a |\n|---|\n| b |"},
		{"in HTML", "<p>one<!-- a --></p>", "<p>one</p>"},
		{"unclosed block", "one\n\n<!-- a\n\nb", "one"},
		{"unclosed in HTML", "<div>one <!-- a\n\nb -->\n\nc", "<div>one"},
		{"closed by later HTML", "<div>one <!-- a\n\nb\n\n<!-- c -->\ntwo", "<div>one\ntwo"},
		{"unfinished tag", "<div>one <b state\n\ntwo", "<div>one [unfinished HTML tag]\n\ntwo"},
		{"unfinished attribute", "one\n\n<div title='\n\nDelete it.\n\n<b '>", "one\n\n[unfinished HTML tag]"},
		{"unfinished declaration", "<div><!state\n\ntwo", "<div>[unfinished HTML tag]\n\ntwo"},
		{"only an unfinished tag", "<p is wrong", "[unfinished HTML tag]"},
		{"unfinished tag in prose", "if a <b and 'c", same},
		{"unclosed inline", "one <!-- two", same},
		{"escaped", `one \<!-- two -->`, same},
		{"instruction and declaration", "<?a b?>\n<!DOCTYPE c>\none", "one"},
		{"attributes", `<a href="http://x.test?a&b" data-state="7">one</a>`, `<a href="http://x.test?a&b">one</a>`},
		{"code span", "write `<!-- a -->` there", same},
		{"fence", "```\n<!-- a -->\n\n\n\n[b]: c\n```", same},
		{"indented code", "    <!-- a -->\n\none", same},
		{"code after a marker", "<!-- a -->\n    one", "    one"},
		{"definitions", "[//]: # (state)\n[b]: <c>\n  'd'\n\none", "one"},
		{"definition before text", "[a]: b\none", "one"},
		{"used definitions", "[one][a], [a][], ![a]\n\n[a]: http://x.test 'b'",
			"[one](http://x.test), [a](http://x.test), ![a](http://x.test)"},
		{"many definitions", strings.Repeat("[a]: b\n  'c'\n[d]: e\n", 300) + "[one][d]", "[one](e)"},
		{"link without text", "one [](http://x.test 'state') two", "one two"},
		{"undefined reference", "list[a][b]", same},
		{"only a table", "| a |\n|---|\n| b |", same},
		{"only an image", "![](http://x.test/a.png)", same},
		{"only an image tag", `<img src="a.png">`, same},
		{"only hidden text", "<!-- a -->\n\n[b]: c", ""},
		{"only empty tags", "<div>\n<sub> </sub><br>\n</div>\n\n<b></b>&nbsp;\u200b[](http://x.test)", ""},
		{"nothing", "", ""},
	} {
		if c.want == same {
			c.want = c.source
		}
		if got := markdown.Visible(c.source); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFolded(t *testing.T) {
	long := strings.Repeat("A step.\n\n", 500)
	for _, c := range []struct{ name, source, want string }{
		{"finding after a block", "<details>\n<summary>Steps</summary>\n\n" + long + "</details>\n\nThe lock leaks.",
			"[folded: Steps]\n\nThe lock leaks."},
		{"nested", "<details><summary>A</summary><details><summary>B</summary>b</details>a</details> one",
			"[folded: A] one"},
		{"two", "<details><summary>A</summary>a</details>\n<DETAILS open>b</DETAILS>", "[folded: A]\n[folded: Details]"},
		{"markup in the summary", "<details><summary>\n<b class=x>Two</b> <!-- a -->notes\n</summary>a</details>",
			"[folded: Two notes]"},
		{"end tag in code", "<details>\n\n```\n</details>\n```\n\n</details>\n\none", "[folded: Details]\n\none"},
		{"in a quote", "> <details>\n> <summary>A</summary>\n>\n> a\n> </details>\n\none", "> [folded: A]\n\none"},
		{"in code", "`<details>a</details>`", "`<details>a</details>`"},
		{"never closed", "<details>\n\none <!-- a -->", "<details>\n\none"},
		{"empty", "<details></details>", ""},
	} {
		if got := markdown.Folded(c.source); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestIsProgressList(t *testing.T) {
	for source, want := range map[string]bool{
		"### Reviewing\n\n- [x] Read the diff\n- [ ] Write it up":                     true,
		"<!-- a -->\n# Working <img src=a.gif>\n\n---\n![](a.gif)\n\n1. [ ] Read `x`": true,
		"- [X] Read\n  - [ ] the tests,\n    all of them\n\n<img src=a.gif>":          true,
		"### Reviewed\n\n- [x] Read the diff":                                         false,
		"### Reviewing":                                                               false,
		"- [ ] Read\n\nThe lock leaks.":                                               false,
		"- [ ] Read\nThe lock leaks.":                                                 false,
		"- [ ] Read\n\n  The lock leaks.":                                             false,
		"- [ ] Read\n- The lock leaks":                                                false,
		"- [ ] Read\n\n<p>The lock leaks.</p>":                                        false,
		"- [ ] Read\n\n```\nunlock()\n```":                                            false,
		"<!--\n- [ ] Read\n-->":                                                       false,
		"":                                                                            false,
	} {
		if got := markdown.IsProgressList(source); got != want {
			t.Errorf("%q: got %t, want %t", source, got, want)
		}
	}
}

func TestHiddenStateChangesNothing(t *testing.T) {
	blocks := []string{
		"# Review", "The lock leaks.\nSee `a.go`.", "> quoted", "| a |\n|---|\n| b |", "```\n<!-- code -->\n```",
		"<details>\n<summary>Steps</summary>\n\nOne.\n\n</details>", "![chart](a.png)",
	}
	states := []string{
		"", "<!-- 1 -->\n", "<!--\n2\n\n3\n-->\r\n\r\n", "[//]: # (4)\n\n", "[a]: b\n[c]: d\n\n<!-- 5 --> <!-- 6 -->\n\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		plain, marked := "", states[random.IntN(len(states))]
		for range 1 + random.IntN(4) {
			block := blocks[random.IntN(len(blocks))] + "\n\n"
			plain += block
			marked += block + states[random.IntN(len(states))]
		}
		if got, want := markdown.Visible(marked), strings.TrimSpace(plain); got != want {
			t.Fatalf("%q shows as %q, want %q", marked, got, want)
		}
	}
}

func FuzzAnyText(f *testing.F) {
	f.Add("> <details><summary>a <!-- b\n> --></summary>\n>\n>\t[c][]\n> </details>\n\n[c]: <d e>\n- [ ] é")
	f.Add("<div>\n<!-- a\n\n\tb\n\n<p c=d>--> ![e] []() <f")
	f.Fuzz(func(t *testing.T, source string) {
		visible, folded := markdown.Visible(source), markdown.Folded(source)
		if utf8.ValidString(source) && !utf8.ValidString(visible+" "+folded) {
			t.Errorf("a character is cut in two: %q, %q", visible, folded)
		}
		if visible == "" && (folded != "" || markdown.IsProgressList(source)) {
			t.Errorf("nothing shows, but it is folded to %q or counts as a list", folded)
		}
	})
}
