package markdown

import (
	"cmp"
	"slices"
	"strings"
)

// detailsBlock is a <details> block.
type detailsBlock struct {
	span
	summary span // between its <summary> tags, or empty
}

// foldEdits returns an edit that replaces each outermost, closed <details> block with its summary.
func (p *page) foldEdits() []edit {
	markup := slices.Clone(p.edits)
	for _, t := range p.tags {
		markup = append(markup, edit{span: t.span})
	}
	slices.SortStableFunc(markup, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(len(a.text), len(b.text)))
	})

	var folds []edit
	for _, block := range outermostDetails(p.tags) {
		summary := cmp.Or(p.oneLine(block.summary, markup), "Details")
		folds = append(folds, edit{span: block.span, text: "[folded: " + summary + "]"})
	}
	return folds
}

// outermostDetails returns the closed <details> blocks that are not inside another closed one.
func outermostDetails(tags []tag) []detailsBlock {
	var open, closed []detailsBlock
	for _, t := range tags {
		if t.name == "details" && !t.closing {
			open = append(open, detailsBlock{span: t.span})
			continue
		}
		if len(open) == 0 {
			continue
		}

		block := &open[len(open)-1]
		switch {
		case t.name == "details":
			block.end = t.end
			// Drop the blocks that this one contains.
			for len(closed) > 0 && closed[len(closed)-1].start > block.start {
				closed = closed[:len(closed)-1]
			}
			closed = append(closed, *block)
			open = open[:len(open)-1]
		case t.name != "summary" || block.summary.end > 0:
			// Only a block's first summary counts.
		case !t.closing:
			block.summary.start = t.end
		case block.summary.start > 0:
			block.summary.end = t.start
		}
	}
	return closed
}

// oneLine returns a range of the source on one line, with the edits within it
// applied. They must be in order.
func (p *page) oneLine(s span, edits []edit) string {
	if s.end <= s.start {
		return ""
	}
	first, _ := slices.BinarySearchFunc(edits, s.start, func(e edit, start int) int {
		return cmp.Compare(e.start, start)
	})

	var within []edit
	for _, e := range edits[first:] {
		if e.end > s.end {
			break
		}
		relative := span{start: e.start - s.start, end: e.end - s.start}
		within = append(within, edit{span: relative, text: e.text})
	}

	text := rewrite(p.source[s.start:s.end], within)
	return strings.Join(strings.Fields(text), " ")
}
