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

// showFoundQuestion is showQuestion for a message that was first learned of by reading it,
// as after a crash or the loss of the log.
func (r *reading) showFoundQuestion(tx *store.Tx, own bus.Message) {
	if i := slices.IndexFunc(r.sightings, func(seen bus.ParsedComment) bool { return seen.Comment.Key() == own.Key() }); i >= 0 {
		showQuestion(tx, r.owner.self, own, r.sightings[i].Message.Body)
	}
}

// settleQuestionsToPeople takes the agent's questions that no longer await an answer out of the user's inbox.
func settleQuestionsToPeople(tx *store.Tx, self bus.Self, thread bus.Thread) {
	for _, m := range thread.All() {
		if m.From == self.ID && m.AsksPerson() && !thread.AwaitsPerson(m) {
			inbox.Overtake(tx, self.MessageID(m.Key()))
		}
	}
}
