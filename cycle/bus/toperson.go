package bus

import (
	"fmt"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
)

// AsksPerson reports whether the message is a request or a question to a person.
func (m Message) AsksPerson() bool {
	return agentmsg.IsPerson(m.To) && m.expectsAnswer()
}

// AwaitsPerson reports whether a message asks a person something, and is still open.
func (t Thread) AwaitsPerson(m Message) bool {
	return m.AsksPerson() && t.awaitsAnswer(m.Key())
}

// Question returns the event, for the user, that the agent has asked a person something.
// Its id is the one by which the response will name the request.
func (s Self) Question(m Message, body string) event.Event {
	summary := fmt.Sprintf("%s asks %s on #%d", m.From, m.To, m.Number)
	e := s.newEvent(m, event.Request, s.MessageID(m.Key()), summary)
	e.Time = m.Posted
	e.Audience = event.User
	e.Author = s.Login
	e.Body = body
	return e.With(event.FlagQuestion)
}

// pickupByPerson is PickupByMarks for a request to a person. No tool adds a 👀 for them,
// so the lack of one does not mean that they have not seen the request.
func pickupByPerson(request Message, logins []string) Pickup {
	for _, login := range logins {
		if strings.EqualFold(login, agentmsg.PersonLogin(request.To)) {
			return Pickup{Progress: event.Seen, By: []string{Login(login)}}
		}
	}
	return Pickup{}
}
