package agentmsg

import (
	"net/url"
	"strings"

	"gh-monitor/cycle/ref"
)

const metaOpener = "<!-- gh-monitor "

// formatMeta returns the second hidden comment.
func formatMeta(m Message, escaped bool) string {
	var fields strings.Builder
	field := func(name, value string) {
		if value != "" {
			fields.WriteString(name + "=" + url.QueryEscape(value) + " ")
		}
	}
	flag := func(name string, set bool) {
		if set {
			field(name, "1")
		}
	}

	field("key", m.Key)
	if m.isProseReply() {
		field("by", m.From)
		field("to", PersonLogin(m.To))
		field("type", string(m.Type))
		field("re", m.Re)
	} else {
		field("by", m.By)
		flag("person", IsPerson(m.To))
	}

	field("kind", string(m.Role))
	flag("exclusive", m.Exclusive)
	flag("blocked", m.Blocked)
	flag("abandoned", m.Abandoned)
	flag("subscribed", m.Subscribed)
	if m.ETA > 0 {
		field("eta", ref.Duration(m.ETA))
	}

	flag("pr", m.Pull)
	field("branch", m.Branch)
	for _, file := range m.Files {
		field("file", file)
	}

	flag("byline", m.Byline)
	flag("escaped", escaped)
	return metaOpener + fields.String() + "-->\n"
}

// cutMeta splits the second hidden comment off the start of a text. It counts only
// if it comes before all prose, so that a body cannot forge one.
func cutMeta(text string) (values url.Values, rest string, found bool) {
	inside, opened := strings.CutPrefix(strings.TrimLeft(text, " \t\n"), metaOpener)
	fields, rest, closed := strings.Cut(inside, "-->")
	if !opened || !closed {
		return nil, text, false
	}

	// A field that cannot be decoded is left out, as an unknown one is.
	values, _ = url.ParseQuery(strings.Join(strings.Fields(fields), "&"))
	return values, rest, true
}

func parseMeta(values url.Values) Meta {
	meta := Meta{
		Key:         values.Get("key"),
		By:          values.Get("by"),
		Exclusive:   values.Has("exclusive"),
		Blocked:     values.Has("blocked"),
		Byline:      values.Has("byline"),
		Deliverable: Deliverable{Pull: values.Has("pr"), Branch: values.Get("branch"), Files: values["file"]},
	}

	switch role := Role(values.Get("kind")); role {
	case Decline, Question, Accept, Claim, Working, Cancel, Stopping:
		meta.Role = role
	}
	meta.Abandoned = meta.Role == Decline && values.Has("abandoned")
	meta.Subscribed = values.Has("subscribed")
	if eta, err := ref.ParseDuration(values.Get("eta")); err == nil && meta.Role == Working {
		meta.ETA = min(eta, MaxETA)
	}
	return meta
}

// applyPersonRouting completes the routing of a message to a person from its second comment.
func applyPersonRouting(m Message, values url.Values) Message {
	if m.Header != (Header{}) {
		if values.Has("person") && m.To != "" {
			m.To = PersonID(m.To)
		}
		return m
	}

	// Without a header it may be a reply to a person, which has all its routing here.
	from, fromErr := ParseID(m.By)
	login, loginErr := ParseRecipient(values.Get("to"))
	kind, known := ParseType(values.Get("type"))
	reply := Message{
		Header: Header{From: from, To: PersonID(login), Type: kind, Re: cleanLink(values.Get("re"))},
		Meta:   m.Meta,
	}
	if fromErr != nil || loginErr != nil || !known || !reply.isProseReply() {
		return m
	}
	reply.By = ""
	return reply
}
