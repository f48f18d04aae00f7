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

var headerOpener = regexp.MustCompile(`(?i)(<!` + headerName + `)(?:[^\w-]|-->|$)`)

// span is a range of byte offsets.
type span struct{ start, end int }

// locateHeaders finds the header openers that Markdown would hide, as opposed to those that it shows as a
// quotation or as code. indented reports one that only its indentation turned into code, which is more
// often a mistake than an example.
func locateHeaders(body string) (headers []span, indented bool, err error) {
	var openers []span
	for _, match := range headerOpener.FindAllStringSubmatchIndex(body, -1) {
		openers = append(openers, span{start: match[0], end: match[3]})
	}
	if len(openers) == 1 && openers[0].start == 0 {
		return openers, false, nil // the usual case needs no Markdown parser
	}
	if tooNested(body) {
		return nil, false, errors.New("the comment is nested too deeply to tell a header from a quotation")
	}

	quotedOrFenced, indentedCode := literalSpans(body)
	for _, opener := range openers {
		escaped := strings.HasSuffix(body[:opener.start], `\`)
		switch {
		case escaped, inSpans(quotedOrFenced, opener.start):
			// It is an example.
		case inSpans(indentedCode, opener.start):
			indented = true
		default:
			headers = append(headers, opener)
		}
	}
	return headers, indented, nil
}

// inSpans reports whether an offset lies in one of the spans, which must be in order.
func inSpans(spans []span, at int) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].end > at })
	return i < len(spans) && spans[i].start <= at
}

// literalSpans lists, in order, the text that is quoted, fenced or in backticks, and separately the indented code.
func literalSpans(body string) (quotedOrFenced, indented []span) {
	markdown := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100)),
	)
	document := markdown.Parse(text.NewReader([]byte(body)))

	quoteDepth := 0
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch {
		case n.Kind() == ast.KindBlockquote && entering:
			quoteDepth++
		case n.Kind() == ast.KindBlockquote:
			quoteDepth--
		case !entering:
			// Each node is handled once, on entering it.
		case n.Kind() == ast.KindCodeSpan && quoteDepth == 0:
			first, firstIsText := n.FirstChild().(*ast.Text)
			last, lastIsText := n.LastChild().(*ast.Text)
			if firstIsText && lastIsText {
				quotedOrFenced = append(quotedOrFenced, span{start: first.Segment.Start, end: last.Segment.Stop})
			}
		case n.Type() != ast.TypeBlock || n.Lines().Len() == 0:
			// It has no lines of its own.
		case quoteDepth > 0 || n.Kind() == ast.KindFencedCodeBlock:
			quotedOrFenced = append(quotedOrFenced, blockSpan(n))
		case n.Kind() == ast.KindCodeBlock:
			indented = append(indented, blockSpan(n))
		}
		return ast.WalkContinue, nil
	})
	return quotedOrFenced, indented
}

func blockSpan(n ast.Node) span {
	lines := n.Lines()
	s := span{start: lines.At(0).Start, end: lines.At(lines.Len() - 1).Stop}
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
		content := strings.TrimLeft(line, "> \t-+*.)0123456789")
		markers := line[:len(line)-len(content)]
		if strings.Count(markers, ">")+len(strings.Fields(markers)) > maxNesting {
			return true
		}
	}
	return false
}
