package bus

import (
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// MaxUntrustedText bounds, in characters, what the log keeps of a comment that anyone could post.
const MaxUntrustedText = 4000

// maxTitle bounds, in characters, an item's title in an event.
const maxTitle = 256

// newEvent returns an event for the agent, with the fields that every event about a message has.
func (s Self) newEvent(m Message, t event.Type, id, summary string) event.Event {
	e := event.Event{
		ID:       id,
		Type:     t,
		Time:     m.Updated,
		Repo:     s.Repo.String(),
		Number:   m.Number,
		URL:      m.URL,
		Audience: event.Agent,
		Summary:  summary,
		From:     m.From,
		To:       m.To,
	}
	if agentmsg.IsPerson(m.From) {
		return e.With(event.FlagPerson)
	}
	return e
}

// Fold merges each login's untrusted events into one, with a count, and likewise its malformed ones, so that
// nobody can flood an agent. A trusted login's malformed headers are all kept, since each is a lost message.
func (s Self) Fold(notices []Notice) []Notice {
	var folded []Notice
	indexOfFirst := map[string]int{}
	for _, n := range notices {
		e := n.Event
		foldable := e.Type == event.Untrusted || (e.Type == event.Malformed && !s.Roster.Has(e.Author))
		if !foldable {
			folded = append(folded, n)
			continue
		}

		key := string(e.Type) + " " + strings.ToLower(e.Author)
		if i, isRepeat := indexOfFirst[key]; isRepeat {
			details := &folded[i].Event.Details
			details.Count = max(details.Count, 1) + 1 // a single comment has no count
			continue
		}
		indexOfFirst[key] = len(folded)
		folded = append(folded, n)
	}
	return folded
}

// Withdrawal returns the event that says that an open request was deleted.
func (s Self) Withdrawal(request Message, now time.Time) event.Event {
	summary := fmt.Sprintf("the %s from %s on #%d was deleted", request.Type, request.From, request.Number)
	e := s.newEvent(request, event.Withdrawn, s.EventID("withdrawn", request.Key()), summary)
	e.Time = now
	e.Details.Request = s.MessageID(request.Key())
	return e
}

// Blockage returns the event, for the user, that the agent has said that it is blocked.
func (s Self) Blockage(status Message, body string) event.Event {
	summary := fmt.Sprintf("%s is blocked on #%d", status.From, status.Number)
	e := s.newEvent(status, event.Status, s.EventID("blocked", status.Key()), summary)
	e.Audience = event.User
	e.Author = s.Login
	e.Body = body
	return e.With(event.FlagBlocked)
}

// Dropped returns the event, for the user, that the agent has stopped while it held an open pull request.
func (s Self) Dropped(handoff Message, now time.Time) event.Event {
	summary := fmt.Sprintf("%s stopped while #%d was open, so nobody holds that pull request; %s had handed it over",
		s.ID, handoff.Number, handoff.From)
	e := s.newEvent(handoff, event.Abandoned, s.EventID("dropped", handoff.Key()), summary)
	e.Time = now
	e.Audience = event.User
	return e
}

// Opened returns the event for a new issue or pull request.
func (s Self) Opened(item forge.Item) event.Event {
	kind := "issue"
	if item.Pull {
		kind = "pull request"
	}

	return event.Event{
		ID:       s.EventID("opened", fmt.Sprint(item.Number)),
		Type:     event.ItemOpened,
		Time:     item.CreatedAt,
		Repo:     s.Repo.String(),
		Number:   item.Number,
		URL:      item.URL,
		Audience: event.Agent,
		Summary:  fmt.Sprintf("%s #%d was opened", kind, item.Number),
		Author:   item.Author,
		Details:  event.Details{Title: event.Clip(item.Title, maxTitle)},
	}
}
