package ghtest

import (
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

// args holds a field's arguments, or the fields of an input object, as they were decoded.
type args map[string]any

func (a args) text(name string) string {
	s, _ := a[name].(string)
	return s
}

func (a args) flag(name string) bool { return a[name] == true }

func (a args) integer(name string) (n int, given bool) {
	switch v := a[name].(type) {
	case int64:
		return int(v), true
	case float64:
		return int(v), true
	}
	return 0, false
}

// texts returns a list argument. As in GraphQL, a single value counts as a list of one.
func (a args) texts(name string) []string {
	list, isList := a[name].([]any)
	if !isList && a[name] != nil {
		list = []any{a[name]}
	}
	return mapSlice(list, func(v any) string {
		s, _ := v.(string)
		return s
	})
}

// allows reports whether a filter is absent or holds the value.
func (a args) allows(name, value string) bool {
	return a[name] == nil || slices.Contains(a.texts(name), value)
}

// input returns an argument that is an input object, or nil.
func (a args) input(name string) args {
	m, _ := a[name].(map[string]any)
	return m
}

func (q *query) arguments(list ast.ArgumentList) args {
	out := args{}
	for _, argument := range list {
		out[argument.Name], _ = argument.Value.Value(q.variables)
	}
	return out
}
