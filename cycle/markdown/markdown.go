// Package markdown works out what a forge's web page shows of a comment. Bots keep their
// state, and attackers their instructions, in the parts that are not shown. It does no I/O.
//
// Results are cut out of the source, not rendered from it, so they are still
// Markdown. Pass each function the forge's own text, never an earlier result:
// what is left on both sides of a cut can read as new markup.
package markdown

// Visible returns the text that the web page shows, or "" if it shows nothing.
//
// HTML comments, link definitions, links without text and the attributes of tags
// that show nowhere are left out, except in code. A reference link gets its target
// inline. The space around what is left out is normalized, so two texts that differ
// only in hidden state give the same result. An unfinished HTML tag, with all that
// it may hide, becomes "[unfinished HTML tag]".
func Visible(source string) string {
	p := readPage(source)
	if !p.showsAnything {
		return ""
	}
	return rewrite(p.source, p.edits)
}

// Folded returns the visible text with each <details> block replaced by
// "[folded: SUMMARY]". A block that is never closed stays open, so that a stray
// tag cannot take the rest of a comment with it.
func Folded(source string) string {
	p := readPage(source)
	if !p.showsAnything {
		return ""
	}
	return rewrite(p.source, append(p.foldEdits(), p.edits...))
}
