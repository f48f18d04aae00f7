package cycle

import (
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
)

func (l letter) peerKey(peer string) string {
	return fmt.Sprintf("%s#%d %s", l.repo.Key(), l.item.Number, peer)
}

func lastHour(times []time.Time, now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(t time.Time) bool { return now.Sub(t).Abs() >= time.Hour })
}

func (s *session) countSent(l letter, peer string) {
	s.agent.Sent++
	s.recent.edit(l.peerKey(peer), func(times *[]time.Time) { *times = append(lastHour(*times, s.now()), s.now()) })
}

// checkLoop stops two agents that would answer each other for ever.
func (s *session) checkLoop(l letter, peer string) error {
	sent := lastHour(s.recent.at(l.peerKey(peer)), s.now())
	if len(sent) < s.Profile.MaxMessages {
		return nil
	}
	e := event.Event{
		ID: s.identity().EventID("loop", s.Agent.ID, l.peerKey(peer), fmt.Sprint(s.agent.Sent)), Type: event.Degraded, Time: s.now(),
		Repo: l.repo.String(), Number: l.item.Number, URL: l.item.URL, Audience: event.User,
		From: s.Agent.ID, To: bus.Login(peer), Reason: "max_messages was reached", Flags: []event.Flag{event.FlagLoop},
	}
	e.Summary = fmt.Sprintf("%s has sent %d messages on #%d within an hour, which looks like a loop", e.From, len(sent), e.Number)
	waiting := s.entries(func(en entry) bool {
		return en.Mark.User && en.Event.Has(event.FlagLoop) && en.Event.URL == e.URL && en.Event.To == e.To
	})
	if len(waiting) == 0 {
		s.raise(e, mark{User: true})
	}
	return fmt.Errorf("%s; nothing was posted and the user has been told: wait, or ask them to raise max_messages", e.Summary)
}
