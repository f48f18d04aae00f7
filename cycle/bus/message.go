package bus

import (
	"cmp"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

// Message is what the log stores of a trusted comment: its routing, without its text.
type Message struct {
	forge.Ref
	From       string        `json:"from"`
	To         string        `json:"to"`
	Type       agentmsg.Type `json:"type"`
	Re         string        `json:"re,omitempty"` // the key of the comment that it answers
	Role       agentmsg.Role `json:"role,omitempty"`
	Exclusive  bool          `json:"exclusive,omitempty"`
	Blocked    bool          `json:"blocked,omitempty"`
	Abandoned  bool          `json:"abandoned,omitempty"`
	Subscribed bool          `json:"subscribed,omitempty"`
	ETA        time.Duration `json:"eta,omitempty"`
	SendKey    string        `json:"send_key,omitempty"`
	Hash       string        `json:"hash"`
	Posted     time.Time     `json:"posted"`
	Updated    time.Time     `json:"updated"`

	// Noted is when this machine learned of it, on its own clock.
	Noted time.Time `json:"noted"`
	// Routed is set once it has had its chance to become an event. One that was
	// read only as context has not.
	Routed bool `json:"routed,omitempty"`
	// Read is set once a read has shown it, so that its absence means deletion.
	Read    bool `json:"read,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Overdue is set on a request, and on its signs of progress so far, once it has been reported as overdue.
	Overdue bool `json:"overdue,omitempty"`
	// AnsweredLocally is set on the agent's request or question to a person once the user has
	// answered it with a note. The forge shows nothing of that, so only this agent knows.
	AnsweredLocally bool `json:"answered_locally,omitempty"`
	// Twin is the key of the message that this one duplicates: a post was retried,
	// and its first attempt landed after all.
	Twin string `json:"twin,omitempty"`
}

// expectsAnswer reports whether the message is a request, a handoff or a question.
func (m Message) expectsAnswer() bool { return m.Type.Asks() || m.Role == agentmsg.Question }

// For reports whether the message is addressed to the agent by someone else.
func (m Message) For(agent string) bool {
	return m.From != agent && (m.To == agent || m.To == agentmsg.Any)
}

// Handwritten reports whether the message is a response that this tool did not
// post. Nothing then says whether it is a result, a decline or a question.
func (m Message) Handwritten() bool {
	return m.Type == agentmsg.Response && m.SendKey == "" && m.Role == ""
}

// isStatus reports whether the message is a status with that role.
func (m Message) isStatus(role agentmsg.Role) bool {
	return m.Type == agentmsg.Status && m.Role == role
}

// comparePosted orders messages by the time at which they were posted, then by kind of comment and by id.
func comparePosted(a, b Message) int {
	return cmp.Or(
		a.Posted.Compare(b.Posted),
		cmp.Compare(kindOrder(a.Kind), kindOrder(b.Kind)),
		cmp.Compare(a.ID, b.ID),
	)
}

// kindOrder sorts the comments of one second by kind, with an item's description first.
func kindOrder(kind forge.Kind) forge.Kind {
	if kind == forge.Description {
		return ""
	}
	return kind
}
