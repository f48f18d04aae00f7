package bus

import (
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

// People lists the logins that are opted in as people, in lower case and in order.
type People []string

// Has reports whether a login is opted in.
func (p People) Has(login string) bool { return slices.Contains(p, strings.ToLower(login)) }

// With returns the list with a login added.
func (p People) With(login string) People {
	return sortedSet(append(slices.Clone(p), strings.ToLower(login)))
}

// Without returns the list with a login removed.
func (p People) Without(login string) People {
	return filter(p, func(listed string) bool { return !strings.EqualFold(listed, login) })
}

// readPeople turns people's comments into messages. For each comment's key it returns one trusted
// message for each agent that the comment is meant for. A comment that is for no agent is left out.
//
// A comment answers the question that it quotes or whose asker it names, and otherwise the oldest open
// question to its author. It is a request to each agent that it names and does not answer.
// That depends on every agent's questions, so the comments must be those of a whole thread.
// known holds the messages that the agent has already.
func (s Self) readPeople(known Thread, comments []ParsedComment) map[string][]ParsedComment {
	reader := peopleReader{agents: s.knownAgentIDs(comments), known: known, messagesByAgent: map[string][]Message{}}
	reader.addMissing(comments)

	messages := map[string][]ParsedComment{}
	for _, parsed := range sortByPosted(comments) {
		key := parsed.Comment.Key()
		stored, isKnown := known.Get(key)
		// The agent's own post counts even if the roster does not name it.
		fromAgent := parsed.Verdict == Trusted || (isKnown && stored.From == s.ID)

		switch {
		case parsed.ByPerson && parsed.Verdict != Untrusted:
			if found := reader.messagesIn(parsed); len(found) > 0 {
				messages[key] = found
			}
		case fromAgent && agentmsg.IsPerson(parsed.Message.To):
			answeredLocally := stored.AnsweredLocally || slices.Contains(s.Answered, key)
			reader.addAgentMessage(parsed, answeredLocally)
		}
	}
	return messages
}

// knownAgentIDs lists the ids that a person can name: those on the roster, the peers',
// the agent's own, and those that the thread's trusted messages use.
func (s Self) knownAgentIDs(comments []ParsedComment) []string {
	ids := slices.Concat(s.Roster.Agents(), s.Peers, []string{s.ID})
	for _, parsed := range comments {
		if parsed.Verdict == Trusted && !parsed.ByPerson {
			ids = append(ids, parsed.Message.From, parsed.Message.To)
		}
	}
	return ids
}

// peopleReader goes through a thread in order, and knows at each point which questions to people are open.
type peopleReader struct {
	agents []string
	// known holds one agent's messages as it first read them.
	known Thread
	// messagesByAgent holds each agent's messages to and from people so far.
	messagesByAgent map[string][]Message
	// questions holds the agents' requests and questions to people, oldest first.
	questions []ParsedComment
}

// addMissing adds the known messages from people that are not among the comments, or are not a person's there.
func (r *peopleReader) addMissing(comments []ParsedComment) {
	for _, m := range r.known.Messages {
		shown := func(parsed ParsedComment) bool { return parsed.ByPerson && parsed.Comment.Key() == m.Key() }
		if agentmsg.IsPerson(m.From) && !slices.ContainsFunc(comments, shown) {
			r.messagesByAgent[m.To] = append(r.messagesByAgent[m.To], m)
		}
	}
}

// addAgentMessage adds an agent's message to a person.
func (r *peopleReader) addAgentMessage(parsed ParsedComment, answeredLocally bool) {
	m := parsed.asMessage()
	m.AnsweredLocally = answeredLocally
	r.messagesByAgent[m.From] = append(r.messagesByAgent[m.From], m)
	if m.expectsAnswer() {
		r.questions = append(r.questions, parsed)
	}
}

// messagesIn returns the messages that a person's comment amounts to, and adds them to the reader.
func (r *peopleReader) messagesIn(parsed ParsedComment) (messages []ParsedComment) {
	for _, header := range r.headersFor(parsed) {
		message := parsed
		message.Verdict = Trusted
		message.Message.Header = header

		messages = append(messages, message)
		r.messagesByAgent[header.To] = append(r.messagesByAgent[header.To], message.asMessage())
	}
	return messages
}

// headersFor works out to whom a person's comment is addressed, and whether it is a request or an answer to each.
func (r *peopleReader) headersFor(parsed ParsedComment) (headers []agentmsg.Header) {
	person := agentmsg.PersonID(parsed.Comment.Author)
	opening := agentmsg.ReadOpening(parsed.Comment.Body, func(id string) bool { return slices.Contains(r.agents, id) })
	open := r.openQuestions(person)
	answerTo := func(question ParsedComment) agentmsg.Header {
		return agentmsg.Header{From: person, To: question.Message.From, Type: agentmsg.Response, Re: question.Comment.URL}
	}

	// A stored message keeps its routing.
	stored, isKnown := r.known.Get(parsed.Comment.Key())
	if isKnown {
		question, _ := r.known.Get(stored.Re)
		headers = append(headers, agentmsg.Header{From: person, To: stored.To, Type: stored.Type, Re: question.URL})
	}

	for _, agent := range opening.Agents {
		if agent == stored.To {
			continue
		}
		agentsQuestions := filter(open, func(q ParsedComment) bool { return q.Message.From == agent })
		question, quoted := mostQuoted(agentsQuestions, opening.Quoted)
		switch {
		case quoted:
			headers = append(headers, answerTo(question))
		case len(agentsQuestions) > 0:
			headers = append(headers, answerTo(agentsQuestions[0]))
		default:
			headers = append(headers, agentmsg.Header{From: person, To: agent, Type: agentmsg.Request})
		}
	}
	if len(opening.Agents) > 0 || isKnown {
		return headers
	}

	// A comment that names no agent can only be an answer.
	if question, quoted := mostQuoted(open, opening.Quoted); quoted {
		return []agentmsg.Header{answerTo(question)}
	}
	for _, question := range open {
		if isPlacedAsAnswer(parsed.Comment, question.Comment) {
			return []agentmsg.Header{answerTo(question)}
		}
	}
	return nil
}

// openQuestions lists the requests and questions that a person has yet to answer, oldest first.
func (r *peopleReader) openQuestions(person string) (open []ParsedComment) {
	threads := map[string]Thread{}
	for _, parsed := range r.questions {
		agent := parsed.Message.From
		if parsed.Message.To != person {
			continue
		}
		if _, built := threads[agent]; !built {
			threads[agent] = NewThread(r.messagesByAgent[agent]...)
		}
		if threads[agent].awaitsAnswer(parsed.Comment.Key()) {
			open = append(open, parsed)
		}
	}
	return open
}

// awaitsAnswer reports whether a request or question is still open. The duplicate of a retried post never is.
func (t Thread) awaitsAnswer(key string) bool {
	if !containsKey(t.Messages, key) {
		return false
	}

	m := t.byKey[key]
	if m.Type.Asks() {
		return t.Unanswered(m)
	}
	request, known := t.Root(m)
	return known && containsKey(t.Questions(request), key)
}

// isPlacedAsAnswer reports whether a comment stands where an answer to the question would: in the
// conversation, or in the question's own review thread. A remark on a line of code answers nothing.
func isPlacedAsAnswer(comment, question forge.Comment) bool {
	if comment.Kind == forge.Inline {
		return question.Kind == forge.Inline && comment.Place == question.Place
	}
	return comment.Kind == forge.Conversation
}
