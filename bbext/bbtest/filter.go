package bbtest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	filterToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[()]|[!<>]?=|[<>]|[^\s()"=!<>]+|\S`)
	escaped     = regexp.MustCompile(`\\(.)`)
	// relations holds the results of compare that satisfy each operator.
	relations = map[string][2]int{"=": {0, 0}, "!=": {-1, 1}, "<": {-1, -1}, "<=": {-1, 0}, ">": {1, 1}, ">=": {0, 1}}
)

type predicate func(object) bool

// filterParser reads the part of the `q` language that compares fields with
// strings and numbers under AND, OR and brackets. It refuses the rest.
type filterParser struct {
	tokens []string
	bad    bool
}

func parseFilter(q string) (keep predicate, ok bool) {
	p := filterParser{tokens: filterToken.FindAllString(q, -1)}
	keep = p.either()
	return keep, !p.bad && len(p.tokens) == 0
}

func (p *filterParser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *filterParser) accept(token string) bool {
	return len(p.tokens) > 0 && strings.EqualFold(p.tokens[0], token) && p.next() != ""
}

func (p *filterParser) either() predicate {
	left := p.both()
	if !p.accept("OR") {
		return left
	}
	right := p.either()
	return func(row object) bool { return left(row) || right(row) }
}

func (p *filterParser) both() predicate {
	left := p.term()
	if !p.accept("AND") {
		return left
	}
	right := p.both()
	return func(row object) bool { return left(row) && right(row) }
}

func (p *filterParser) term() predicate {
	if p.accept("(") {
		inner := p.either()
		p.bad = !p.accept(")") || p.bad
		return inner
	}
	field, operator, value := p.next(), p.next(), p.next()
	relation, known := relations[operator]
	if len(value) > 1 && value[0] == '"' {
		value = escaped.ReplaceAllString(value[1:len(value)-1], "$1")
	} else if _, err := strconv.Atoi(value); err != nil {
		known = false
	}
	p.bad = p.bad || !known
	return func(row object) bool {
		order := compare(lookup(row, field), value)
		return order == relation[0] || order == relation[1]
	}
}

func lookup(row object, path string) string {
	var value any = row
	for key := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[key]
	}
	return fmt.Sprint(value)
}

func compare(a, b string) int {
	x, errA := strconv.Atoi(a)
	y, errB := strconv.Atoi(b)
	if errA == nil && errB == nil {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a, b)
}
