package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
)

// This file holds what people write to agents, and what agents ask of them.

const (
	// supervisor is opted in as a person on both machines.
	supervisor = forgetest.Reviewer
	// sharedLogin is used by agents, and is also opted in on the first machine. Only that machine
	// can tell its agents' own posts from the person's: see the threats in docs/guarantees.md.
	sharedLogin = forgetest.Owner
)

// The tallies of people's comments.
const (
	requestsFromPeople    = "people's comments: requests to an agent"
	requestsOnSharedLogin = "people's comments: requests on a login that agents share"
	answersFromPeople     = "people's comments: answers to an agent's question"
	ordinaryComments      = "people's comments: ordinary remarks"
	requestsFromStrangers = "people's comments: requests from someone who is not opted in"
	ownPosts              = "people's comments: an agent's own post that looks like a request"
	questionsToPeople     = "messages, also counted by type: requests to a person"
	answersFromUserInbox  = "answers with reply --user"
)

func personID(login forgetest.User) string { return "@" + string(login) }

// optInPeople opts the people in, and opens the issues on which agents ask the supervisor.
func (w *world) optInPeople() {
	for _, a := range w.agents {
		a.Profile.People = a.Profile.People.With(string(supervisor))
	}
	for _, a := range w.firstMachinesAgents() {
		a.Profile.People = a.Profile.People.With(string(sharedLogin))
	}
	w.questionIssue = w.OpenIssue(forgetest.Writer, "Questions answered in a comment")
	w.noteIssue = w.OpenIssue(forgetest.Writer, "Questions answered with reply --user")
}

func (w *world) firstMachinesAgents() []*agent {
	return filter(w.agents, func(a *agent) bool { return a.Machine == w.agents[0].Machine })
}

// address starts a text with an agent's id, in one of the ways that people do.
func (w *world) address(a *agent, text string) string {
	return fmt.Sprintf(pick(w, []string{"%s: %s", "%s: %s", "/to %s %s", "@%s %s"}), a.id, text)
}

// writeAsPerson posts a request to an agent. On a pull request it is a new comment to the other agents.
func (w *world) writeAsPerson() {
	m := &message{person: supervisor, kind: agentmsg.Request, number: pick(w, w.items)}
	to := w.anyAgent()
	w.tally[requestsFromPeople]++
	if w.oneIn(3) {
		m.person = sharedLogin
		to = pick(w, w.firstMachinesAgents())
		w.tally[requestsOnSharedLogin]++
	}
	m.to = to.id
	w.enter(m, "")
	m.body = w.address(to, m.token)
	m.url = w.Comment(m.person, m.number, m.body).URL
	w.enterComment(m.number, m.url, m.body, to)
}

// writeNoRequest posts what must not be taken for a request. If it is, the event names a URL that is no message.
func (w *world) writeNoRequest() {
	number, to := pick(w, w.items), pick(w, w.firstMachinesAgents())
	text := fmt.Sprintf("Comment %d.", len(w.comments))

	author := supervisor
	switch w.roll(3) {
	case 0:
		w.tally[requestsFromStrangers]++
		author = forgetest.Reader
		text = w.address(to, text)
	default:
		w.tally[ordinaryComments]++
		text = fmt.Sprintf(pick(w, []string{"> %s: %s", "`%s: %s`", "Ask %s: %s"}), to.id, text)
	}
	w.enterComment(number, w.Comment(author, number, text).URL, text, nil)
}

// postWithAnotherTool is an agent's comment through gh, on the login that it shares with a person.
// Its hook records a receipt, so the agent that it names must not take it for that person's request.
func (w *world) postWithAnotherTool() {
	siblings := w.firstMachinesAgents()
	author := pick(w, filter(siblings, func(a *agent) bool { return a.login == sharedLogin }))
	to := pick(w, filter(siblings, func(a *agent) bool { return a != author }))

	// A receipt's times go by the last read's measure of the local clock, which may have been set since.
	if w.cycleIn(w.luckyProcess(author), cycle.All) != nil {
		return
	}

	number := pick(w, w.items)
	text := w.address(to, fmt.Sprintf("Comment %d.", len(w.comments)))
	posted := w.Comment(sharedLogin, number, text)
	if slices.ContainsFunc(author.liveWatches(), func(live *watched) bool { return live.number == number }) {
		w.enterComment(number, posted.URL, text, author)
		w.comments[posted.URL].hasReceipt = true
	} else {
		w.enterComment(number, posted.URL, text, nil) // a watch that is made later has no receipt for it
	}
	w.tally[ownPosts]++

	receipt := watch.Receipt{Comment: posted.Key(), Number: number, From: author.Clock.Now(), To: author.Clock.Now()}
	p := w.luckyProcess(author)
	w.run(p, func() { w.must(p, author.RecordReceipts(p.ctx, []watch.Receipt{receipt})) })
}

