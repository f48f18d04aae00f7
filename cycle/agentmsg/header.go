package agentmsg

import (
	"errors"
	"regexp"
	"strings"
)

// Agents also write headers by hand, so the parser accepts YAML, JSON and Markdown habits.
var (
	fieldName    = regexp.MustCompile(`(?i)(?:^|[\s,;|{])["'*]*(from|to|type|re)["'*]*\s*[:=：]`)
	anyField     = regexp.MustCompile(`[\s,;|]+[A-Za-z][\w-]*:\s.*$`)
	markdownLink = regexp.MustCompile(`^\[[^\]]*\]\((.*)\)$`)
	oddSpaces    = strings.NewReplacer("\u00a0", " ", "\u3000", " ", "\u200b", "", "\ufeff", "")
)

// rawHeader holds the four values as written.
type rawHeader struct{ from, to, kind, re string }

// parseHeader parses and validates the text inside a header. With an error it also returns the fields that were valid.
func parseHeader(text string) (Header, error) {
	if !strings.Contains(text, "\n") && strings.Contains(text, `\n`) {
		return Header{}, errors.New(`line breaks were sent as \n`)
	}

	raw, repeated := readFields(oddSpaces.Replace(text))

	var h Header
	var fromErr, toErr error
	var known bool
	h.From, fromErr = ParseID(raw.from)
	h.To, toErr = ParseRecipient(raw.to)
	h.Type, known = ParseType(raw.kind)
	h.Re = cleanLink(raw.re)

	switch {
	case repeated != "":
		return Header{}, errors.New(repeated + " is given twice")
	case raw.from == "":
		return h, errors.New("from is missing")
	case raw.to == "":
		return h, errors.New("to is missing")
	case raw.kind == "":
		return h, errors.New("type is missing")
	case fromErr != nil:
		return h, errors.New("from is not an agent id")
	case toErr != nil && strings.ContainsAny(raw.to, ", ;"):
		return h, errors.New("to takes one id")
	case toErr != nil:
		return h, errors.New("to is not an agent id")
	case !known:
		return h, errors.New("unknown type")
	case h.Type == Response && h.Re == "":
		return h, errors.New("re is missing")
	}
	return h, nil
}

// readFields returns the values in a header, and the name of a field that has two different values, if any does.
func readFields(text string) (raw rawHeader, repeated string) {
	slots := map[string]*string{"from": &raw.from, "to": &raw.to, "type": &raw.kind, "re": &raw.re}
	oneLine := !strings.Contains(strings.TrimSpace(text), "\n")

	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t-*:{")
		matches := fieldName.FindAllStringSubmatchIndex(line, -1)
		if len(matches) == 0 {
			continue
		}
		// Skip a line that starts with an unknown field, whose value may well contain "to:".
		startsWithField := matches[0][0] == 0
		if !startsWithField && !oneLine {
			continue
		}

		for i, match := range matches {
			valueEnd := len(line)
			if i+1 < len(matches) {
				valueEnd = matches[i+1][0]
			}
			name := strings.ToLower(line[match[2]:match[3]])
			value := cleanValue(line[match[1]:valueEnd])

			if slot := slots[name]; *slot == "" {
				*slot = value
			} else if !strings.EqualFold(*slot, value) {
				repeated = name
			}
		}
	}
	return raw, repeated
}

// cleanValue returns a value without quotes, a trailing comment, or unknown fields that follow on the same line.
func cleanValue(value string) string {
	value = anyField.ReplaceAllString(strings.TrimSpace(value), "")
	value, _, _ = strings.Cut(value, " # ")
	return strings.Trim(value, " \t,;|}*\"'`“”‘’")
}

// cleanLink returns the URL in the value of re, or "" for the placeholders that people write when there is none.
func cleanLink(value string) string {
	if m := markdownLink.FindStringSubmatch(value); m != nil {
		value = m[1]
	}
	words := strings.Fields(value)
	if len(words) == 0 || !strings.ContainsAny(words[0], "0123456789") {
		return ""
	}
	return strings.Trim(words[0], "<>")
}
