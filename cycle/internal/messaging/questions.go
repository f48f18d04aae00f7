package messaging

import (
	"slices"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// showQuestion puts a message of the agent's into the user's inbox, if it asks a person something.
func showQuestion(tx *store.Tx, self bus.Self, own bus.Message, body string) {
	if own.AsksPerson() && own.Twin == "" {
		inbox.Add(tx, self.Question(own, body), inbox.Routing{ToUser: true})
	}
}

// showFoundQuestion is showQuestion for a message of the agent's that the log first learns of from a read, as
// happens after a crash or the loss of the log.
func (r *itemRead) showFoundQuestion(tx *store.Tx, own bus.Message) {
	i := slices.IndexFunc(r.comments, func(parsed bus.ParsedComment) bool { return parsed.Comment.Key() == own.Key() })
	if i >= 0 {
		showQuestion(tx, r.owner.self, own, r.comments[i].Message.Body)
	}
}

// closeAnsweredQuestions takes the agent's questions that no longer await an answer out of the user's inbox.
func closeAnsweredQuestions(tx *store.Tx, self bus.Self, thread bus.Thread) {
	for _, m := range thread.All() {
		if m.From == self.ID && m.AsksPerson() && !thread.AwaitsPerson(m) {
			inbox.Overtake(tx, self.MessageID(m.Key()))
		}
	}
}
