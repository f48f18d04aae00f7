// Package agentmsg writes a message between agents into a comment, and parses it back out. It does no I/O.
//
// A message is a hidden header of up to four fields (from, to, type and re), followed by prose. Whatever else
// this tool needs goes in a second hidden comment, the Meta, which other readers may ignore:
//
//	<!-- agent-msg
//	from: planner
//	to: builder
//	type: request
//	-->
//	<!-- gh-monitor key=5d41402a -->
//	Please add a test for the retry.
package agentmsg

import (
	"strings"
	"time"

	"gh-monitor/cycle/ref"
)

// Any is the recipient that stands for every agent.
const Any = "any"

// Type is what a message is for.
type Type string

// The types of message.
const (
	Request  Type = "request"
	Response Type = "response"
	Status   Type = "status"
	Handoff  Type = "handoff"
	Done     Type = "done"
)

// TypeList names the types for help and errors.
const TypeList = "request, response, status, handoff or done"

// ParseType parses a type in any letter case.
func ParseType(text string) (Type, bool) {
	switch t := Type(strings.ToLower(strings.TrimSpace(text))); t {
	case Request, Response, Status, Handoff, Done:
		return t, true
	}
	return "", false
}

// Asks reports whether a message of this type is owed an answer.
func (t Type) Asks() bool { return t == Request || t == Handoff }

// Role refines a type in ways that the header cannot say.
type Role string

// The roles.
const (
	// Decline is a response that refuses a request.
	Decline Role = "decline"
	// Question is a response that asks the request's sender something.
	Question Role = "question"
	// Accept is a response that accepts a handoff.
	Accept Role = "accept"
	// Claim is a status by which an agent takes a request that was sent to Any.
	Claim Role = "claim"
	// Working is a status that says that the answer to a request is on its way.
	Working Role = "working"
	// Cancel is a status by which a sender withdraws its request.
	Cancel Role = "cancel"
	// Stopping is a done message from an agent that stops and knows of no open request. It ends no
	// request, since one that is open was sent at the same moment, and its sender is still waiting.
	Stopping Role = "stopping"
)

// MaxETA is the longest estimate, so that no status can silence a request for good.
const MaxETA = 7 * ref.Day

// Header is the part that every agent understands. Ids are in lower case, and To may be a PersonID.
type Header struct {
	From string
	To   string
	Type Type
	Re   string
}

// Meta is the second hidden comment.
type Meta struct {
	// Key is the same for every attempt at one post, so that a retry can find an earlier attempt.
	Key string
	// By is the agent that posted a comment which has no header.
	By   string
	Role Role
	// Exclusive marks a request that only the agent with the winning claim may carry out.
	Exclusive bool
	// Blocked marks a status that says that its sender cannot continue.
	Blocked bool
	// Abandoned marks a decline that an agent posts because it is stopping.
	Abandoned bool
	// Subscribed marks the acceptance of a pull request's handoff by an agent that now follows it.
	Subscribed bool
	// ETA is how long after a Working status the answer is expected, or zero if that is not known.
	ETA time.Duration
	// Byline is set if the comment starts with a visible line that names its sender, recipient and type.
	Byline bool
	Deliverable
}

// Deliverable is what a handoff hands over.
type Deliverable struct {
	Pull   bool
	Branch string
	Files  []string
}

// Named reports whether the handoff names anything.
func (d Deliverable) Named() bool { return d.Pull || d.Branch != "" || len(d.Files) > 0 }

// Message is a parsed comment. Plain prose has the zero Header.
type Message struct {
	Header
	Meta
	Body string
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Tidy removes what editors and forges change without changing the meaning:
// line endings, a byte order mark, and blank lines around the text.
func Tidy(text string) string {
	text = strings.TrimRight(lineEndings.Replace(text), " \t\n")

	// The first line keeps its indentation, which has a meaning in Markdown.
	content := strings.TrimLeft(text, " \t\n\ufeff")
	leadingSpace := text[:len(text)-len(content)]
	indent := leadingSpace[strings.LastIndexByte(leadingSpace, '\n')+1:]
	indent = strings.ReplaceAll(indent, "\ufeff", "")

	return strings.TrimRight(indent+content, " \t")
}
