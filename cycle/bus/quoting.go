package bus

import (
	"strings"
	"unicode"
)

// mostQuoted finds the question of which the lines quote the most. In a tie it takes the first.
func mostQuoted(questions []ParsedComment, lines []string) (best ParsedComment, found bool) {
	most := 0
	for _, question := range questions {
		text := lettersOf(question.Comment.Body)
		quoted := 0
		for _, line := range lines {
			if letters := lettersOf(line); strings.Contains(text, letters) {
				quoted += len(letters)
			}
		}
		if quoted > most {
			best = question
			most = quoted
		}
	}
	return best, most > 0
}

// lettersOf keeps a text's letters and digits, in lower case. A quotation taken from the page
// has those in common with the source, whatever became of its markup and line breaks.
func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
