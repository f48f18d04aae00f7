package markdown

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// maxTargetBytes bounds the link targets that are copied inline, since one long
// definition can be used many times.
const maxTargetBytes = 256 << 10

// span is a range of bytes in the source.
type span struct{ start, end int }

// page is the result of one walk over a comment's syntax tree.
type page struct {
	source      []byte
	root        ast.Node
	linkEndings map[ast.Node]span

	edits         []edit            // what turns the source into its visible text
	tags          []tag             // every HTML tag, in order
	showsAnything bool              // text, an image or a rule
	hasText       map[ast.Node]bool // the blocks that show words of their own

	// targetBytes counts the link targets that have been copied inline.
	targetBytes int
	// openComment is where an HTML comment began that its block did not close, or -1.
	openComment int
	// restIsHidden is set once an unfinished tag has swallowed the rest of the source.
	restIsHidden bool
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readPage parses a comment, and finds what it shows and hides.
func readPage(source string) *page {
	p := &page{
		source:      []byte(lineEndings.Replace(source)),
		hasText:     map[ast.Node]bool{},
		openComment: -1,
	}
	p.root, p.linkEndings = parse(p.source)
	p.read(p.root, p.root)
	if p.openComment >= 0 {
		p.hide(span{start: p.openComment, end: len(p.source)})
	}
	return p
}

// read records what a node and its children show and hide. block is the nearest block around it.
func (p *page) read(node, block ast.Node) {
	if p.restIsHidden {
		return
	}
	if node.Type() == ast.TypeBlock {
		block = node
	}

	switch node := node.(type) {
	case *ast.HTMLBlock:
		lines := node.Lines().Sliced(0, node.Lines().Len())
		if node.HasClosure() {
			lines = append(lines, node.ClosureLine)
		}
		p.readHTML(lines, block)
	case *ast.RawHTML:
		p.readHTML(node.Segments.Sliced(0, node.Segments.Len()), block)
	default:
		if p.openComment < 0 {
			p.readMarkdown(node, block)
		}
	}

	if node.Kind() == ast.KindImage {
		return // its children are its alt text
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		p.read(child, block)
	}
}

// readMarkdown records what a node that is not HTML shows and hides, without its children.
func (p *page) readMarkdown(node, block ast.Node) {
	switch node := node.(type) {
	case *ast.LinkReferenceDefinition:
		p.hide(extent(node.Lines()))
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		p.markVisibleText(block)
		p.keepCode(node)
	case *ast.Text:
		if !isBlank(html.UnescapeString(string(node.Segment.Value(p.source)))) {
			p.markVisibleText(block)
		}
	case *ast.AutoLink, *ast.CodeSpan:
		p.markVisibleText(block)
	case *ast.ThematicBreak:
		p.showsAnything = true
	case *ast.Image:
		p.showsAnything = true
		if node.Reference != nil {
			p.inlineTarget(node, node.Destination)
		}
	case *ast.Link:
		if !node.HasChildren() {
			p.hide(span{start: node.Pos(), end: p.linkEndings[node].end})
		} else if node.Reference != nil {
			p.inlineTarget(node, node.Destination)
		}
	}
}

func (p *page) markVisibleText(block ast.Node) {
	p.showsAnything = true
	p.hasText[block] = true
}

func (p *page) hide(s span) {
	p.edits = append(p.edits, edit{span: s})
}

// keepCode replaces a code block with itself, which keeps rewrite from normalizing its indentation and blank lines.
func (p *page) keepCode(block ast.Node) {
	if block.Lines().Len() == 0 {
		return
	}
	code := extent(block.Lines())
	code.start = bytes.LastIndexByte(p.source[:code.start], '\n') + 1
	p.edits = append(p.edits, edit{span: code, text: string(p.source[code.start:code.end])})
}

// inlineTarget turns [text][label] into [text](target), since the definition is left out.
func (p *page) inlineTarget(link ast.Node, destination []byte) {
	p.targetBytes += len(destination)
	if p.targetBytes > maxTargetBytes {
		return
	}
	target := string(destination)
	if strings.ContainsAny(target, " ()") {
		target = "<" + target + ">"
	}
	p.edits = append(p.edits, edit{span: p.linkEndings[link], text: "](" + target + ")"})
}

// extent returns the range from the first of some lines to the last.
func extent(lines *text.Segments) span {
	return span{start: lines.At(0).Start, end: lines.At(lines.Len() - 1).Stop}
}

// isBlank reports whether text has only spaces and characters of no width.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r)
	})
}
