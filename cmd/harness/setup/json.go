package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonDialect is the kind of JSON that a harness reads.
type jsonDialect int

const (
	strictJSON jsonDialect = iota
	// commentedJSON may have comments and trailing commas.
	commentedJSON
)

// editJSON returns an editFunc that applies edits to a JSON document in place, so that its order, spacing and
// comments stay. A document that ends up empty is deleted.
func editJSON(dialect jsonDialect, edits ...func(node) error) editFunc {
	return func(text string) (string, error) {
		root, err := parseDocument(text, dialect)
		if err != nil {
			return "", err
		}

		before := root.compact()
		for _, edit := range edits {
			if err := edit(root); err != nil {
				return "", err
			}
		}
		if root.compact() == before {
			return text, nil
		}

		edited := root.value.String()
		if strings.TrimSpace(edited) == "{}" {
			return "", nil
		}
		return edited, nil
	}
}

// parseDocument parses a settings file for editing. A blank text is an empty object.
func parseDocument(text string, dialect jsonDialect) (node, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	if err := checkJSONLimits(text); err != nil {
		return node{}, err
	}

	doc, err := hujson.Parse([]byte(text))
	switch {
	case err != nil:
		return node{}, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	case dialect == strictJSON && !doc.IsStandard():
		return node{}, errors.New("it has a comment or a trailing comma, which this harness does not read")
	case doc.Value.Kind() != '{':
		return node{}, errors.New("it is not a JSON object")
	}

	root := node{value: &doc, indentStep: "  "}
	if match := firstIndent.FindStringSubmatch(text); match != nil {
		root.indentStep = match[1]
	}
	return root, nil
}

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// encode returns one of our own values as JSON, which cannot fail. prefix and indent are as for json.Indent.
func encode[T any](value T, prefix, indent string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value)
	return strings.TrimSpace(b.String())
}

// compactJSON returns one of our own values as JSON on one line.
func compactJSON[T any](value T) string { return encode(value, "", "") }
