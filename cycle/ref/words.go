package ref

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"gh-monitor/cycle/forge"
)

// Suggest returns ` (did you mean "x"?)` for the known word that is nearest to a mistyped one, or "" if none is near.
func Suggest(word string, known []string) string {
	maxDistance := max(2, len(word)/3)

	best := ""
	bestDistance := maxDistance + 1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), candidate)
		if len(word) > 2 && strings.HasPrefix(candidate, word) {
			distance = min(distance, 2) // an abbreviation is near, however much it leaves out
		}
		if distance < bestDistance && distance < len(word) {
			best = candidate
			bestDistance = distance
		}
	}

	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// Shell joins words into a POSIX shell command that yields exactly those words.
func Shell(words ...string) string { return forge.Shell(words...) }
