package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// node is a value in a document, and how to indent what is added to it.
type node struct {
	*hujson.Value
	indent, indentStep string
}

func (n node) child(v *hujson.Value) node { return node{v, n.indent + n.indentStep, n.indentStep} }

// compact is the value without spacing or comments.
func (n node) compact() string {
	bare := n.Clone()
	bare.Minimize()
	return bare.String()
}

// set replaces the value with one of ours, given as compact JSON.
func (n node) set(compact string) {
	if n.compact() != compact {
		parsed, _ := hujson.Parse([]byte(encode(json.RawMessage(compact), n.indent, n.indentStep)))
		n.Value.Value = parsed.Value
	}
}

// merge sets each member of one of our objects, and of the objects in it.
func (n node) merge(compact string) {
	parsed, _ := hujson.Parse([]byte(compact))
	for _, m := range parsed.Value.(*hujson.Object).Members {
		target, ok := n.member(keyOf(m))
		if !ok {
			target = n.add(keyOf(m))
		}
		if target.Value.Value.Kind() == '{' && m.Value.Value.Kind() == '{' {
			target.merge(m.Value.String())
		} else {
			target.set(m.Value.String())
		}
	}
}

func keyOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// member is the last one of that name, which is the one that a harness reads.
func (n node) member(key string) (node, bool) {
	if object, ok := n.Value.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if keyOf(m) == key {
				return n.child(&object.Members[i].Value), true
			}
		}
	}
	return node{}, false
}

func (n node) elements() (all []node) {
	if array, ok := n.Value.Value.(*hujson.Array); ok {
		for i := range array.Elements {
			all = append(all, n.child(&array.Elements[i]))
		}
	}
	return all
}

// editMember edits a member, which starts as empty if it is missing and is dropped
// if the edit leaves nothing in it.
func (n node) editMember(key, empty string, edit func(node) error) error {
	inner, ok := n.member(key)
	if !ok {
		inner = n.add(key)
	}
	before := inner.compact()
	if before == "null" {
		inner.set(empty)
	} else if before[0] != empty[0] {
		return fmt.Errorf("%q is not of the form %s", key, empty)
	}
	err := edit(inner)
	if inner.compact() == empty && before != empty {
		n.drop(key)
	}
	return err
}

// add appends a null on a line of its own, to an object under key or to an array.
func (n node) add(key string) node {
	null := hujson.Value{Value: hujson.Literal("null")}
	if n.trailingComma() {
		null.AfterExtra = hujson.Extra{}
	}
	if object, ok := n.Value.Value.(*hujson.Object); ok {
		null.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: n.openLine(&object.AfterExtra, len(object.Members)), Value: hujson.String(key)}
		object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: null})
		return n.child(&object.Members[len(object.Members)-1].Value)
	}
	array := n.Value.Value.(*hujson.Array)
	null.BeforeExtra = n.openLine(&array.AfterExtra, len(array.Elements))
	array.Elements = append(array.Elements, null)
	return n.child(&array.Elements[len(array.Elements)-1])
}

// openLine is the space before a new last entry. A comment at the end stays with
// the entry that it follows.
func (n node) openLine(end *hujson.Extra, entries int) hujson.Extra {
	comments := bytes.TrimRight(*end, " \t\r\n")
	line := slices.Concat(comments, []byte("\n"+n.indent+n.indentStep))
	if *end = (*end)[len(comments):]; entries == 0 {
		*end = hujson.Extra("\n" + n.indent)
	}
	return line
}

// last is the last value in an object or array, and the space before its end.
func (n node) last() (*hujson.Value, *hujson.Extra) {
	if object, ok := n.Value.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		return &object.Members[len(object.Members)-1].Value, &object.AfterExtra
	}
	if array, ok := n.Value.Value.(*hujson.Array); ok && len(array.Elements) > 0 {
		return &array.Elements[len(array.Elements)-1], &array.AfterExtra
	}
	return nil, nil
}

// trailingComma goes by hujson's rule: any space after the last value, even none, means one.
func (n node) trailingComma() bool {
	last, _ := n.last()
	return last != nil && last.AfterExtra != nil
}

func (n node) setTrailingComma(comma bool) {
	switch last, end := n.last(); {
	case last == nil:
	case comma:
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	default:
		*end, last.AfterExtra = slices.Concat(last.AfterExtra, *end), nil
	}
}

func (n node) drop(key string) {
	defer n.setTrailingComma(n.trailingComma())
	object := n.Value.Value.(*hujson.Object)
	object.Members = removeEntries(object.Members, &object.AfterExtra, func(m *hujson.ObjectMember) (*hujson.Extra, bool) {
		return &m.Name.BeforeExtra, keyOf(*m) == key
	})
}

func (n node) filter(keep func(node) bool) {
	defer n.setTrailingComma(n.trailingComma())
	array := n.Value.Value.(*hujson.Array)
	array.Elements = removeEntries(array.Elements, &array.AfterExtra, func(v *hujson.Value) (*hujson.Extra, bool) {
		return &v.BeforeExtra, !keep(n.child(v))
	})
}

// removeEntries takes entries out of an object or array, and keeps the comments before
// them. judge gives the space before an entry, and whether the entry goes.
func removeEntries[T any](entries []T, end *hujson.Extra, judge func(*T) (*hujson.Extra, bool)) (kept []T) {
	var comments []byte
	carry := func(to *hujson.Extra) {
		if len(comments) > 0 && !bytes.HasPrefix(*to, []byte("\n")) {
			comments = append(comments, '\n')
		}
		*to, comments = slices.Concat(comments, *to), nil
	}
	for i := range entries {
		if before, goes := judge(&entries[i]); goes {
			comments = append(comments, bytes.TrimRight(*before, " \t\r\n")...)
		} else {
			carry(before)
			kept = append(kept, entries[i])
		}
	}
	if carry(end); len(kept) == 0 && len(entries) > 0 && len(bytes.TrimSpace(*end)) == 0 {
		*end = nil
	}
	return kept
}
