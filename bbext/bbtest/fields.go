package bbtest

import (
	"slices"
	"strings"
)

// selectFields trims a reply as the `fields` parameter asks: "-PATH" drops a field, and plain paths keep only
// those fields. A "+" that the client did not escape arrives as a space, and so makes a plain path that
// matches nothing.
func (w *World) selectFields(body object, fields string) object {
	var keep []string
	for term := range strings.SplitSeq(fields, ",") {
		if path, drop := strings.CutPrefix(term, "-"); drop {
			prune(body, "", func(at string) bool { return at == path })
		} else if term != "" && term[0] != '+' {
			keep = append(keep, strings.TrimSuffix(term, ".*"))
		}
	}

	if len(keep) == 0 || slices.Contains(keep, "*") {
		return body
	}
	if w.quirks.NextSurvivesFields {
		keep = append(keep, "next")
	}

	prune(body, "", func(at string) bool {
		return !slices.ContainsFunc(keep, func(k string) bool {
			return strings.HasPrefix(k+".", at+".") || strings.HasPrefix(at, k+".")
		})
	})
	return body
}

// prune deletes every field whose dotted path drop accepts, at any depth.
func prune(value any, prefix string, drop func(path string) bool) {
	switch v := value.(type) {
	case []object:
		for _, row := range v {
			prune(row, prefix, drop)
		}
	case object:
		for key, child := range v {
			if drop(prefix + key) {
				delete(v, key)
			} else {
				prune(child, prefix+key+".", drop)
			}
		}
	}
}
