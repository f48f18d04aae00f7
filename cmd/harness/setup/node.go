package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// node is a value in a JSON document, with what is needed to indent whatever is added to it.
type node struct {
	value *hujson.Value
	// indent is that of the value's own line, and indentStep is what each level adds.
	indent, indentStep string
}

func (n node) child(value *hujson.Value) node {
	return node{value: value, indent: n.indent + n.indentStep, indentStep: n.indentStep}
}

// kind returns the first character of the value's type, such as '{' or '"'.
func (n node) kind() hujson.Kind { return n.value.Value.Kind() }

// compact returns the value as JSON without spacing or comments.
func (n node) compact() string {
	bare := n.value.Clone()
	bare.Minimize()
	return bare.String()
}

// set replaces the value with one of ours, given as compact JSON. An equal value keeps its layout.
func (n node) set(compact string) {
	if n.compact() != compact {
		parsed, _ := hujson.Parse([]byte(encode(json.RawMessage(compact), n.indent, n.indentStep)))
		n.value.Value = parsed.Value
	}
}

// merge sets each member of one of our objects, and merges the objects among them in turn. Other members stay.
func (n node) merge(compact string) {
	parsed, _ := hujson.Parse([]byte(compact))
	for _, m := range parsed.Value.(*hujson.Object).Members {
		target, ok := n.member(keyOf(m))
		if !ok {
			target = n.add(keyOf(m))
		}
		if target.kind() == '{' && m.Value.Value.Kind() == '{' {
			target.merge(m.Value.String())
		} else {
			target.set(m.Value.String())
		}
	}
}

func keyOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// member returns an object's last member of that name, which is the one that a harness reads.
func (n node) member(key string) (node, bool) {
	if object, ok := n.value.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if keyOf(m) == key {
				return n.child(&object.Members[i].Value), true
			}
		}
	}
	return node{}, false
}

// elements returns the elements of an array, or none for any other value.
func (n node) elements() (all []node) {
	if array, ok := n.value.Value.(*hujson.Array); ok {
		for i := range array.Elements {
			all = append(all, n.child(&array.Elements[i]))
		}
	}
	return all
}

// editMember edits an object's member. empty is "{}" or "[]": a missing member starts as that, and a member
// that the edit reduces to that is dropped.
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

// add appends a null on a line of its own, and returns it. key is its name in an object, and is
// ignored in an array.
func (n node) add(key string) node {
	null := hujson.Value{Value: hujson.Literal("null")}
	if n.trailingComma() {
		null.AfterExtra = hujson.Extra{}
	}

	if object, ok := n.value.Value.(*hujson.Object); ok {
		null.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{Value: hujson.String(key)}
		name.BeforeExtra = n.openLine(&object.AfterExtra, len(object.Members))
		object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: null})
		return n.child(&object.Members[len(object.Members)-1].Value)
	}

	array := n.value.Value.(*hujson.Array)
	null.BeforeExtra = n.openLine(&array.AfterExtra, len(array.Elements))
	array.Elements = append(array.Elements, null)
	return n.child(&array.Elements[len(array.Elements)-1])
}

// openLine returns the space to put before a new last entry. end is the space before the closing bracket. A
// comment there is moved into the result, so that it stays with the entry that it follows.
func (n node) openLine(end *hujson.Extra, entries int) hujson.Extra {
	comments := bytes.TrimRight(*end, " \t\r\n")
	line := slices.Concat(comments, []byte("\n"+n.indent+n.indentStep))

	if entries == 0 {
		*end = hujson.Extra("\n" + n.indent)
	} else {
		*end = (*end)[len(comments):]
	}
	return line
}

// last returns the last value in an object or array, and the space before its closing bracket.
// Both are nil if it is empty.
func (n node) last() (*hujson.Value, *hujson.Extra) {
	if object, ok := n.value.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		return &object.Members[len(object.Members)-1].Value, &object.AfterExtra
	}
	if array, ok := n.value.Value.(*hujson.Array); ok && len(array.Elements) > 0 {
		return &array.Elements[len(array.Elements)-1], &array.AfterExtra
	}
	return nil, nil
}

// trailingComma reports whether the last entry has a comma after it. hujson shows that by a space after the
// last value that is not nil, even if it is empty.
func (n node) trailingComma() bool {
	last, _ := n.last()
	return last != nil && last.AfterExtra != nil
}

func (n node) setTrailingComma(comma bool) {
	last, end := n.last()
	if last == nil {
		return
	}

	if comma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		*end = slices.Concat(last.AfterExtra, *end)
		last.AfterExtra = nil
	}
}

// drop removes an object's members of that name.
func (n node) drop(key string) {
	hadComma := n.trailingComma()
	object := n.value.Value.(*hujson.Object)
	inspect := func(m *hujson.ObjectMember) (*hujson.Extra, bool) { return &m.Name.BeforeExtra, keyOf(*m) == key }
	object.Members = removeEntries(object.Members, &object.AfterExtra, inspect)
	n.setTrailingComma(hadComma)
}

// filter removes the elements of an array for which keep returns false.
func (n node) filter(keep func(node) bool) {
	hadComma := n.trailingComma()
	array := n.value.Value.(*hujson.Array)
	inspect := func(v *hujson.Value) (*hujson.Extra, bool) { return &v.BeforeExtra, !keep(n.child(v)) }
	array.Elements = removeEntries(array.Elements, &array.AfterExtra, inspect)
	n.setTrailingComma(hadComma)
}

// removeEntries takes entries out of an object or array, but keeps the comments before them. end is the space
// before the closing bracket. inspect returns the space before an entry, and whether to remove it.
func removeEntries[T any](
	entries []T, end *hujson.Extra, inspect func(*T) (before *hujson.Extra, remove bool),
) (kept []T) {
	var comments []byte // those of the entries that were removed since the last that was kept
	moveCommentsTo := func(space *hujson.Extra) {
		if len(comments) > 0 && !bytes.HasPrefix(*space, []byte("\n")) {
			comments = append(comments, '\n')
		}
		*space = slices.Concat(comments, *space)
		comments = nil
	}

	for i := range entries {
		before, remove := inspect(&entries[i])
		if remove {
			comments = append(comments, bytes.TrimRight(*before, " \t\r\n")...)
			continue
		}
		moveCommentsTo(before)
		kept = append(kept, entries[i])
	}
	moveCommentsTo(end)

	emptied := len(kept) == 0 && len(entries) > 0
	if emptied && len(bytes.TrimSpace(*end)) == 0 {
		*end = nil
	}
	return kept
}
