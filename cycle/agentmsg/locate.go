package agentmsg

import (
	"errors"
	"regexp"
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const headerName = `-{2,}[\s\x{a0}]*agent-msg`

var opener = regexp.MustCompile(`(?i)(<!` + headerName + `)(?:[^\w-]|-->|$)`)

type span struct{ start, end int }

// locate finds the header openers that Markdown would hide, as opposed to the
// ones it shows as a quotation or as code. indented reports one that only its
// indentation turned into code, which is more often a slip than an example.
func locate(body string) (live []span, indented bool, err error) {
	matches := opener.FindAllStringSubmatchIndex(body, -1)
	if len(matches) == 1 && matches[0][0] == 0 {
		return []span{{0, matches[0][3]}}, false, nil
	}
	if tooNested(body) {
		return nil, false, errors.New("the comment is nested too deeply to tell a header from a quotation")
	}
	shown, code := shownText(body)
	for _, m := range matches {
		switch at := m[0]; {
		case within(shown, at), strings.HasSuffix(body[:at], `\`):
		case within(code, at):
			indented = true
		default:
			live = append(live, span{at, m[3]})
		}
	}
	return live, indented, nil
}

func within(spans []span, at int) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].end > at })
	return i < len(spans) && spans[i].start <= at
}

// shownText lists, in order, the quoted or fenced text and the indented code.
func shownText(body string) (shown, indented []span) {
	markdown := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100)),
	)
	quotes := 0
	_ = ast.Walk(markdown.Parse(text.NewReader([]byte(body))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch {
		case n.Kind() == ast.KindBlockquote && entering:
			quotes++
		case n.Kind() == ast.KindBlockquote:
			quotes--
		case !entering:
		case n.Kind() == ast.KindCodeSpan && quotes == 0:
			first, ok1 := n.FirstChild().(*ast.Text)
			last, ok2 := n.LastChild().(*ast.Text)
			if ok1 && ok2 {
				shown = append(shown, span{first.Segment.Start, last.Segment.Stop})
			}
		case n.Type() != ast.TypeBlock || n.Lines().Len() == 0:
		case quotes > 0 || n.Kind() == ast.KindFencedCodeBlock:
			shown = append(shown, blockSpan(n))
		case n.Kind() == ast.KindCodeBlock:
			indented = append(indented, blockSpan(n))
		}
		return ast.WalkContinue, nil
	})
	return shown, indented
}

func blockSpan(n ast.Node) span {
	lines := n.Lines()
	s := span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
	if html, ok := n.(*ast.HTMLBlock); ok && html.HasClosure() {
		s.end = html.ClosureLine.Stop
	}
	return s
}

// maxNesting bounds the quote and list markers on one line: the Markdown
// parser takes time quadratic in their number.
const maxNesting = 200

func tooNested(body string) bool {
	for line := range strings.Lines(body) {
		markers := line[:len(line)-len(strings.TrimLeft(line, "> \t-+*.)0123456789"))]
		if strings.Count(markers, ">")+len(strings.Fields(markers)) > maxNesting {
			return true
		}
	}
	return false
}
