package messaging

import (
	"context"
	"fmt"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/ref"
)

// ResultKind is the result of a request so far, as a sender that waits for the answer sees it.
type ResultKind int

// The kinds of result.
const (
	// NothingYet means that the request is still open. A claim or a status is not an answer.
	NothingYet ResultKind = iota
	// Answered means a response or a decline.
	Answered
	// Questioned means that the recipient needs an answer from the sender first.
	Questioned
	// Unanswerable means that the request was cancelled, deleted, abandoned or ended.
	Unanswerable
)

// RequestResult is the result so far of one of the agent's requests or handoffs.
type RequestResult struct {
	Kind ResultKind
	// Entries are the events that report the result. They may already have been delivered.
	Entries []inbox.Entry
	// Reason says why the request is Unanswerable.
	Reason string
}

// CheckOwnRequest returns an error unless the log knows a URL as that of a request from the agent.
func CheckOwnRequest(a *agent.Agent, url string) error {
	item, err := ref.ParseItem(url)
	if err == nil && item.Comment != "" && a.CurrentName(item.Repo).Key() == a.Repo().Key() {
		message, known := a.View().Messages.Get(item.Comment)
		if known && message.Type.Asks() && message.From == a.ID {
			return nil
		}
		if !known {
			entries, err := inbox.ListWithHistory(a.View(), isAbout(Identity(a), item.Comment))
			if err != nil || slices.ContainsFunc(entries, isAnswer) {
				return err
			}
		}
	}
	return fmt.Errorf("%q is not the URL of an open or answered request from %s; `%s` lists those that are open",
		url, a.ID, a.Command("status"))
}

// ResultOf returns the result of the agent's request with the given comment key. It makes no request. With
// withHistory it also searches the events that have moved to the history.
func ResultOf(a *agent.Agent, key string, withHistory bool) (RequestResult, error) {
	v, about := a.View(), isAbout(Identity(a), key)
	request, known := v.Messages.Get(key)
	entries := inbox.List(v, about)
	if withHistory || !known {
		var err error
		entries, err = inbox.ListWithHistory(v, about)
		if err != nil {
			return RequestResult{}, err
		}
	}
	if !known {
		return resultFromEvents(entries), nil
	}

	// The recipients of a request to any are known only if the roster names every agent.
	var recipients []string
	if request.To != agentmsg.Any {
		recipients = []string{request.To}
	} else if !a.Profile.Roster.HasAnyID() {
		recipients = otherAgents(a)
	}
	return resultFromThread(v.Thread(request.Number), request, entries, recipients), nil
}

// isAbout returns a test for the events about a request.
func isAbout(self bus.Self, key string) func(inbox.Entry) bool {
	id := self.MessageID(key)
	return func(en inbox.Entry) bool { return en.Event.Details.Request == id }
}

// isAnswer reports whether an entry about a request is a result, a decline, or the user's note.
func isAnswer(en inbox.Entry) bool {
	return en.Event.Type == event.UserNote || en.Event.Type == event.Response && !en.Event.Has(event.FlagQuestion)
}

// resultFromEvents returns the result of a request that has been pruned from the log. Only a request that is
// over is pruned.
func resultFromEvents(entries []inbox.Entry) RequestResult {
	if answers := filter(entries, isAnswer); len(answers) > 0 {
		return RequestResult{Kind: Answered, Entries: answers}
	}
	return RequestResult{Kind: Unanswerable, Reason: "it is no longer open"}
}

// resultFromThread returns the result of a request, from its thread and the events about it. A decline or an
// abandonment becomes the result only when every recipient has refused, since until then another may answer.
func resultFromThread(
	thread bus.Thread, request bus.Message, entries []inbox.Entry, recipients []string,
) RequestResult {
	replies := groupReplies(request, entries)
	hasNotRefused := func(id string) bool {
		return !slices.ContainsFunc(replies.refusals, func(en inbox.Entry) bool { return en.Event.From == id })
	}
	allRefused := len(recipients) > 0 && !slices.ContainsFunc(recipients, hasNotRefused)

	switch {
	case len(replies.results) > 0:
		return RequestResult{Kind: Answered, Entries: replies.results}
	case len(replies.questions) > 0:
		return RequestResult{Kind: Questioned, Entries: replies.questions}
	case allRefused && slices.ContainsFunc(replies.refusals, isAnswer):
		return RequestResult{Kind: Answered, Entries: replies.refusals}
	case request.Deleted:
		return RequestResult{Kind: Unanswerable, Entries: replies.withdrawals, Reason: "it was deleted or transferred"}
	case thread.Withdrawn(request):
		return RequestResult{Kind: Unanswerable, Reason: "it was cancelled"}
	case allRefused:
		return RequestResult{Kind: Unanswerable, Entries: replies.refusals, Reason: "its recipient has stopped"}
	case thread.Unanswered(request), hasUnroutedResponse(thread, request):
		return RequestResult{Kind: NothingYet}
	}
	return RequestResult{Kind: Unanswerable, Reason: whyOver(thread, request)}
}

