package watch

import (
	"strconv"
	"strings"

	"gh-monitor/cycle/event"
)

// unusedResultNumber returns a number that no reported result of a commit's checks has in its key.
// It is zero unless the commit was the head before. A result is reported again when a push brings its
// commit back, since the agent's latest report is about another commit.
func unusedResultNumber(reported map[string]event.Audience, head string) int {
	unused := 0
	for key := range reported {
		// The key of a result is "RESULT HEAD/NUMBER", which the name of a check may follow.
		_, afterResult, _ := strings.Cut(key, " ")
		numbered, _, _ := strings.Cut(afterResult, " ")
		digits, isOfHead := strings.CutPrefix(numbered, head+"/")
		if number, err := strconv.Atoi(digits); isOfHead && err == nil {
			unused = max(unused, number+1)
		}
	}
	return unused
}
