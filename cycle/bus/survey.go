package bus

import (
	"cmp"
	"slices"

	"gh-monitor/cycle/agentmsg"
)

// Survey is what one item's comments show of every agent's requests, without any agent's log.
type Survey struct {
	// Comments holds every comment in order. A person's that is meant for several
	// agents is there once, and its message is that for the first of them.
	Comments []ParsedComment
	// Requests holds every request and handoff in order, and a person's once for each agent that it names.
	Requests []SurveyedRequest
	// FromPeople holds the messages in people's comments, as readPeople returns them.
	FromPeople map[string][]ParsedComment
}

// SurveyedRequest is a request with the thread from which its state is derived.
type SurveyedRequest struct {
	Message
	Thread Thread
}

// Survey reads the comments of a whole thread from outside, as no particular agent: s needs no ID.
// answered holds the questions to people that the user has answered locally, which no thread shows.
func (s Self) Survey(answered Thread, comments []ParsedComment) Survey {
	survey := Survey{Comments: sortByPosted(comments), FromPeople: s.readPeople(answered, comments)}

	var fromAgents []Message
	fromPeopleTo := map[string][]Message{}
	for i, parsed := range survey.Comments {
		fromPerson := survey.FromPeople[parsed.Comment.Key()]
		for _, message := range fromPerson {
			agent := message.Message.To
			fromPeopleTo[agent] = append(fromPeopleTo[agent], message.asMessage())
		}

		if len(fromPerson) > 0 {
			survey.Comments[i] = fromPerson[0]
		} else if parsed.Verdict == Trusted {
			m := parsed.asMessage()
			_, m.AnsweredLocally = answered.Get(m.Key())
			fromAgents = append(fromAgents, m)
		}
	}

	survey.Requests = surveyRequests(fromAgents, fromPeopleTo)
	return survey
}

// surveyRequests lists all requests in order. fromPeopleTo holds people's messages by the agent that they are for.
func surveyRequests(fromAgents []Message, fromPeopleTo map[string][]Message) (requests []SurveyedRequest) {
	// A thread has one message for each comment, so each agent that people wrote to gets its own thread.
	threads := map[string]Thread{}
	for agent, messages := range fromPeopleTo {
		thread := NewThread(slices.Concat(fromAgents, messages)...)
		threads[agent] = thread
		for _, request := range thread.Requests() {
			if agentmsg.IsPerson(request.From) {
				requests = append(requests, SurveyedRequest{Message: request, Thread: thread})
			}
		}
	}

	common := NewThread(fromAgents...)
	for _, request := range common.Requests() {
		thread, hasOwn := threads[request.From]
		if !hasOwn {
			thread = common
		}
		requests = append(requests, SurveyedRequest{Message: request, Thread: thread})
	}

	slices.SortFunc(requests, func(a, b SurveyedRequest) int {
		return cmp.Or(comparePosted(a.Message, b.Message), cmp.Compare(a.To, b.To))
	})
	return requests
}
