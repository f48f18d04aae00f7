package messaging

import (
	"fmt"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// updateOutcomes updates the outcomes of an item's requests and questions in the inbox, to match the thread.
func updateOutcomes(tx *store.Tx, self bus.Self, number int) {
	thread := tx.Thread(number)
	closeAnsweredQuestions(tx, self, thread)
	for _, request := range thread.Requests() {
		if request.For(self.ID) {
			id := self.MessageID(request.Key())
			claim, _ := thread.Winner(request)
			inbox.Settle(tx, id, thread.Standing(request, self.ID), claim.From == self.ID)
			if request.To == agentmsg.Any {
				inbox.SetHolder(tx, id, thread.Holder(request))
			}
		} else if request.From == self.ID {
			updateQuestionOutcomes(tx, self, thread, request)
			closeRequestWarnings(tx, self, thread, request)
		}
	}
}

// closeRequestWarnings closes the notices that a request is overdue or abandoned, once the request has an outcome.
// A notice that it is abandoned is also closed when another agent takes it on.
func closeRequestWarnings(tx *store.Tx, self bus.Self, thread bus.Thread, request bus.Message) {
	over := !thread.Unanswered(request)
	for _, m := range thread.Conversation(request) {
		if m.Overdue && over {
			inbox.Overtake(tx, self.OverdueID(request, m))
		}
		if m.Abandoned && (over || thread.Pickup(request).Holder() != "") {
			inbox.Overtake(tx, self.MessageID(m.Key()))
		}
	}
}

// updateQuestionOutcomes updates the questions that recipients have asked about one of the agent's own requests. The
// agent owes an answer to a question for as long as its asker waits for one.
func updateQuestionOutcomes(tx *store.Tx, self bus.Self, thread bus.Thread, request bus.Message) {
	for _, question := range thread.Conversation(request) {
		if question.Role != agentmsg.Question {
			continue
		}
		standing := bus.Ended
		if thread.Answered(question) {
			standing = bus.Answered
		} else if thread.Standing(request, question.From) == bus.Parked {
			standing = bus.Open
		}
		inbox.Settle(tx, self.MessageID(question.Key()), standing, false)
	}
}

// recordDeletions records as deleted the messages of an item that are in the log but not among the comments
// present on the forge. No feed shows a deletion, so this comparison is the only way to notice one. transfer
// is set if the comments are missing because the item was moved to another repository.
func recordDeletions(tx *store.Tx, self bus.Self, number int, present map[string]bool, transfer *forge.Transferred) {
	thread := tx.Thread(number)
	since, _ := commentCursors(tx.View)
	for _, twin := range thread.Twins {
		if present[twin.Key()] {
			present[twin.Twin] = true // a request that was posted twice exists while either copy does
		}
	}

	for _, m := range thread.Messages {
		// The agent's own post may just not be visible yet, until the feeds have moved past it.
		mayBeLate := transfer == nil && !m.Read && !m.Updated.Before(since)
		switch {
		case present[m.Key()], m.Deleted, mayBeLate:
		case m.Type.Asks():
			owed := tx.Events.Has(self.MessageID(m.Key())) && thread.Standing(m, self.ID).Pending()
			awaited := m.From == self.ID && thread.Unanswered(m)
			if owed || awaited {
				inbox.Add(tx, withdrawal(tx, self, m, transfer), inbox.ToAgent)
				queueLabels(tx, number)
			}
			m.Deleted = true
			tx.PutMessage(m)
			tx.Seen.Delete(m.Key())
		case m.Role == agentmsg.Claim:
			tx.DeleteMessage(m)
		}
	}
}

// withdrawal returns the event for an open request that was deleted or transferred.
func withdrawal(tx *store.Tx, self bus.Self, request bus.Message, transfer *forge.Transferred) event.Event {
	e := self.Withdrawal(request, tx.Now)
	if transfer == nil {
		return e
	}
	where := "a repository that this login cannot read"
	if transfer.Number > 0 {
		where = fmt.Sprintf("%s/%s#%d", bus.Login(transfer.To.Owner), bus.Login(transfer.To.Name), transfer.Number)
	}
	e.Summary = fmt.Sprintf("the %s from %s on #%d was transferred with its issue to %s",
		request.Type, request.From, request.Number, where)
	return e
}