// whyOver returns the reason that a request is over, for the cases that no event reports.
func whyOver(thread bus.Thread, request bus.Message) string {
	switch holder := thread.Holder(request); {
	case request.AnsweredLocally:
		return "the user has answered it with a note"
	case holder != "" && thread.Standing(request, holder) == bus.Answered:
		return "its answer was delivered elsewhere, and is in the thread"
	}
	return "a done message has ended it"
}

// replies are the events about a request that may end a wait for its answer.
type replies struct {
	results, questions, refusals, withdrawals []inbox.Entry
}

// groupReplies groups the events about a request by what they mean for its sender.
func groupReplies(request bus.Message, entries []inbox.Entry) (sorted replies) {
	for _, en := range entries {
		switch e := en.Event; {
		case e.Type == event.Withdrawn:
			sorted.withdrawals = append(sorted.withdrawals, en)
		case e.Type == event.UserNote && request.AnsweredLocally: // the person has answered from the user's inbox
			sorted.results = append(sorted.results, en)
		case !request.For(e.From): // only a recipient can answer
		case e.Has(event.FlagQuestion):
			if en.Owed() {
				sorted.questions = append(sorted.questions, en)
			}
		case e.Type == event.Abandoned, e.Has(event.FlagDeclined):
			sorted.refusals = append(sorted.refusals, en)
		case e.Type == event.Response:
			sorted.results = append(sorted.results, en)
		}
	}
	return sorted
}

// hasUnroutedResponse reports whether a response was read only as context, so that its event is still to come.
func hasUnroutedResponse(thread bus.Thread, request bus.Message) bool {
	return slices.ContainsFunc(thread.Conversation(request), func(m bus.Message) bool {
		return m.Type == agentmsg.Response && m.For(request.From) && !m.Routed
	})
}

func filter(entries []inbox.Entry, keep func(inbox.Entry) bool) []inbox.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(en inbox.Entry) bool { return !keep(en) })
}

// findAwaited returns the URL of an earlier request that is the same as out, unless its answer has been
// delivered or can no longer come. An interrupted send --wait is likely to be run again, and must not ask
// twice.
func (m *Messenger) findAwaited(ctx context.Context, out outgoingComment) (url string, err error) {
	for _, request := range slices.Backward(m.view().Thread(out.item.Number).Requests()) {
		if request.From != m.agent.ID || !isSamePost(request, out.message) {
			continue
		}
		result, err := ResultOf(m.agent, request.Key(), false)
		answerDelivered := result.Kind == Answered && !slices.ContainsFunc(result.Entries, inbox.Entry.Undelivered)
		if err != nil || answerDelivered || result.Kind == Unanswerable {
			return "", err
		}

		// No feed shows a deletion. A comment that no read has shown yet may only be late.
		comments, err := m.thread(ctx, request.Number)
		_, present := findComment(comments, request.Key())
		deleted := !present && request.Read
		if err != nil || deleted {
			return "", err
		}
		m.agent.Warn(fmt.Errorf("the same %s to %s is posted already, so it is not posted again",
			request.Type, request.To))
		return request.URL, nil
	}
	return "", nil
}

// isSamePost reports whether a message would be the same comment as an earlier one, apart from its random
// key.
func isSamePost(earlier bus.Message, message agentmsg.Message) bool {
	message.Key = earlier.SendKey
	return slices.ContainsFunc([]bool{true, false}, func(byline bool) bool {
		message.Byline = byline
		return earlier.Hash == forge.Digest(agentmsg.Tidy(agentmsg.Format(message)))
	})
}
