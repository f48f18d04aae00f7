package render

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// minWrapWidth is the narrowest column into which a word is cut.
const minWrapWidth = 20

var (
	// wordOrCommand matches a word, and counts a command in backticks as part of one.
	wordOrCommand = regexp.MustCompile("(?:`[^`]*`|\\S)+")
	plainWord     = regexp.MustCompile(`\S+`)
	// wordWithURL matches a URL with the punctuation or Markdown around it.
	wordWithURL = regexp.MustCompile(`^[!-~]*https?://[!-~]+$`)
)

// Wrap breaks a line at spaces to fit the terminal, and begins each further line with margin. It never
// breaks a word or a command in backticks, so that URLs and commands can be copied. Without a terminal,
// it returns the line as it is.
func (s Style) Wrap(line, margin string) string {
	return s.wrap(line, margin, wordOrCommand, func(word string) string { return word })
}

// WrapLines applies Wrap to each line of a text.
func (s Style) WrapLines(text, margin string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = s.Wrap(line, margin)
	}
	return strings.Join(lines, "\n")
}

// WrapBeforeCommand returns a sentence followed by a command that is not in backticks. If they do not fit on
// one line, the sentence is wrapped and the command gets a line of its own, which begins with margin.
func (s Style) WrapBeforeCommand(sentence, command, margin string) string {
	if line := sentence + " " + command; s.fits(line) {
		return line
	}
	return s.Wrap(sentence, margin) + "\n" + margin + command
}

// wrapForgeText is Wrap for a line that holds text from a forge. It also cuts a word that is too long for any
// line, unless that is a URL. The terminal would continue such a word without the margin, where it could pass
// for this tool's own output.
func (s Style) wrapForgeText(line, margin string) string {
	room := max(s.Width-len(margin), minWrapWidth)
	return s.wrap(line, margin, plainWord, func(word string) string {
		if wordWithURL.MatchString(ansi.Strip(word)) {
			return word
		}
		return ansi.Hardwrap(word, room, true)
	})
}

// wrap breaks a line between the matches of words. cut may put line breaks into a word.
func (s Style) wrap(line, margin string, words *regexp.Regexp, cut func(word string) string) string {
	if s.fits(line) {
		return line
	}

	var b strings.Builder
	column, previousEnd := 0, 0
	for _, span := range words.FindAllStringIndex(line, -1) {
		gap := line[previousEnd:span[0]]
		previousEnd = span[1]

		for piece := range strings.SplitSeq(cut(line[span[0]:span[1]]), "\n") {
			overflows := column+ansi.StringWidth(gap+piece) > s.Width
			breakGainsRoom := column > 0 && column+len(gap) > len(margin)
			if overflows && breakGainsRoom {
				b.WriteString("\n")
				gap, column = margin, 0
			}
			b.WriteString(gap + piece)
			column += ansi.StringWidth(gap + piece)
			gap = ""
		}
	}
	return b.String()
}

// fits reports whether a line needs no wrapping.
func (s Style) fits(line string) bool { return !s.IsTerminal() || ansi.StringWidth(line) <= s.Width }

// wrapDetails wraps the lines of an event's details, which will be printed after indentation. A quoted
// line repeats its bar on each further line.
func (s Style) wrapDetails(indentation string, lines []string) (wrapped []string) {
	if !s.IsTerminal() {
		return lines
	}
	s.Width = max(s.Width-len(indentation), 1)

	for _, line := range lines {
		margin := "    "
		beforeBar, _, hasBar := strings.Cut(line, "| ")
		if hasBar && strings.TrimSpace(strings.TrimSuffix(beforeBar, codeLabel)) == "" {
			margin = beforeBar + "| "
		}
		line = strings.ReplaceAll(line, "\t", "    ")
		wrapped = append(wrapped, strings.Split(s.wrapForgeText(line, margin), "\n")...)
	}
	return wrapped
}
