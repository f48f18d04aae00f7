package overview

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// buildTranscript builds the transcript of an item from its parsed comments.
func buildTranscript(observer Observer, page itemPage, parsedComments []bus.ParsedComment) Transcript {
	item := page.item
	survey := observer.Survey(parsedComments)
	t := Transcript{
		Repo:         observer.Repo.String(),
		Number:       item.Number,
		Title:        item.Title,
		State:        forge.PullClosed,
		URL:          item.URL,
		OpenRequests: stillOpen(survey.Requests),
	}
	if item.Open {
		t.State = forge.PullOpen
	}

	b := newCommentBuilder(observer, page, survey)
	byKey := map[string]TranscriptComment{}
	for _, parsed := range survey.Comments {
		c := b.comment(parsed)
		byKey[parsed.Comment.Key()] = c
		t.Unverified = t.Unverified || observer.ByAccess && c.Trust == Unverified
		if c.Kind == forge.Description {
			t.Description = c
		} else {
			t.Comments = append(t.Comments, c)
		}
	}

	if page.pull != nil {
		t.State = page.pull.State
		t.Pull = convertPull(*page.pull, byKey)
	}
	if page.pullErr != nil {
		t.State = page.pullState
		t.PullUnavailable = page.pullErr.Error()
	}
	return t
}

func convertRequest(request bus.SurveyedRequest) TranscriptRequest {
	standing := StandingOf(request)
	return TranscriptRequest{
		To:    request.To,
		State: standing.State,
		Open:  standing.Open,
		By:    standing.By,
		Until: standing.Until,
	}
}

func stillOpen(requests []bus.SurveyedRequest) (open []TranscriptRequest) {
	for _, request := range requests {
		if row := convertRequest(request); row.Open {
			row.From, row.URL = request.From, request.URL
			open = append(open, row)
		}
	}
	return open
}

// commentBuilder converts the comments of one item. Its maps are keyed by comment key.
type commentBuilder struct {
	observer   Observer
	urls       map[string]string
	fromPeople map[string][]bus.ParsedComment
	requests   map[string][]TranscriptRequest
	threads    map[string]forge.ReviewThread
}

func newCommentBuilder(observer Observer, page itemPage, survey bus.Survey) commentBuilder {
	b := commentBuilder{
		observer:   observer,
		fromPeople: survey.FromPeople,
		urls:       map[string]string{},
		requests:   map[string][]TranscriptRequest{},
		threads:    map[string]forge.ReviewThread{},
	}
	for _, parsed := range survey.Comments {
		b.urls[parsed.Comment.Key()] = parsed.Comment.URL
	}

	for _, request := range survey.Requests {
		b.requests[request.Key()] = append(b.requests[request.Key()], convertRequest(request))
	}

	if page.pull != nil {
		for _, thread := range page.pull.Talk.Threads {
			for _, key := range keysOfThread(thread) {
				b.threads[key] = thread
			}
		}
	}
	return b
}

// comment converts one comment. As in events, it leaves out the text under an untrusted or malformed header.
func (b commentBuilder) comment(parsed bus.ParsedComment) TranscriptComment {
	source, m := parsed.Comment, parsed.Message
	thread := b.threads[source.Key()]
	c := TranscriptComment{
		URL:    source.URL,
		Kind:   source.Kind,
		Time:   source.Published(),
		Author: source.Author,
		Editor: parsed.Editor,
		Path:   thread.Path,
		Line:   thread.Line,
	}
	c.flag(event.FlagOutsider, source.Outsider)
	c.flag(event.FlagEdited, source.Edited)
	c.flag(FlagResolved, thread.Resolved)
	c.flag(FlagHidden, source.Minimized)

	switch {
	case parsed.Verdict == bus.Malformed:
		c.Trust, c.Reason = Malformed, parsed.Reason
		return c
	case parsed.Verdict == bus.Untrusted && !parsed.ByPerson:
		c.Trust, c.Reason, c.ClaimsToBe = Untrusted, parsed.Reason, m.From
		return c
	case parsed.Verdict == bus.Trusted:
		b.addRouting(&c, parsed)
	case b.isPlainCommentByAgent(parsed):
		c.Trust, c.From = b.trustIn(m.By), m.By
	}

	if !source.Minimized {
		c.Body = m.Body
	}
	return c
}

// trustIn returns the level of trust for a sender whose header was accepted.
func (b commentBuilder) trustIn(sender string) Trust {
	if b.observer.Unverified(sender) {
		return Unverified
	}
	return Trusted
}

// isPlainCommentByAgent reports whether a comment with no header is marked as written by an agent that its login may
// post as. Nobody has checked who edited such a comment, so an edited one is attributed only to its login.
func (b commentBuilder) isPlainCommentByAgent(parsed bus.ParsedComment) bool {
	_, err := agentmsg.ParseID(parsed.Message.By)
	return err == nil && !parsed.Comment.Edited && b.observer.Roster.Pairs(parsed.Comment.Author, parsed.Message.By)
}

// addRouting fills in a message's sender, recipients, type and flags.
func (b commentBuilder) addRouting(c *TranscriptComment, parsed bus.ParsedComment) {
	key, m := parsed.Comment.Key(), parsed.Message
	c.Trust = b.trustIn(m.From)
	c.From = m.From
	c.To = []string{m.To}
	c.Type = m.Type
	c.Role = m.Role
	c.Re = b.urls[forge.CommentKey(m.Re)]
	c.Requests = b.requests[key]
	for _, message := range b.fromPeople[key] {
		if to := message.Message.To; !slices.Contains(c.To, to) {
			c.To = append(c.To, to)
		}
	}

	c.flag(event.FlagPerson, parsed.ByPerson)
	c.flag(event.FlagExclusive, m.Exclusive && m.To == agentmsg.Any)
	c.flag(event.FlagBlocked, m.Blocked)
	c.flag(FlagAbandoned, m.Abandoned)
	c.flag(FlagRepeat, m.Type.Asks() && len(c.Requests) == 0)
}

// flag adds a flag to the comment if holds is true.
func (c *TranscriptComment) flag(flag event.Flag, holds bool) {
	if holds {
		c.Flags = append(c.Flags, flag)
	}
}
