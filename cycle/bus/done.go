package bus

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
)

// ended reports whether a done message has ended a request for one recipient.
func (t Thread) ended(request Message, recipient string) bool {
	return t.lastEnding.between(request, recipient)
}

// direction is a sender and a recipient.
type direction struct{ from, to string }

// doneIndex holds the latest done message in each direction.
type doneIndex map[direction]Message

// between reports whether the sender of m or the recipient has sent the other a done message since m.
func (dones doneIndex) between(m Message, recipient string) bool {
	return dones.sentSince(m.From, recipient, m) || dones.sentSince(recipient, m.From, m)
}

// sentSince reports whether an agent has sent a done message to a peer, or to all agents, since a message.
func (dones doneIndex) sentSince(agent, peer string, since Message) bool {
	return slices.ContainsFunc([]string{peer, agentmsg.Any}, func(to string) bool {
		done, ok := dones[direction{from: agent, to: to}]
		return ok && comparePosted(done, since) > 0
	})
}
