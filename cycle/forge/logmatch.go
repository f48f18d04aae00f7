package forge

import (
	"regexp"
	"strings"
	"sync"
)

// These two hints stand for a shape of line, not for a text, because such lines have no word in common.
const (
	hintPosition = "<line:column>"
	hintRuleCode = "<rule code>"
)

// A pattern recognises lines of one kind. Its expression is tried only on a line that
// holds one of its hints, which spares nearly every line of a long log.
type pattern struct {
	kind       lineKind
	hints      string // in lower case, separated by "|", each of two bytes or more
	expression string
}

// A patternSet has a bit for each pattern of a table, which therefore holds 64 at most.
type patternSet uint64

// A hint is a text that a line must contain for a pattern to be tried on it.
type hint struct {
	text    string
	pattern patternSet
}

// A patternTable finds the hints of all its patterns in one pass over a line.
type patternTable struct {
	patterns    []pattern
	expressions []*regexp.Regexp
	hints       [1024][]hint // by bucketOf
	byPosition  patternSet
	byRuleCode  patternSet
}

// newPatternTable compiles the patterns on first use, since most commands read no log.
func newPatternTable(patterns []pattern) func() *patternTable {
	return sync.OnceValue(func() *patternTable {
		t := &patternTable{patterns: patterns}
		for i, p := range patterns {
			t.expressions = append(t.expressions, regexp.MustCompile(p.expression))
			for text := range strings.SplitSeq(p.hints, "|") {
				t.addHint(hint{text: text, pattern: 1 << i})
			}
		}
		return t
	})
}

// lazyRegexp compiles an expression on first use.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (t *patternTable) addHint(h hint) {
	switch h.text {
	case hintPosition:
		t.byPosition |= h.pattern
	case hintRuleCode:
		t.byRuleCode |= h.pattern
	default:
		bucket := t.bucketOf(h.text)
		t.hints[bucket] = append(t.hints[bucket], h)
	}
}

// bucketOf hashes the first two bytes of a text.
func (t *patternTable) bucketOf(text string) int {
	return (int(text[0])*37 + int(text[1])) % len(t.hints)
}

// match returns the kind of the first pattern that a line matches.
func (t *patternTable) match(message string) (kind lineKind, ok bool) {
	hinted := t.hinted(message)
	for i, p := range t.patterns {
		if hinted&(1<<i) != 0 && t.expressions[i].MatchString(message) {
			return p.kind, true
		}
	}
	return harmless, false
}

// hinted returns the patterns that have a hint in a line.
func (t *patternTable) hinted(message string) (found patternSet) {
	for rest := strings.ToLower(message); len(rest) >= 2; rest = rest[1:] {
		for _, h := range t.hints[t.bucketOf(rest)] {
			if strings.HasPrefix(rest, h.text) {
				found |= h.pattern
			}
		}
	}
	if hasPosition(message) {
		found |= t.byPosition
	}
	if startsWithRuleCode(message) {
		found |= t.byRuleCode
	}
	return found
}

// classify returns the kind of a line, which must have passed through withoutPrefix.
func classify(message string) lineKind {
	kind, ok := failurePatterns().match(message)
	if !ok || isBenign(message) {
		return harmless
	}
	return kind
}

func isBenign(message string) bool {
	_, ok := benignPatterns().match(message)
	return ok
}

// hasPosition reports whether a line may hold a file name followed by a line number.
func hasPosition(message string) bool {
	for {
		before, after, ok := strings.Cut(message, ":")
		if !ok || after == "" {
			return false
		}
		endsInName := before != "" && !isDigit(before[len(before)-1])
		if endsInName && (isDigit(after[0]) || after[0] == '[') {
			return true
		}
		message = after
	}
}

// startsWithRuleCode reports whether the first word may be a linter's rule, such as F401.
func startsWithRuleCode(message string) bool {
	word, _, _ := strings.Cut(message, " ")
	return word != "" && !isDigit(word[0]) && isDigit(word[len(word)-1])
}

// withoutPrefix drops the step and the seconds that docker build puts before each line
// ("#8 1.25 "), so that the tool inside is recognised, and its echo too.
func withoutPrefix(text string) string {
	step, rest, ok := strings.Cut(text, " ")
	if ok && len(step) > 1 && step[0] == '#' && isDigit(step[1]) {
		text = rest
	}

	seconds, rest, ok := strings.Cut(text, " ")
	if ok && strings.Trim(seconds, "0123456789") == "." {
		text = rest
	}
	return text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
