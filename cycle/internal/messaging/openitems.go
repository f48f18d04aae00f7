package messaging

import (
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
)

// isBlockedNotice reports whether an entry is the notice to the user that the agent is blocked.
func isBlockedNotice(en inbox.Entry) bool {
	return en.Event.Type == event.Status && en.Event.Audience == event.User && en.ForUser()
}

// applyOwnMessage applies the consequences of a message that the agent has posted, with this tool or by
// hand. It closes the earlier open items that the message deals with, restarts reminders on "working", and
// subscribes to a pull request whose handoff it accepts. openPull says that the item is an open pull request.
func applyOwnMessage(tx *store.Tx, self bus.Self, own bus.Message, openPull bool) {
	earlier := inbox.List(tx.View, func(en inbox.Entry) bool {
		return en.Event.Number == own.Number && !en.Event.Time.After(own.Posted)
	})
	for _, en := range earlier {
		isMessage := en.Event.Type == event.Response || en.Event.Type == event.UserNote ||
			en.Unattended && en.Event.From != ""
		actedOn := isMessage && en.Actionable() && !en.Undelivered()
		unblocked := isBlockedNotice(en) && en.Event.URL != own.URL && !own.Abandoned
		if actedOn || unblocked {
			inbox.Overtake(tx, en.Event.ID)
		}
	}

	if own.Role == agentmsg.Working {
		inbox.Working(tx, self.MessageID(own.Re))
	}
	if !own.Subscribed || !openPull {
		return
	}
	if handoff, takesOver := tx.Thread(own.Number).TakenOverBy(own); takesOver {
		watching.TakeOver(tx, ref.Ref{Repo: self.Repo, Number: own.Number}, handoff.Posted)
	}
}

// completeHandoff stops following a pull request whose handoff another agent has accepted. It returns the
// acceptance's event, with a summary that says so.
func completeHandoff(tx *store.Tx, self bus.Self, acceptance event.Event) event.Event {
	if _, handedBack := tx.Thread(acceptance.Number).AcceptedHandoff(self.ID); handedBack {
		return acceptance
	}
	if watching.CompleteHandoff(tx, ref.Ref{Repo: self.Repo, Number: acceptance.Number}) {
		acceptance.Summary += "; you no longer follow that pull request"
	}
	return acceptance
}

// closeOnClosedItems closes the open items that no longer matter because their issue or pull request is
// closed: responses, notices that the agent is blocked, and notices that a pull request lost its holder. It
// looks only at the given numbers.
func closeOnClosedItems(tx *store.Tx, numbers map[int]bool) {
	if len(numbers) == 0 {
		return
	}
	for _, en := range inbox.List(tx.View, inbox.Entry.MayBeOvertaken) {
		item, known := tx.Items.Get(store.ItemKey(en.Event.Number))
		isResponse := en.Event.Type == event.Response && !en.Unanswered()
		lostHolder := en.Event.Type == event.Abandoned && en.Event.Audience == event.User
		if numbers[en.Event.Number] && known && !item.Open && (isResponse || lostHolder || isBlockedNotice(en)) {
			inbox.Overtake(tx, en.Event.ID)
		}
	}
}
