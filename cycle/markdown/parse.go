package markdown

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parser takes quadratic time on some texts. These bounds are far above
// what a real comment needs, and markup beyond them is read as plain text.
const (
	maxNesting  = 32       // quotes and lists within each other
	maxBrackets = 4000     // square brackets that may belong to links
	maxLinkScan = 16 << 20 // bytes searched for the ends of links
)

// parse returns the syntax tree of source, and where each link or image ends.
// Emphasis is not parsed, since it hides nothing.
func parse(source []byte) (ast.Node, map[ast.Node]span) {
	links := &linkParser{InlineParser: parser.NewLinkParser(), endings: map[ast.Node]span{}}
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		if block.Value == parser.NewBlockquoteParser() || block.Value == parser.NewListParser() {
			blocks[i].Value = depthLimitedParser{BlockParser: block.Value.(parser.BlockParser)}
		}
	}

	p := parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(links, 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
		),
		parser.WithParagraphTransformers(util.Prioritized(definitionParser{}, 100)),
	)
	return p.Parse(text.NewReader(source)), links.endings
}

// depthLimitedParser opens no quote or list deeper than maxNesting.
type depthLimitedParser struct{ parser.BlockParser }

func (p depthLimitedParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// linkParser bounds the work spent on links. It also records each link's ending,
// from the bracket that closes its text, which the syntax tree does not keep.
type linkParser struct {
	parser.InlineParser
	endings  map[ast.Node]span
	brackets int
	scanned  int
}

func (p *linkParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if p.brackets > maxBrackets || p.scanned > maxLinkScan {
		return nil
	}
	line, before := reader.PeekLine()
	node := p.InlineParser.Parse(parent, reader, pc)
	if line[0] != '!' || node != nil {
		p.brackets++
	}

	if line[0] != ']' {
		return node
	}
	if node == nil {
		p.scanned += len(line) // the search for the link's end failed
		return nil
	}
	_, after := reader.Position()
	p.endings[node] = span{start: before.Start, end: after.Start}
	return node
}

// CloseBlock turns the brackets that were never closed back into text.
func (p *linkParser) CloseBlock(parent ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, reader, pc)
	}
}

// definitionLines is how many lines of a paragraph are searched for link definitions at a time.
const definitionLines = 200

// definitionParser takes the link definitions out of a paragraph a few at a time,
// since the parser's own way is quadratic in their number.
type definitionParser struct{}

func (definitionParser) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	parent := paragraph.Parent()
	lines := paragraph.Lines()
	for lines.Len() > definitionLines {
		// Transform the first lines in a scratch document, which is then left with their definitions.
		part := ast.NewParagraph()
		part.Lines().AppendAll(lines.Sliced(0, definitionLines))
		scratch := ast.NewDocument()
		scratch.AppendChild(scratch, part)
		parser.LinkReferenceParagraphTransformer.Transform(part, reader, pc)
		scratch.RemoveChild(scratch, part)
		if scratch.ChildCount() < 2 {
			break
		}

		// The last definition may go on beyond the part, so it is read again with the next.
		for scratch.ChildCount() > 1 {
			parent.InsertBefore(parent, paragraph, scratch.FirstChild())
		}
		lastDefinition := scratch.FirstChild().Pos()
		for lines.At(0).Stop <= lastDefinition {
			lines.SetSliced(1, lines.Len())
		}
	}
	parser.LinkReferenceParagraphTransformer.Transform(paragraph, reader, pc)
}
