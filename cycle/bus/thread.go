package bus

import (
	"cmp"
	"maps"
	"slices"

	"gh-monitor/cycle/agentmsg"
)

// Thread is the messages of one item, oldest first.
type Thread struct {
	Messages []Message
	// Twins are the duplicates of requests and questions. An answer to one counts for the original.
	Twins []Message

	byKey   map[string]Message
	replies map[string][]Message // by the key of the message that they answer
	// lastDone holds every kind of done message, and lastEnding only those that end requests.
	lastDone, lastEnding doneIndex
}

// NewThread orders and indexes messages. If two have the same key, the later argument is kept.
func NewThread(messages ...Message) Thread {
	t := Thread{
		byKey:      map[string]Message{},
		replies:    map[string][]Message{},
		lastDone:   doneIndex{},
		lastEnding: doneIndex{},
	}
	for _, m := range messages {
		t.byKey[m.Key()] = m
	}

	all := slices.SortedFunc(maps.Values(t.byKey), comparePosted)
	originalOf := t.findOriginals(all)
	for _, m := range all {
		if original := originalOf[m.Key()]; original != "" {
			m.Twin = original
			t.Twins = append(t.Twins, m)
			continue
		}
		m.Re = cmp.Or(originalOf[m.Re], m.Re)
		t.add(m)
	}
	return t
}

// add appends a message that is no older than the others, and indexes it.
func (t *Thread) add(m Message) {
	t.Messages = append(t.Messages, m)
	t.byKey[m.Key()] = m
	if m.Re != "" {
		t.replies[m.Re] = append(t.replies[m.Re], m)
	}

	if m.Type == agentmsg.Done {
		key := direction{from: m.From, to: m.To}
		t.lastDone[key] = m
		if m.Role != agentmsg.Stopping {
			t.lastEnding[key] = m
		}
	}
}

// All lists the messages with their duplicates.
func (t Thread) All() []Message { return slices.Concat(t.Messages, t.Twins) }

// Get finds a message by its comment key.
func (t Thread) Get(key string) (Message, bool) {
	m, ok := t.byKey[key]
	return m, ok
}

// Requests lists the requests and handoffs.
func (t Thread) Requests() []Message {
	return filter(t.Messages, func(m Message) bool { return m.Type.Asks() })
}

// Root finds the request that a message belongs to: itself, the one it answers,
// or the one whose question it answers.
func (t Thread) Root(m Message) (Message, bool) {
	const longestChain = 3 // an answer, its question and the request
	for range longestChain {
		if m.Type.Asks() {
			return m, true
		}
		m = t.byKey[m.Re]
	}
	return Message{}, false
}

// Conversation lists a request and everything that has it as Root.
func (t Thread) Conversation(request Message) []Message {
	all := []Message{request}
	for _, reply := range t.replies[request.Key()] {
		if reply.Type.Asks() {
			continue
		}
		all = append(all, reply)
		for _, answer := range t.replies[reply.Key()] {
			if !answer.Type.Asks() {
				all = append(all, answer)
			}
		}
	}
	return all
}
