package bus

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// WithPeople returns the comments of a whole thread, with people's comments to the agent
// turned into trusted messages. A message that the agent already knows keeps its routing,
// whatever has been edited or deleted since.
func (s Self) WithPeople(known Thread, comments []ParsedComment) []ParsedComment {
	comments = slices.Clone(comments)
	if !slices.ContainsFunc(comments, func(parsed ParsedComment) bool { return parsed.ByPerson }) {
		return comments
	}

	fromPeople := s.readPeople(known, comments)
	for i, parsed := range comments {
		messages := fromPeople[parsed.Comment.Key()]
		toAgent := slices.IndexFunc(messages, func(m ParsedComment) bool { return m.Message.To == s.ID })
		if toAgent >= 0 {
			comments[i] = messages[toAgent]
			comments[i].ToSeveral = len(messages) > 1
		}
	}
	return comments
}

// IsNamedIn reports whether a comment is manually written prose that starts by naming the agent.
// It needs no thread, and does not check whether the author is opted in.
func (s Self) IsNamedIn(parsed ParsedComment) bool {
	if !parsed.isProseContaining(s.ID) {
		return false
	}
	agents := append(s.Roster.Agents(), s.ID)
	opening := agentmsg.ReadOpening(parsed.Comment.Body, func(id string) bool { return slices.Contains(agents, id) })
	return slices.Contains(opening.Agents, s.ID)
}

// MayBeNamedIn is like IsNamedIn, but also accepts a list of names with agents that are not on the
// roster, such as "/to fix-login builder …". Only the whole thread shows whether those are agents.
func (s Self) MayBeNamedIn(parsed ParsedComment) bool {
	if !parsed.isProseContaining(s.ID) {
		return false
	}
	opening := agentmsg.ReadOpening(parsed.Comment.Body, func(string) bool { return true })
	return slices.Contains(opening.Agents, s.ID) || s.IsNamedIn(parsed)
}

// isProseContaining reports whether a comment is manually written prose with the id anywhere in it.
// Most comments fail this test, which saves parsing them.
func (parsed ParsedComment) isProseContaining(id string) bool {
	return parsed.isManualProse() && strings.Contains(strings.ToLower(parsed.Comment.Body), id)
}

// isManualProse reports whether a comment is prose that this tool did not post.
func (parsed ParsedComment) isManualProse() bool {
	return parsed.Verdict == Prose && parsed.Message.Key == "" && parsed.Message.By == ""
}

// MayBeAnswer reports whether a person's comment comes after a question to them from the agent
// that is still open. Only the whole thread shows whether it is the answer.
func (s Self) MayBeAnswer(known Thread, parsed ParsedComment) bool {
	person := agentmsg.PersonID(parsed.Comment.Author)
	return slices.ContainsFunc(known.Messages, func(m Message) bool {
		askedBefore := m.From == s.ID && m.To == person && !parsed.Comment.Published().Before(m.Posted)
		return askedBefore && known.awaitsAnswer(m.Key())
	})
}

// NotOptedInID returns the id of the notice about a login that is not opted in. There is one for each login.
func (s Self) NotOptedInID(login string) string {
	return s.EventID("not opted in", strings.ToLower(login))
}

// NotOptedIn returns the notice, for the user, that a comment would have been a request if its author were opted in.
func (s Self) NotOptedIn(c forge.Comment) Notice {
	login := Login(c.Author)
	e := event.Event{
		ID:       s.NotOptedInID(c.Author),
		Type:     event.Untrusted,
		Time:     c.Published(),
		Repo:     s.Repo.String(),
		Number:   c.Number,
		URL:      c.URL,
		Audience: event.User,
		To:       s.ID,
		Author:   c.Author,
		Flags:    []event.Flag{event.FlagPerson},
		Summary: fmt.Sprintf("%s wrote to %s on #%d, but is not opted in, so it is not a request",
			login, s.ID, c.Number),
		Reason: fmt.Sprintf("after `gh monitor trust add %s --person`, their new comments that name an agent are requests",
			login),
	}
	return Notice{Event: e, Comment: c.Ref, Quiet: true, Text: event.Clip(c.Body, MaxUntrustedText)}
}
