package agentmsg

import (
	"errors"
	"fmt"
	"strings"
)

// MaxBytes is the longest comment that can be a message.
const MaxBytes = 512 << 10

// Parse returns the message in a comment. A comment without a header is prose, for which it returns
// the zero Header and no error. The exception is this tool's reply to a person, whose Header is
// filled in from the Meta. For a malformed header the error gives the cause without quoting the
// comment, and the message holds whichever ids could be read.
func Parse(comment string) (Message, error) {
	body := Tidy(comment)
	if !headerOpener.MatchString(body) {
		return parseAroundHeader(Header{}, "", body), nil
	}
	if len(body) > MaxBytes {
		return Message{}, fmt.Errorf("the comment is longer than %d KiB", MaxBytes>>10)
	}

	headers, indented, err := locateHeaders(body)
	switch {
	case err != nil:
		return Message{Body: body}, err
	case len(headers) == 0 && indented:
		return Message{Body: body}, errors.New("the header is indented as code")
	case len(headers) == 0:
		return parseAroundHeader(Header{}, "", body), nil
	case len(headers) > 1:
		return Message{Body: body}, errors.New("more than one header")
	}

	fields, after, closed := strings.Cut(body[headers[0].end:], "-->")
	if !closed || strings.Contains(fields, "<!--") {
		return Message{Body: body}, errors.New("the header is not closed")
	}
	header, err := parseHeader(fields)
	return parseAroundHeader(header, body[:headers[0].start], after), err
}

// parseAroundHeader returns the message that has this header, and this text before and after it.
func parseAroundHeader(h Header, before, after string) Message {
	m := Message{Header: h}
	values, after, hasMeta := cutMeta(after)
	if hasMeta {
		m.Meta = parseMeta(values)
		m = applyPersonRouting(m, values)
	}
	if values.Has("escaped") {
		after = escapedHeaderStart.ReplaceAllString(after, `<$1`)
	}
	if h.From != "" {
		after = strings.TrimLeft(after, " \t")
	}

	m.Body = m.withoutPreamble(Tidy(after))
	before = Tidy(before)
	if before != "" {
		m.Body = Tidy(before + "\n\n" + m.Body)
	}
	return m
}
