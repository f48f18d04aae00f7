package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

// IsProgressList reports whether the visible text is only headings and a task
// list that is not finished. Review bots show such a list while they work.
// Rules and images, such as a spinner, do not count.
func IsProgressList(source string) bool {
	p := readPage(source)
	unfinished := false
	for block := range p.hasText {
		if block.Kind() == ast.KindHeading {
			continue
		}
		switch p.checkbox(block) {
		case "[ ]":
			unfinished = true
		case "[x]", "[X]":
			// A finished task is still part of the list.
		default:
			return false
		}
	}
	return unfinished
}

// HasOpenTask reports whether the visible text has a task list that is not finished.
func HasOpenTask(source string) bool {
	p := readPage(source)
	for block := range p.hasText {
		if p.checkbox(block) == "[ ]" {
			return true
		}
	}
	return false
}

// checkbox returns the first three characters of a list item, if block is its
// first paragraph and a blank follows them.
func (p *page) checkbox(block ast.Node) string {
	isParagraph := block.Kind() == ast.KindParagraph || block.Kind() == ast.KindTextBlock
	if !isParagraph || block.Parent().Kind() != ast.KindListItem || block.PreviousSibling() != nil {
		return ""
	}

	first := block.Lines().At(0)
	line := string(first.Value(p.source))
	if len(line) < 4 || !strings.Contains(blanks, line[3:4]) {
		return ""
	}

	// A line that goes on without an indent belongs to the item, but reads as prose after the list.
	for i := 1; i < block.Lines().Len(); i++ {
		if p.source[block.Lines().At(i).Start-1] == '\n' {
			return ""
		}
	}
	return line[:3]
}
