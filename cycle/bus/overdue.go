package bus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// Clocks is the present time on this machine and on the forge. The forge's is zero if it is not known.
type Clocks struct{ Local, Forge time.Time }

// Elapsed reports whether that much time has passed since a message was posted. The
// local clock counts from when it was read, which may have been much later.
func (c Clocks) Elapsed(m Message, d time.Duration) bool {
	return c.Local.Sub(m.Noted) >= d || c.Forge.Sub(m.Posted) >= d
}

// Until returns when the sender of a Working status expects to answer, or zero if it gave no estimate.
func (m Message) Until() time.Time {
	if m.ETA == 0 {
		return time.Time{}
	}
	return m.Posted.Add(m.ETA).UTC().Truncate(time.Second)
}

// Work finds the latest Working status on a request from an agent that still owes
// it. With agent Any it may come from any recipient.
func (t Thread) Work(request Message, agent string) (Message, bool) {
	for _, m := range slices.Backward(t.replies[request.Key()]) {
		fromAgent := request.For(m.From) && (agent == agentmsg.Any || m.From == agent)
		if m.isStatus(agentmsg.Working) && fromAgent && t.Standing(request, m.From).Pending() {
			return m, true
		}
	}
	return Message{}, false
}

// Unreported lists the messages that no overdue notice has covered yet, of the request itself and
// its signs of progress. Those are the messages that change who holds it or for how long. The answer
// to a question is one, since the recipient then has to act again.
func (t Thread) Unreported(request Message) []Message {
	winner, _ := t.Winner(request)
	return filter(t.Conversation(request), func(m Message) bool {
		_, isAnswer := t.Reopens(m, m.To)
		isProgress := m.isStatus(agentmsg.Working) || m.Abandoned || isAnswer || m.Key() == winner.Key()
		return !m.Overdue && (m.Key() == request.Key() || isProgress)
	})
}

// IsOverdue reports whether an overdue notice is due for an unanswered request. There is one, and another
// only after a sign of progress has come to nothing. limit is the time that the recipient has to answer.
func (t Thread) IsOverdue(request Message, limit time.Duration, now Clocks) bool {
	unreported := t.Unreported(request)
	waitsForSender := len(t.Questions(request)) > 0 || t.Standing(request, request.To) == Abandoned
	if len(unreported) == 0 || waitsForSender {
		return false
	}

	work, inProgress := t.Work(request, agentmsg.Any)
	if inProgress && !now.Elapsed(work, cmp.Or(work.ETA, limit)) {
		return false
	}

	isRecent := func(m Message) bool { return now.Local.Sub(m.Noted) < limit }
	senderJustWrote := slices.ContainsFunc(t.Conversation(request), func(m Message) bool {
		return m.From == request.From && isRecent(m)
	})
	justChangedHands := slices.ContainsFunc(unreported, func(m Message) bool {
		return !m.isStatus(agentmsg.Working) && isRecent(m) && (request.Overdue || m.Abandoned)
	})
	return !senderJustWrote && !justChangedHands
}

// OverdueID returns the id of the notice that a request is overdue. after is the request
// itself for the first notice, and for a later one the sign of progress that came to nothing.
func (s Self) OverdueID(request, after Message) string {
	if after.Key() == request.Key() {
		return s.EventID("overdue", request.Key())
	}
	return s.EventID("overdue", request.Key(), after.Key())
}

// Overdue returns the event that says that the agent's request has waited too long.
func (s Self) Overdue(request Message, now time.Time) event.Event {
	summary := fmt.Sprintf("your %s to %s on #%d is unanswered after %s",
		request.Type, request.To, request.Number, ref.Roughly(now.Sub(request.Noted)))
	e := s.newEvent(request, event.Overdue, s.OverdueID(request, request), summary)
	e.Time = now
	return e
}

// ExplainOverdue is like Overdue, and adds what is known of the request's recipients.
func (s Self) ExplainOverdue(t Thread, request Message, p Pickup, now time.Time) event.Event {
	e := s.Overdue(request, now)
	if unreported := t.Unreported(request); request.Overdue && len(unreported) > 0 {
		e.ID = s.OverdueID(request, unreported[len(unreported)-1])
	}
	e.Details.Progress = p.Progress
	e.Details.Holder = p.Holder()
	e.Details.Until = p.Until

	who := strings.Join(p.By, ", ")
	switch {
	case p.Progress == event.NeverPickedUp:
		e.Summary += "; it was never picked up (no 👀), so the recipient is not running, or " +
			s.ID + " is not on its roster"
	case p.Progress == event.Seen:
		e.Summary += "; it was seen by " + who
	case p.Progress == event.Claimed:
		e.Summary += "; it was claimed by " + who
	case p.Progress == event.InProgress && p.Until.IsZero():
		e.Summary += "; " + who + " had it in progress, with no estimate"
	case p.Progress == event.InProgress:
		e.Summary += "; " + who + " had it in progress until " + p.Until.Format(time.RFC3339)
	}
	if agentmsg.IsPerson(request.To) {
		e.Summary += "; a person may take longer, so do not ask again, and cancel it only if you no longer need the answer"
	}
	return e
}
