package bus

import (
	"maps"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

// The labels that this tool sets.
const (
	AwaitingLabel = "agent/awaiting-reply"
	BlockedLabel  = "agent/blocked"
)

// Labels returns the labels that the item should have. The messages of the agents that have left do not count.
func (t Thread) Labels(left []string) []string {
	messages := filter(t.Messages, func(m Message) bool { return !slices.Contains(left, m.From) })

	var labels []string
	if slices.ContainsFunc(messages, func(m Message) bool { return m.Type.Asks() && t.Unanswered(m) }) {
		labels = append(labels, AwaitingLabel)
	}
	if anySenderBlocked(messages) {
		labels = append(labels, BlockedLabel)
	}
	return labels
}

// anySenderBlocked reports whether any sender's latest message says that it is blocked.
func anySenderBlocked(messages []Message) bool {
	blocked := map[string]bool{}
	for _, m := range messages {
		blocked[m.From] = m.Blocked
	}
	return slices.Contains(slices.Collect(maps.Values(blocked)), true)
}

// LabelThread returns the thread from which an item's labels are derived. It has every agent's messages,
// except the requests that people have answered. People's own requests call for no label.
func (s Self) LabelThread(known Thread, comments []ParsedComment) Thread {
	var messages []Message
	for _, parsed := range comments {
		if parsed.Verdict == Trusted {
			m := parsed.asMessage()
			m.AnsweredLocally = slices.Contains(s.Answered, m.Key())
			messages = append(messages, m)
		}
	}
	messages = append(messages, known.All()...)

	answeredByPerson := map[string]bool{}
	for _, fromPerson := range s.readPeople(known, comments) {
		for _, parsed := range fromPerson {
			answeredByPerson[forge.CommentKey(parsed.Message.Re)] = true
		}
	}

	whole := NewThread(messages...)
	affectsLabels := func(m Message) bool {
		switch {
		case !m.Type.Asks():
			return true
		case agentmsg.IsPerson(m.From):
			return whole.Standing(m, m.To) == Parked // the agent is waiting for the person
		}
		return !answeredByPerson[m.Key()]
	}
	return NewThread(filter(messages, affectsLabels)...)
}
