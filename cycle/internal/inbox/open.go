package inbox

import (
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

// The limits on actionable entries, which keep the log small even if the agent never runs ack. Unanswered
// requests have no such limit.
const (
	maxActionable    = 50
	maxActionableAge = 14 * ref.Day
)

// MaxReminders is how many times an unanswered request is delivered again.
const MaxReminders = 3

// The outcomes of an actionable entry that closed without the agent's action.
const (
	overtaken = "overtaken"
	expired   = "expired"
)

// MayBeOvertaken reports whether a change on the forge could close the entry, for the agent or for the user.
func (en Entry) MayBeOvertaken() bool { return en.answer == actionable || en.ForUser() }

// close gives an actionable entry an outcome. If it is still undelivered it only stops being actionable, and
// is delivered as it was recorded.
func (en *Entry) close(outcome string) {
	switch {
	case en.answer != actionable:
	case en.Undelivered():
		en.answer = noOutcome
	default:
		en.answer, en.Outcome = settled, outcome
	}
}

// Overtake closes an entry whose cause is gone, such as a failed check that now passes, and takes it out of
// the user's inbox.
func Overtake(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		if (en.Event.Type == event.Abandoned || en.Event.Type == event.Overdue) && en.Undelivered() {
			en.setFlag(event.FlagSettled, true) // which makes it passive
		}
		en.close(overtaken)
		en.leaveUser()
	})
}

// Supersede closes an entry whose cause is dealt with elsewhere: by a newer event, or by another agent. If
// the entry was escalated it stays in the user's inbox, since the cause remains.
func Supersede(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.close(overtaken)
		en.endNeglect()
	})
}

// blocksMerge reports whether the entry is a failed check or a change request.
func blocksMerge(en Entry) bool {
	return watch.IsFailure(en.Event) || en.Event.Type == event.ChangesRequested
}

// blocksWork reports whether work is stuck until someone deals with the entry, so that it must go to the
// user before it expires.
func blocksWork(en Entry) bool {
	return blocksMerge(en) || en.Event.Type == event.Abandoned || en.mayBeUnfinished()
}

// overdueAt returns when an open item will have waited too long for the agent, or zero for never. Only a
// failed check, a change request and work that went to an unattended run have such a time.
func overdueAt(en Entry, set settings.Settings) time.Time {
	switch {
	case en.Actionable() && blocksMerge(en):
		return en.Event.Time.Add(set.Overdue)
	case en.Open() && en.mayBeUnfinished():
		return en.DeliveredAt.Add(set.Overdue)
	}
	return time.Time{}
}

// NextNeglect returns when the next actionable entry will count as neglected, or zero for never.
func NextNeglect(v *store.View, set settings.Settings) (next time.Time) {
	for _, en := range List(v, func(en Entry) bool { return en.Actionable() && en.Reportable() }) {
		next = times.Earlier(next, overdueAt(en, set))
	}
	return next
}

// NewlyNeglected returns a test for the entries that are neglected but not yet in the user's inbox. An entry
// is neglected if it is a request that is unanswered after its last reminder, or an open item that is
// overdue.
func NewlyNeglected(v *store.View, set settings.Settings, now time.Time) func(Entry) bool {
	return func(en Entry) bool {
		if !en.Reportable() {
			return false
		}
		deadline := overdueAt(en, set)
		overdue := !deadline.IsZero() && !now.Before(deadline)
		if en.Owed() {
			hadLastReminder := en.Reminders >= MaxReminders && !en.Undelivered()
			remindersRanOut := hadLastReminder && now.Sub(en.DeliveredAt) >= set.RemindAfter
			return (remindersRanOut || overdue) && !v.Agent.Archived
		}
		return overdue
	}
}

// ListForUser returns the user's inbox. It includes the neglected entries that no cycle has put there yet,
// since an agent that has died runs no cycles.
func ListForUser(v *store.View, set settings.Settings, now time.Time) []Entry {
	neglected := NewlyNeglected(v, set, now)
	entries := List(v, func(en Entry) bool { return en.ForUser() || neglected(en) })
	for i, en := range entries {
		entries[i].Neglected = en.Neglected || !en.ForUser()
	}
	return entries
}

// Reportable reports whether ReportNeglect would change the entry: it is not in the user's inbox, and the
// user has not cleared it.
func (en Entry) Reportable() bool { return !en.ForUser() && !en.dismissed }

// ReportNeglect puts an entry that the agent has not acted on into the user's inbox.
func ReportNeglect(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		if en.Reportable() {
			en.toUser.state = due
			en.Neglected = true
		}
	})
}

// Expiring returns the delivered actionable entries that are too old, or over the limit. Those over the limit
// are the oldest ones, and entries that block work are chosen last.
func Expiring(v *store.View, now time.Time) (expiring []Entry) {
	var others, blocking []Entry
	for _, en := range List(v, func(en Entry) bool { return en.Actionable() && !en.Undelivered() }) {
		switch {
		case now.Sub(en.DeliveredAt) > maxActionableAge:
			expiring = append(expiring, en)
		case blocksWork(en):
			blocking = append(blocking, en)
		default:
			others = append(others, en)
		}
	}
	excess := max(0, len(others)+len(blocking)-maxActionable)
	return append(expiring, slices.Concat(others, blocking)[:excess]...)
}

// Expire closes the entries that Expiring returns. Those that block work go to the user's inbox.
func Expire(tx *store.Tx) {
	for _, en := range Expiring(tx.View, tx.Now) {
		if blocksWork(en) {
			ReportNeglect(tx, en.Event.ID)
		}
		edit(tx, en.Event.ID, func(en *Entry) { en.close(expired) })
	}
}
