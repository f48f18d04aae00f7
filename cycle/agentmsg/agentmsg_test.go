package agentmsg

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

const (
	fields = "from: builder-1\nto: reviewer\ntype: request"
	header = "<!-- agent-msg\n" + fields + "\n-->\n"
	plain  = header + "Please review."
	link   = "https://github.com/o/r/pull/12#issuecomment-123"
)

func swap(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

func TestHeadersAsTyped(t *testing.T) {
	want := Message{Header: Header{From: "builder-1", To: "reviewer", Type: Request}, Body: "Please review."}
	for name, comment := range map[string]string{
		"plain":                    plain,
		"crlf":                     swap("\n", "\r\n"),
		"bare cr":                  swap("\n", "\r"),
		"bom and blank lines":      "\ufeff\n\n" + plain,
		"trailing spaces":          swap("\n", "  \n"),
		"letter case":              swap("from", "From", "reviewer", "Reviewer", "request", "REQUEST", "agent-msg", "Agent-Msg"),
		"at sign":                  swap("reviewer", "@reviewer"),
		"quoted values":            swap("builder-1", `"builder-1"`, "reviewer", "'reviewer'", "request", "`request`"),
		"curly quotes":             swap("builder-1", "“builder-1”"),
		"no space after colon":     swap(": ", ":"),
		"space before colon":       swap(": ", " : "),
		"tabs":                     swap(": ", ":\t"),
		"no-break spaces":          swap(": ", ":\u00a0", "-- agent", "--\u00a0agent"),
		"wide colon":               swap(": ", "："),
		"equals signs":             swap(": ", "="),
		"no space after opener":    swap("<!-- ", "<!--"),
		"three dashes":             swap("<!--", "<!---"),
		"name on its own line":     swap("<!-- ", "<!--\n"),
		"colon after the name":     swap("agent-msg", "agent-msg:"),
		"other field order":        swap(fields, "type: request\nto: reviewer\nfrom: builder-1"),
		"unknown field":            swap("-->", "priority: high\n-->"),
		"unknown field with to":    swap("-->", "note: reply to: me\n-->"),
		"blank line inside":        swap("\nto:", "\n\nto:"),
		"closer on the last field": swap("\n-->", " -->"),
		"one line":                 "<!-- agent-msg from: builder-1 to: reviewer type: request -->\nPlease review.",
		"one line with commas":     "<!-- agent-msg from: builder-1, to: reviewer, type: request, priority: high --> Please review.",
		"json":                     `<!-- agent-msg {"from": "builder-1", "to": "reviewer", "type": "request"} -->` + "\nPlease review.",
		"indented fields":          swap(fields, prefixLines("  ", fields)),
		"list of fields":           swap(fields, prefixLines("- ", fields)),
		"slightly indented":        prefixLines("  ", header) + "\nPlease review.",
		"empty re":                 swap("-->", "re:\n-->"),
		"placeholder re":           swap("-->", "re: n/a\n-->"),
		"remark after a value":     swap("request", "request # or handoff"),
		"field repeated alike":     swap("\nto:", "\nfrom: builder-1\nto:"),
		"header last":              "Please review.\n\n" + header,
	} {
		got, err := Parse(comment)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", name, err, diff)
		}
	}
}

