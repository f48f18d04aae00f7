package markdown

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// tag is an opening or closing HTML tag.
type tag struct {
	span
	name    string
	closing bool
}

var (
	// pictures are the elements that show something without any text.
	pictures = []string{"img", "video", "hr"}
	// shownAttributes are those that a reader of the page gets something from.
	shownAttributes = []string{"href", "src", "alt", "open"}
)

// fragment is a piece of HTML without the quote marks and indents before its lines.
type fragment struct {
	html    []byte
	lines   []text.Segment
	offsets []int // where each line begins in html
}

func newFragment(source []byte, lines []text.Segment) fragment {
	f := fragment{lines: lines}
	for _, line := range lines {
		f.offsets = append(f.offsets, len(f.html))
		f.html = append(f.html, source[line.Start:line.Stop]...)
	}
	return f
}

// position returns where a byte of the fragment is in the source.
func (f fragment) position(offset int) int {
	line := sort.SearchInts(f.offsets, offset+1) - 1
	return f.lines[line].Start + offset - f.offsets[line]
}

// locate returns where a range of the fragment, which must not be empty, is in the source.
func (f fragment) locate(start, end int) span {
	return span{start: f.position(start), end: f.position(end-1) + 1}
}

// readHTML records what a piece of HTML shows and hides.
func (p *page) readHTML(lines []text.Segment, block ast.Node) {
	f := newFragment(p.source, lines)
	offset := 0
	if p.openComment >= 0 {
		// Only HTML can close the comment: anywhere else, "-->" reaches the browser escaped.
		before, _, closed := bytes.Cut(f.html, []byte("-->"))
		if !closed {
			return
		}
		offset = len(before) + len("-->")
		p.hide(span{start: p.openComment, end: f.locate(0, offset).end})
		p.openComment = -1
	}

	tokens := html.NewTokenizer(bytes.NewReader(f.html[offset:]))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := f.html[offset : offset+len(tokens.Raw())]
		if len(raw) == 0 {
			continue
		}
		isDeclaration := kind == html.DoctypeToken || kind == html.CommentToken && !bytes.HasPrefix(raw, []byte("<!--"))
		if isDeclaration && !bytes.HasSuffix(raw, []byte(">")) {
			break // such as "<?a" or "<!a", which is unfinished like any other tag
		}
		place := f.locate(offset, offset+len(raw))
		offset += len(raw)

		switch kind {
		case html.CommentToken, html.DoctypeToken:
			p.readComment(raw, place)
		case html.TextToken:
			if !isBlank(string(tokens.Text())) {
				p.markVisibleText(block)
			}
		default:
			// Forges escape <script> and similar tags, so what follows is ordinary HTML.
			tokens.NextIsNotRawText()
			p.readTag(tokens.Token(), place)
		}
	}
	if !isBlank(string(f.html[offset:])) {
		p.markVisibleText(block)
		p.readUnfinishedTag(f.html[offset:], f.locate(offset, len(bytes.TrimRight(f.html, blanks+"\n"))))
	}
}

// unfinishedTag stands in for a tag that has no end in its block.
const unfinishedTag = "[unfinished HTML tag]"

// readUnfinishedTag replaces a tag that its block does not finish. A browser ends it at the next ">",
// which the markup of the following block supplies. Inside a quoted attribute it swallows later blocks
// too, as far as a quote in the forge's own markup, so nothing after it is known to be shown.
func (p *page) readUnfinishedTag(raw []byte, place span) {
	withEnd := html.NewTokenizer(strings.NewReader(string(raw) + ">"))
	isInsideQuotes := withEnd.Next() == html.ErrorToken
	if isInsideQuotes {
		place.end = len(p.source)
		p.restIsHidden = true
	}
	p.edits = append(p.edits, edit{span: place, text: unfinishedTag})
}

// readComment hides an HTML comment. One that is not closed yet is remembered in p.openComment.
func (p *page) readComment(raw []byte, place span) {
	closed := bytes.HasSuffix(raw, []byte("-->")) || bytes.HasSuffix(raw, []byte("--!>"))
	if bytes.HasPrefix(raw, []byte("<!--")) && !closed {
		p.openComment = place.start
		return
	}
	p.hide(place)
}

// readTag records a tag, and removes the attributes that the page does not show.
func (p *page) readTag(token html.Token, place span) {
	closing := token.Type == html.EndTagToken
	p.tags = append(p.tags, tag{span: place, name: token.Data, closing: closing})
	if !closing && slices.Contains(pictures, token.Data) {
		p.showsAnything = true
	}

	attributeCount := len(token.Attr)
	token.Attr = slices.DeleteFunc(token.Attr, func(a html.Attribute) bool {
		return !slices.Contains(shownAttributes, a.Key)
	})
	if len(token.Attr) < attributeCount {
		// The tokenizer escapes every ampersand, which would break a URL that is copied from here.
		p.edits = append(p.edits, edit{span: place, text: strings.ReplaceAll(token.String(), "&amp;", "&")})
	}
}
