package bbtest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	filterToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[()]|[!<>]?=|[<>]|[^\s()"=!<>]+|\S`)
	escaped     = regexp.MustCompile(`\\(.)`)
	// relations holds the results of compare that satisfy each operator.
	relations = map[string][]int{"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
)

type predicate func(object) bool

// filterParser reads the part of the `q` language that compares fields with
// strings and numbers under AND, OR and brackets. It refuses the rest.
type filterParser struct {
	tokens  []string
	invalid bool
}

// parseFilter turns the `q` parameter into a predicate. ok is false if q is malformed or not modelled.
func parseFilter(q string) (keep predicate, ok bool) {
	p := filterParser{tokens: filterToken.FindAllString(q, -1)}
	keep = p.parseOr()
	return keep, !p.invalid && len(p.tokens) == 0
}

// next consumes a token. It returns "" at the end.
func (p *filterParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

// accept consumes the next token if it is the given one, and reports whether it did.
func (p *filterParser) accept(token string) bool {
	if len(p.tokens) == 0 || !strings.EqualFold(p.tokens[0], token) {
		return false
	}
	p.next()
	return true
}

func (p *filterParser) parseOr() predicate {
	left := p.parseAnd()
	if !p.accept("OR") {
		return left
	}
	right := p.parseOr()
	return func(row object) bool { return left(row) || right(row) }
}

func (p *filterParser) parseAnd() predicate {
	left := p.parseTerm()
	if !p.accept("AND") {
		return left
	}
	right := p.parseAnd()
	return func(row object) bool { return left(row) && right(row) }
}

// parseTerm reads an expression in brackets, or one comparison.
func (p *filterParser) parseTerm() predicate {
	if p.accept("(") {
		inner := p.parseOr()
		closed := p.accept(")")
		if !closed {
			p.invalid = true
		}
		return inner
	}

	field := p.next()
	orders, known := relations[p.next()]
	if !known {
		p.invalid = true
	}
	value := p.parseValue()
	return func(row object) bool { return slices.Contains(orders, compare(fieldAt(row, field), value)) }
}

// parseValue reads a quoted string or an integer.
func (p *filterParser) parseValue() string {
	value := p.next()
	if len(value) > 1 && value[0] == '"' {
		return escaped.ReplaceAllString(value[1:len(value)-1], "$1")
	}
	if _, err := strconv.Atoi(value); err != nil {
		p.invalid = true
	}
	return value
}

// fieldAt returns the value at a dotted path, as text.
func fieldAt(row object, path string) string {
	var value any = row
	for key := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[key]
	}
	return fmt.Sprint(value)
}

// compare orders two values as integers if both are integers, and otherwise as text.
func compare(a, b string) int {
	x, errA := strconv.Atoi(a)
	y, errB := strconv.Atoi(b)
	if errA == nil && errB == nil {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a, b)
}
