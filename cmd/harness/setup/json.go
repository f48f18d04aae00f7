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
type jsonDialect bool

const (
	strictJSON    jsonDialect = false
	commentedJSON jsonDialect = true
)

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// editJSON changes a document in place: its order, spacing and comments stay.
func (w Wiring) editJSON(kind jsonDialect, edits ...func(node) error) func(string) (string, error) {
	return func(text string) (string, error) {
		source := text
		if strings.TrimSpace(text) == "" {
			source = "{}\n"
		}
		if err := checkJSONLimits(source); err != nil {
			return "", err
		}
		doc, err := hujson.Parse([]byte(source))
		switch {
		case err != nil:
			return "", fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
		case kind == strictJSON && !doc.IsStandard():
			return "", errors.New("it has a comment or a trailing comma, which this harness does not read")
		case doc.Value.Kind() != '{':
			return "", errors.New("it is not a JSON object")
		}
		root := node{Value: &doc, indentStep: "  "}
		if m := firstIndent.FindStringSubmatch(source); m != nil {
			root.indentStep = m[1]
		}
		before := root.compact()
		for _, edit := range edits {
			if err := edit(root); err != nil {
				return "", err
			}
		}
		switch edited := doc.String(); {
		case root.compact() == before:
			return text, nil
		case strings.TrimSpace(edited) == "{}":
			return "", nil
		default:
			return edited, nil
		}
	}
}

// encode is for our own values, which cannot fail.
func encode[T any](value T, prefix, indent string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value)
	return strings.TrimSpace(b.String())
}
