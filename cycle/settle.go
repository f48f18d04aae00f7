package cycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

const maxReminders = 3

// settle brings what the agent owes on an item into line with the thread.
func (s *session) settle(number int) {
	t, me := s.thread(number), s.Agent.ID
	for _, request := range t.Requests() {
		if request.For(me) {
			claim, _ := t.Winner(request)
			s.stand(request, t.Standing(request, me), claim.From == me)
		} else if request.From == me {
			s.settleQuestions(t, request)
		}
	}
}

// settleQuestions makes the sender of a request owe the answers that park it.
func (s *session) settleQuestions(t bus.Thread, request bus.Message) {
	for _, m := range t.Conversation(request) {
		switch {
		case m.Role != agentmsg.Question:
		case t.Answered(m):
			s.stand(m, bus.Answered, false)
		case t.Standing(request, m.From) == bus.Parked:
			s.stand(m, bus.Open, false)
		default:
			s.stand(m, bus.Ended, false)
		}
	}
}

// stand records the standing of something that the agent was asked.
func (s *session) stand(asked bus.Message, standing bus.Standing, claimed bool) {
	id := s.identity().MessageID(asked.Key())
	m, live := s.marks.get(id)
	if !live || m.Acked || m.Outcome == string(standing) {
		return
	}
	m.flag(event.FlagClaimed, claimed && standing.Pending())
	m.flag(event.FlagSettled, false)
	switch standing {
	case bus.Open:
		if m.Outcome != "" {
			m.showAgain(event.FlagReopened)
			m.Reminders = 0
		}
		standing = ""
	case bus.Answered, bus.Declined:
		m.Due, m.User = false, m.User || standing == bus.Declined
		s.agent.Handled++
	case bus.Parked, bus.Withdrawn:
		m.Due = false
	default:
		// The agent hears once that it was asked, but is not woken for it.
		m.Due = m.Due && m.Shown.IsZero()
		m.flag(event.FlagSettled, true)
	}
	m.Owed, m.Outcome = standing == "", string(standing)
	s.marks.put(id, m)
}

// noteDeletions compares what is remembered with a whole thread. No feed shows
// a deletion.
func (s *session) noteDeletions(r *reading) {
	t, me := s.thread(r.number), s.Agent.ID
	since, _ := s.commentsSince()
	for _, twin := range t.Twins {
		if r.present[twin.Key()] {
			r.present[twin.Twin] = true // deleting either copy withdraws nothing
		}
	}
	for _, m := range t.Messages {
		switch {
		// The agent's own post may only be late, until the feeds have moved past it.
		case r.present[m.Key()], m.Deleted, !m.Read && !m.Updated.Before(since):
		case m.Type.Asks():
			_, told := s.events.get(s.self.MessageID(m.Key()))
			if told && t.Standing(m, me).Pending() || m.From == me && t.Unanswered(m) {
				s.raise(s.self.Withdrawal(m, s.now()), mark{Due: true})
				s.queueLabels(m.Number)
			}
			m.Deleted = true
			s.remember(m)
			s.seen.drop(m.Key())
		case m.Role == agentmsg.Claim:
			s.messages.drop(m.Key())
		}
	}
}

// chase reminds the agent of what it owes, and tells it what others have left
// unanswered, after a look at the thread.
func (s *session) chase(ctx context.Context) error {
	numbers := map[int]bool{}
	for _, en := range s.entries(s.needsReminder) {
		numbers[en.Event.Number] = true
	}
	for number := range s.index() {
		numbers[number] = numbers[number] || len(s.overdue(number)) > 0
	}
	var problems []error
	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		if !numbers[number] {
			continue
		}
		if err := s.reviewOrBury(ctx, number); err != nil {
			problems = append(problems, fmt.Errorf("#%d: %w", number, err))
			delete(numbers, number)
			continue
		}
		for _, request := range s.overdue(number) {
			s.raise(s.self.Overdue(request, s.now()), mark{Due: true})
			request.Overdue = true
			s.remember(request)
		}
	}
	for _, en := range s.entries(s.needsReminder) {
		if numbers[en.Event.Number] {
			en.Mark.Reminders++
			en.Mark.showAgain(event.FlagReminder)
			s.marks.put(en.Event.ID, en.Mark)
		}
	}
	return errors.Join(problems...)
}

// reviewOrBury takes a deleted item as the deletion of all its messages. The
// caller has just read the repository, so access to it is not the cause.
func (s *session) reviewOrBury(ctx context.Context, number int) error {
	_, err := s.review(ctx, number, "")
	if !forge.Is(err, forge.NotFound) {
		return err
	}
	s.noteDeletions(&reading{number: number})
	s.settle(number)
	return nil
}

func (s *session) needsReminder(en entry) bool {
	m := en.Mark
	return m.Owed && !m.Due && m.Reminders < maxReminders && s.now().Sub(m.Shown) >= s.Profile.RemindAfter
}

// overdue lists the agent's requests that have waited too long for the other side.
func (s *session) overdue(number int) []bus.Message {
	t := s.thread(number)
	return slices.DeleteFunc(t.Awaited(s.Agent.ID), func(request bus.Message) bool {
		var since time.Time
		for _, m := range t.Conversation(request) {
			if m.From == s.Agent.ID {
				since = later(since, m.Noted)
			}
		}
		return request.Overdue || len(t.Questions(request)) > 0 || s.now().Sub(since) < s.Profile.Overdue
	})
}
