package overview

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/people"
)

// Local is what this machine's agents know about a repository beyond what its forge shows. The zero value
// describes a machine with no agents.
type Local struct {
	agents   map[string]localAgent
	ownPosts people.OwnPosts
	// answered holds the agents' questions that the user has answered with a note.
	answered []bus.Message
}

type localAgent struct {
	optIns people.OptIns
	// received holds the keys of the messages from people that are in the agent's log.
	received map[string]bool
}

// Add adds what one of the repository's agents knows.
func (l *Local) Add(a *agent.Agent) {
	if l.agents == nil {
		l.agents = map[string]localAgent{}
	}
	if len(l.ownPosts) == 0 { // the agents share them
		l.ownPosts = people.LoadOwnPosts(a)
	}

	received := map[string]bool{}
	for m := range a.View().Messages.Values() {
		if m.AnsweredLocally {
			l.answered = append(l.answered, m)
		}
		if agentmsg.IsPerson(m.From) {
			received[m.Key()] = true
		}
	}

	l.agents[a.ID] = localAgent{optIns: people.CurrentOptIns(a), received: received}
}

// survey finds the requests in a whole thread as this machine's agents would. It does not take the agents'
// own posts for a person's, and leaves out the requests that a person wrote before being opted in.
func (l Local) survey(self bus.Self, parsedComments []bus.ParsedComment) bus.Survey {
	parsedComments = slices.Clone(parsedComments)
	for i, parsed := range parsedComments {
		if parsed.ByPerson && parsed.Verdict == bus.Prose && l.ownPosts.Include(parsed.Comment) {
			parsedComments[i].ByPerson = false
		}
	}

	answered := bus.NewThread(l.answered...)
	first := self.Survey(answered, parsedComments)
	predatesOptIn := func(message bus.ParsedComment) bool { return l.predatesOptIn(message, parsedComments) }
	counts := func(message bus.ParsedComment) bool { return !predatesOptIn(message) }
	for i, parsed := range parsedComments {
		messages := first.FromPeople[parsed.Comment.Key()]
		if len(messages) > 0 && !slices.ContainsFunc(messages, counts) {
			parsedComments[i].ByPerson = false
		}
	}

	// A comment that names several agents may be a request to only some of them.
	survey := self.Survey(answered, parsedComments)
	survey.Requests = slices.DeleteFunc(survey.Requests, func(request bus.SurveyedRequest) bool {
		return slices.ContainsFunc(survey.FromPeople[request.Key()], func(message bus.ParsedComment) bool {
			return message.Message.To == request.To && predatesOptIn(message)
		})
	})
	return survey
}

// predatesOptIn reports whether a person's message is a request that an agent of this machine will never get,
// because it predates the person's opt-in. Each machine has its own opt-ins, and one can be renewed. So the
// result is false if the agent's log or the thread shows that the agent did get it.
func (l Local) predatesOptIn(message bus.ParsedComment, thread []bus.ParsedComment) bool {
	key, to := message.Comment.Key(), message.Message.To
	recipient, isLocal := l.agents[to]
	if !isLocal || !message.Message.Type.Asks() || recipient.received[key] || !recipient.optIns.TooEarly(message.Comment) {
		return false
	}
	return !slices.ContainsFunc(thread, func(parsed bus.ParsedComment) bool {
		return parsed.Verdict == bus.Trusted && parsed.Message.From == to && forge.CommentKey(parsed.Message.Re) == key
	})
}
