package bus

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// MaxUntrustedText bounds what the log keeps of a comment that anyone could post.
const MaxUntrustedText = 4000

// MessageID is the id of the event that a comment becomes when it is delivered.
func (s Self) MessageID(key string) string { return s.EventID("message", key) }

func (s Self) about(m Message, t event.Type, id, summary string) event.Event {
	return event.Event{
		ID: id, Type: t, Time: m.Updated, Repo: s.Repo.String(), Number: m.Number, URL: m.URL,
		Audience: event.Agent, Summary: summary, From: m.From, To: m.To,
	}
}

func (r *router) message(seen Sighting, m Message) Notice {
	verb, flags := r.describe(m)
	summary := fmt.Sprintf("%s %s %s on #%d", m.From, verb, m.To, m.Number)
	e := r.about(m, event.Type("message."+m.Type), r.MessageID(m.Key()), summary).With(flags...)
	e.Time, e.Author, e.Body, e.Re = m.Posted, seen.Comment.Author, seen.Message.Body, seen.Message.Re
	if request, ok := r.thread.Root(m); ok && !m.Type.Asks() {
		e.Details.Request = r.MessageID(request.Key())
	}
	if seen.Unproven {
		e = e.With(event.FlagEdited)
	}
	return Notice{Event: e, Comment: m.Ref, Eyes: !seen.Marked, Handoff: seen.Message.Deliverable}
}

func (r *router) describe(m Message) (verb string, flags []event.Flag) {
	request, rooted := r.thread.Root(m)
	_, answer := r.thread.Reopens(m, r.ID)
	switch {
	case m.Type == agentmsg.Request && m.Exclusive:
		return "asks", []event.Flag{event.FlagExclusive}
	case m.Type == agentmsg.Request:
		return "asks", nil
	case m.Type == agentmsg.Handoff:
		return "hands work to", nil
	case m.Type == agentmsg.Done:
		return "is done with", nil
	case m.Type == agentmsg.Status && m.Role == agentmsg.Claim:
		return "claims a request from", []event.Flag{event.FlagClaim}
	case m.Type == agentmsg.Status && m.Blocked:
		return "is blocked, and tells", []event.Flag{event.FlagBlocked}
	case m.Type == agentmsg.Status:
		return "reports to", nil
	case m.Role == agentmsg.Question:
		return "has a question for", []event.Flag{event.FlagQuestion}
	case m.Role == agentmsg.Accept:
		return "accepts a handoff from", []event.Flag{event.FlagAccepted}
	case answer:
		return "answers a question from", []event.Flag{event.FlagAnswer}
	case m.Role == agentmsg.Decline, rooted && m.Re == request.Key() && request.From == r.ID && !r.thread.fulfils(request, m):
		return "declines a " + string(cmp.Or(request.Type, agentmsg.Request)) + " from", []event.Flag{event.FlagDeclined}
	}
	return "responds to", nil
}

func (r *router) edit(seen Sighting, m Message) Notice {
	m.Updated = seen.Comment.UpdatedAt
	id := r.EventID("edit", m.Key(), seen.Hash, m.Updated.Format(time.RFC3339))
	e := r.about(m, event.Edited, id, fmt.Sprintf("the %s from %s on #%d was edited", m.Type, m.From, m.Number))
	e.Author, e.Body = seen.Comment.Author, event.Clip(seen.Message.Body, agentmsg.MaxBytes)
	e.Details.Request = r.MessageID(m.Key())
	if seen.Unproven {
		e = e.With(event.FlagEdited)
	}
	return Notice{Event: e, Comment: m.Ref}
}

func (r *router) refusal(seen Sighting) Notice {
	m, login := seen.Note(r.Now), Login(seen.Comment.Author)
	t, summary := event.Untrusted, fmt.Sprintf("a header from %s on #%d is not trusted", login, m.Number)
	if seen.Verdict == Malformed {
		t, summary = event.Malformed, fmt.Sprintf("a header from %s on #%d is malformed", login, m.Number)
	}
	e := r.about(m, t, r.EventID(string(t), m.Key(), seen.Hash), summary)
	e.Audience, e.Author, e.Reason, e.Details.Editor = event.User, seen.Comment.Author, seen.Reason, seen.Editor
	if t == event.Untrusted && seen.Comment.Bot && seen.Editor == "" {
		e = e.With(event.FlagCandidate)
		e.Summary = fmt.Sprintf("the bot %s posted a header on #%d and is a candidate for the roster", login, m.Number)
	}
	return Notice{Event: e, Comment: m.Ref, Text: event.Clip(seen.Message.Body, MaxUntrustedText)}
}

// Fold leaves one untrusted and one malformed event for each login, so that
// nobody can flood an inbox. A trusted login's malformed headers all stay, since
// each is a message that did not arrive.
func (s Self) Fold(notices []Notice) []Notice {
	var folded []Notice
	first := map[string]int{}
	for _, n := range notices {
		e := n.Event
		key := string(e.Type) + " " + strings.ToLower(e.Author)
		at, repeat := first[key]
		switch {
		case e.Type != event.Untrusted && (e.Type != event.Malformed || len(s.Roster.IDs(e.Author)) > 0):
		case repeat:
			count := &folded[at].Event.Details.Count
			*count = max(*count, 1) + 1
			continue
		default:
			first[key] = len(folded)
		}
		folded = append(folded, n)
	}
	return folded
}

// Withdrawal tells that an open request was deleted.
func (s Self) Withdrawal(request Message, now time.Time) event.Event {
	summary := fmt.Sprintf("the %s from %s on #%d was deleted", request.Type, request.From, request.Number)
	e := s.about(request, event.Withdrawn, s.EventID("withdrawn", request.Key()), summary)
	e.Time, e.Details.Request = now, s.MessageID(request.Key())
	return e
}

// Overdue tells a sender that a request has waited too long.
func (s Self) Overdue(request Message, now time.Time) event.Event {
	summary := fmt.Sprintf("your %s to %s on #%d is unanswered after %s", request.Type, request.To, request.Number, ref.Roughly(now.Sub(request.Noted)))
	e := s.about(request, event.Overdue, s.EventID("overdue", request.Key()), summary)
	e.Time = now
	return e
}

// Opened tells of a new item.
func (s Self) Opened(item forge.Item) event.Event {
	kind := "issue"
	if item.Pull {
		kind = "pull request"
	}
	return event.Event{
		ID: s.EventID("opened", fmt.Sprint(item.Number)), Type: event.ItemOpened, Time: item.CreatedAt, Repo: s.Repo.String(),
		Number: item.Number, URL: item.URL, Audience: event.Agent, Summary: fmt.Sprintf("%s #%d was opened", kind, item.Number),
		Author: item.Author, Details: event.Details{Title: event.Clip(item.Title, 256)},
	}
}