// forgetReceipts allows agents to hear of their own posts once a clock has been set, since a post
// must be "from within 30 seconds of when the tool ran", and "in doubt, the comment is delivered".
func (w *world) forgetReceipts() {
	for _, c := range w.comments {
		if c.hasReceipt {
			c.except = nil
		}
	}
}

// askPerson sends a request to the supervisor.
func (w *world) askPerson(number int) *message {
	m := w.enter(&message{from: w.anyAgent(), to: personID(supervisor), kind: agentmsg.Request, number: number}, "")
	w.tally[questionsToPeople]++
	w.insist(func(ctx context.Context, report func(string) error) (string, error) {
		return m.from.Send(ctx, cycle.Outgoing{Number: m.number, To: m.to, Type: m.kind, Body: m.body, Report: report})
	}, m)
	return m
}

// openQuestions lists the questions that the supervisor has yet to answer in a comment, oldest first.
func (w *world) openQuestions() []*message {
	return filter(w.messages, func(m *message) bool {
		return m.number == w.questionIssue && m.kind == agentmsg.Request && !m.answered
	})
}

// askOrAnswerInComment asks the supervisor, or lets them write their next comment, which answers the oldest question.
func (w *world) askOrAnswerInComment() {
	open := w.openQuestions()
	if len(open) == 0 || w.oneIn(3) {
		w.askPerson(w.questionIssue)
		return
	}

	question := open[0]
	w.clock.Advance(time.Second)
	m := w.enter(&message{person: supervisor, to: question.from.id, kind: agentmsg.Response, number: question.number}, "")
	m.url = w.Comment(supervisor, m.number, m.body).URL
	question.answered = true
	w.tally[answersFromPeople]++
}

// askAndAnswerLocally asks the supervisor, who answers from the user's inbox. The agent must get that as a note.
func (w *world) askAndAnswerLocally() {
	question := w.askPerson(w.noteIssue)
	a := question.from
	entry := w.findInUserInbox(a, question.url, "its question")

	p := w.luckyProcess(a)
	w.run(p, func() {
		noteID, err := a.AnswerAsUser(p.ctx, entry.ID, "Use port 8080.")
		w.must(p, err)
		a.notes[noteID] = true
	})
	w.tally[answersFromUserInbox]++
}

// findInUserInbox returns the entry for a comment that the user must have been told of.
func (w *world) findInUserInbox(a *agent, url, what string) cycle.Entry {
	w.countCheck(noSilentLoss)
	entries, err := a.UserInbox()
	a.Must(err)
	entry, listed := entryAt(entries, url)
	if !listed {
		w.broke(noSilentLoss, "%s has not told the user of %s, %s", a.id, what, url)
	}
	return entry
}

// checkQuestions checks, at the end of a history, that the user's inbox has just the questions that are open.
func (w *world) checkQuestions(a *agent) {
	entries, err := a.UserInbox()
	a.Must(err)
	for _, m := range w.messages {
		if m.from != a || m.number != w.questionIssue {
			continue
		}
		w.countCheck(noSilentLoss)
		if _, listed := entryAt(entries, m.url); listed == m.answered {
			w.broke(noSilentLoss, "%s's question %s: answered is %t, and so is listed for the user", a.id, m.url, listed)
		}
	}
	if len(a.notes) > 0 {
		w.broke(nothingLost, "%s never had %d of the user's notes", a.id, len(a.notes))
	}
}

// checkPersonFlag checks that a message is flagged as a person's exactly if a person wrote it.
func (w *world) checkPersonFlag(a *agent, m *message, e event.Event) {
	if slices.Contains(e.Flags, event.FlagPerson) != (m.person != "") {
		w.broke(attributed, "%s's event has the wrong flags for a message from %s: %+v", a.id, m.sender(), e)
	}
}
