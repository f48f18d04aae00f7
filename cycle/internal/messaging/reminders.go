package messaging

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
)

// maxPickupLookups bounds the overdue requests whose 👀 one poll asks about. The others wait for the next.
const maxPickupLookups = 20

// remind delivers the agent's unanswered requests again, notifies the user once the reminders have run out,
// and reports the agent's own requests that are overdue. It first checks that none of those requests has been
// deleted.
func (m *member) remind(ctx context.Context) error {
	now := bus.Clocks{Local: m.agent.Now(), Forge: m.forgeNow}
	remindersRanOut := inbox.NewlyNeglected(m.view(), m.agent.Profile.Settings, now.Local)
	neglected := func(en inbox.Entry) bool { return remindersRanOut(en) || m.undeliveredTooLong(en, now) }
	needsAttention := func(en inbox.Entry) bool { return en.Owed() && (neglected(en) || m.needsReminder(en, now)) }

	due := map[int]bool{}
	for _, en := range inbox.List(m.view(), needsAttention) {
		due[en.Event.Number] = true
	}

	for _, number := range m.view().ThreadNumbers() {
		if len(m.overdueRequests(number, now)) > 0 {
			due[number] = true
		}
	}

	if len(due) == 0 {
		return nil
	}

	checked, checkErr := m.checkForDeletions(ctx, slices.Sorted(maps.Keys(due)))
	overdue := m.findOverdue(ctx, slices.Sorted(maps.Keys(checked)), now)
	err := m.update(ctx, func(tx *store.Tx) {
		for _, late := range overdue {
			reportOverdue(tx, m.self, late)
		}
		for _, en := range inbox.List(tx.View, needsAttention) {
			switch {
			case !checked[en.Event.Number]:
			case neglected(en):
				inbox.ReportNeglect(tx, en.Event.ID)
			default:
				inbox.Remind(tx, en.Event.ID)
			}
		}
	})
	return errors.Join(checkErr, err)
}

// needsReminder reports whether an owed entry is to be delivered again.
func (m *member) needsReminder(en inbox.Entry, now bus.Clocks) bool {
	isTime := now.Local.Sub(en.DeliveredAt) >= m.agent.Profile.RemindAfter
	return isTime && !en.Undelivered() && en.Reminders < inbox.MaxReminders && !m.withinEstimate(en, now)
}

// undeliveredTooLong reports whether a request has waited for delivery for as long as all its reminders would
// have taken. That happens when serve keeps polling for an agent whose session has died.
func (m *member) undeliveredTooLong(en inbox.Entry, now bus.Clocks) bool {
	if !en.Undelivered() || !en.Reportable() || en.Comment == nil {
		return false
	}
	message, known := m.view().Messages.Get(en.Comment.Key())
	waited := now.Local.Sub(times.Later(message.Noted, en.DeliveredAt))
	return known && waited >= (inbox.MaxReminders+1)*m.agent.Profile.RemindAfter && !m.withinEstimate(en, now)
}

// withinEstimate reports whether the agent has said that it is working on an entry, and its estimate has not
// run out.
func (m *member) withinEstimate(en inbox.Entry, now bus.Clocks) bool {
	if en.Comment == nil {
		return false
	}
	thread := m.view().Thread(en.Event.Number)
	request, _ := thread.Get(en.Comment.Key())
	work, working := thread.Work(request, m.agent.ID)
	return working && !now.Elapsed(work, cmp.Or(work.ETA, m.agent.Profile.RemindAfter))
}

// overdueRequests returns the agent's requests on an item that have waited too long for an answer, and have
// not been reported as overdue yet.
func (m *member) overdueRequests(number int, now bus.Clocks) []bus.Message {
	thread := m.view().Thread(number)
	return slices.DeleteFunc(thread.Awaited(m.agent.ID), func(request bus.Message) bool {
		return !thread.IsOverdue(request, m.agent.Profile.Overdue, now)
	})
}

// overdueRequest is a request with what is known of its recipients.
type overdueRequest struct {
	request bus.Message
	pickup  bus.Pickup
}

// findOverdue lists the overdue requests on some items. Where the thread shows no
// sign of a recipient, it asks the forge for the request's 👀.
func (m *member) findOverdue(ctx context.Context, numbers []int, now bus.Clocks) (overdue []overdueRequest) {
	lister, canList := m.fetcher.client.Bus.(forge.MarkLister)
	lookups := 0
	for _, number := range numbers {
		for _, request := range m.overdueRequests(number, now) {
			pickup := m.view().Thread(number).Pickup(request)
			if pickup.Progress == "" && canList {
				if lookups == maxPickupLookups || ctx.Err() != nil {
					continue
				}
				lookups++
				logins, err := unlessTimedOut(m.fetcher, func() ([]string, error) {
					return lister.MarkedBy(ctx, m.fetcher.repo, request.Ref)
				})
				if err == nil { // otherwise the notice has less detail
					pickup = m.self.PickupByMarks(request, logins)
				}
			}
			overdue = append(overdue, overdueRequest{request: request, pickup: pickup})
		}
	}
	return overdue
}

// reportOverdue adds the event that a request is overdue, and marks the messages that it covers so that they
// are not reported again.
func reportOverdue(tx *store.Tx, self bus.Self, late overdueRequest) {
	if tx.Messages.At(late.request.Key()).AnsweredLocally { // answered while the forge was being read
		return
	}
	thread := tx.Thread(late.request.Number)
	inbox.Add(tx, self.ExplainOverdue(thread, late.request, late.pickup, tx.Now), inbox.ToAgent)
	for _, covered := range thread.Unreported(late.request) {
		stored := tx.Messages.At(covered.Key())
		stored.Overdue = true
		tx.PutMessage(stored)
	}
}
