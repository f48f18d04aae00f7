package messaging

import (
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// AnswerLocally marks the agent's question to a person as answered, after the user has answered it from their
// own inbox. It does nothing unless entry is such a question, or the notice that one is overdue. The agent's
// next cycle removes the awaiting label. It needs no poll lock.
func AnswerLocally(tx *store.Tx, a *agent.Agent, entry inbox.Entry) {
	self := Identity(a)
	question, known := tx.Messages.Get(forge.CommentKey(entry.Event.URL))
	isAboutIt := entry.Event.ID == self.MessageID(question.Key()) || entry.Event.Type == event.Overdue
	if !known || !isAboutIt || question.From != self.ID || !tx.Thread(question.Number).AwaitsPerson(question) {
		return
	}

	question.AnsweredLocally = true
	tx.PutMessage(question)
	updateOutcomes(tx, self, question.Number)
	queueLabels(tx, question.Number)
}