func TestOtherMessages(t *testing.T) {
	quoted := prefixLines("> ", swap("builder-1", "other")) + "\n\nMine."
	request := Header{From: "builder-1", To: "reviewer", Type: Request}
	response := Header{From: "builder-1", To: "reviewer", Type: Response, Re: link}
	for name, c := range map[string]struct {
		comment string
		header  Header
		body    string
	}{
		"prose first":           {"Hello.\n\n" + plain, request, "Hello.\n\nPlease review."},
		"then a quoted header":  {header + quoted, request, quoted},
		"to any":                {swap("reviewer", "any"), Header{From: "builder-1", To: Any, Type: Request}, "Please review."},
		"response":              {swap("request", "response\nre: "+link), response, "Please review."},
		"re in angle brackets":  {swap("request", "response\nre: <"+link+">"), response, "Please review."},
		"re as a Markdown link": {swap("request", "response\nre: [this]("+link+")"), response, "Please review."},
	} {
		got, err := Parse(c.comment)
		if err != nil || got.Header != c.header || got.Body != c.body {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMalformed(t *testing.T) {
	for _, c := range []struct{ cause, comment string }{
		{"from is missing", swap("from: builder-1\n", "")},
		{"to is missing", swap("to: reviewer\n", "")},
		{"type is missing", swap("type: request\n", "")},
		{"unknown type", swap("request", "ping")},
		{"re is missing", swap("request", "response")},
		{"from is given twice", swap("\nto:", "\nfrom: release-bot\nto:")},
		{"from is not an agent id", swap("builder-1", "any")},
		{"to is not an agent id", swap("reviewer", "$(id)")},
		{"more than one header", plain + "\n\n" + header},
		{"the header is not closed", swap("-->\n", "")},
		{"the header is not closed", swap("-->\n", "") + "\n<!-- other -->"},
		{`line breaks were sent as \n`, swap("\n", `\n`)},
		{"to takes one id", swap("reviewer", "reviewer, tester")},
		{"the header is indented as code", prefixLines("    ", plain)},
		{"the comment is longer than 512 KiB", plain + strings.Repeat("x", MaxBytes)},
		{"the comment is nested too deeply to tell a header from a quotation", strings.Repeat(">", 100000) + plain},
	} {
		if _, err := Parse(c.comment); err == nil || err.Error() != c.cause {
			t.Errorf("want %q, got %v", c.cause, err)
		}
	}
}

func TestProse(t *testing.T) {
	for name, comment := range map[string]string{
		"quote reply":     prefixLines("> ", plain) + "\n\nI disagree.",
		"nested quote":    prefixLines("> > ", plain),
		"quoted one line": "> <!-- agent-msg from: a to: b type: request -->",
		"fenced example":  "Use this:\n\n```markdown\n" + header + "```",
		"tilde fence":     "~~~\n" + header + "~~~",
		"fence in a list": "- like so:\n\n" + prefixLines("  ", "```\n"+header+"```"),
		"inline code":     "Start with `<!-- agent-msg` and go on.",
		"escaped":         `Start with \<!-- agent-msg and go on.`,
		"another comment": "<!-- agent-msgs are described in the docs -->\nHello.",
	} {
		if got, err := Parse(comment); err != nil || got.Header != (Header{}) || got.Body != comment {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestFormatStartsWithThePlainHeader(t *testing.T) {
	got := Format(Message{Header: Header{From: "builder-1", To: "reviewer", Type: Request}, Meta: Meta{Key: "k"}, Body: "Hi."})
	if want := header + "<!-- gh-monitor key=k -->\nHi."; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzFormatThenParse(f *testing.F) {
	for _, body := range []string{
		"a --> b", plain, "x\n\n" + plain, "```\n" + header + "```", prefixLines("    ", plain), "a,b", "@file", "123",
		`<\!-- agent-msg` + "\n" + header, "<!-- gh-monitor kind=claim -->", strings.Repeat("日本語", 2300), "    code", "```",
	} {
		f.Add(body, "feature/a b-->", true)
		f.Add(body, "", false)
	}
	f.Fuzz(func(t *testing.T, body, branch string, addressed bool) {
		if !utf8.ValidString(body) || len(body) > MaxBytes/2 {
			return
		}
		_, _ = Parse(body)
		want := Message{Meta: Meta{Key: "k", Deliverable: Deliverable{Branch: branch}}, Body: Tidy(body)}
		if addressed {
			want.Header = Header{From: "a", To: "b", Type: Response, Re: link}
		}
		got, err := Parse(Format(want))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v\n%s", err, diff)
		}
	})
}
