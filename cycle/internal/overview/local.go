package overview

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/people"
)

// Local is what this machine's agents know of a repository that its forge does not show.
// Its zero value is that of a machine with no agents.
type Local struct {
	agents   map[string]localAgent
	ownPosts people.OwnPosts
	// answered holds the agents' questions that the user has answered with a note.
	answered []bus.Message
}

type localAgent struct {
	optIns people.OptIns
	// heard holds the keys of the messages from people that are in its log.
	heard map[string]bool
}

// Add takes in what one agent of the repository knows.
func (l *Local) Add(a *agent.Agent) {
	if l.agents == nil {
		l.agents = map[string]localAgent{}
	}
	if len(l.ownPosts) == 0 { // the agents share them
		l.ownPosts = people.LoadOwnPosts(a)
	}

	heard := map[string]bool{}
	for m := range a.View().Messages.Values() {
		if m.AnsweredLocally {
			l.answered = append(l.answered, m)
		}
		if agentmsg.IsPerson(m.From) {
			heard[m.Key()] = true
		}
	}
	l.agents[a.ID] = localAgent{optIns: people.CurrentOptIns(a), heard: heard}
}

// survey reads a whole thread as this machine's agents do. It leaves their own posts as prose,
// and leaves out the requests that a person wrote to them before being opted in.
func (l Local) survey(self bus.Self, sightings []bus.ParsedComment) bus.Survey {
	sightings = slices.Clone(sightings)
	for i, seen := range sightings {
		if seen.ByPerson && seen.Verdict == bus.Prose && l.ownPosts.Include(seen.Comment) {
			sightings[i].ByPerson = false
		}
	}

	answered := bus.NewThread(l.answered...)
	first := self.Survey(answered, sightings)
	neverArrives := func(message bus.ParsedComment) bool { return l.neverArrives(message, sightings) }
	mayArrive := func(message bus.ParsedComment) bool { return !neverArrives(message) }
	for i, seen := range sightings {
		if messages := first.FromPeople[seen.Comment.Key()]; len(messages) > 0 && !slices.ContainsFunc(messages, mayArrive) {
			sightings[i].ByPerson = false
		}
	}

	// A comment that names several agents may be a request to only some of them.
	survey := self.Survey(answered, sightings)
	survey.Requests = slices.DeleteFunc(survey.Requests, func(request bus.SurveyedRequest) bool {
		return slices.ContainsFunc(survey.FromPeople[request.Key()], func(message bus.ParsedComment) bool {
			return message.Message.To == request.To && neverArrives(message)
		})
	})
	return survey
}

// neverArrives reports whether a person's message is a request to an agent of this machine that predates their
// opt-in. Each machine has its own opt-ins and one can be renewed, so any sign that the agent has it counts for more.
func (l Local) neverArrives(message bus.ParsedComment, thread []bus.ParsedComment) bool {
	key, to := message.Comment.Key(), message.Message.To
	recipient, isLocal := l.agents[to]
	if !isLocal || !message.Message.Type.Asks() || recipient.heard[key] || !recipient.optIns.TooEarly(message.Comment) {
		return false
	}
	return !slices.ContainsFunc(thread, func(seen bus.ParsedComment) bool {
		return seen.Verdict == bus.Trusted && seen.Message.From == to && forge.CommentKey(seen.Message.Re) == key
	})
}
