package overview

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// transcribe makes the transcript of a page whose comments have been screened.
func transcribe(onlooker Onlooker, page itemPage, sightings []bus.ParsedComment) Transcript {
	item, survey := page.item, onlooker.Survey(sightings)
	t := Transcript{
		Repo: onlooker.Repo.String(), Number: item.Number, Title: item.Title, State: forge.PullClosed, URL: item.URL,
		OpenRequests: stillOpen(survey.Requests),
	}
	if item.Open {
		t.State = forge.PullOpen
	}

	w := newTranscriber(onlooker, page, survey)
	byKey := map[string]TranscriptComment{}
	for _, seen := range survey.Comments {
		c := w.comment(seen)
		byKey[seen.Comment.Key()] = c
		t.Unverified = t.Unverified || onlooker.ByAccess && c.Trust == Unverified
		if c.Kind == forge.Description {
			t.Description = c
		} else {
			t.Comments = append(t.Comments, c)
		}
	}

	if page.pull != nil {
		t.State, t.Pull = page.pull.State, transcribePull(*page.pull, byKey)
	}
	if page.pullErr != nil {
		t.State, t.PullUnavailable = page.pullState, page.pullErr.Error()
	}
	return t
}

func transcribeRequest(request bus.SurveyedRequest) TranscriptRequest {
	standing := StandingOf(request)
	return TranscriptRequest{To: request.To, State: standing.State, Open: standing.Open, By: standing.By, Until: standing.Until}
}

func stillOpen(requests []bus.SurveyedRequest) (open []TranscriptRequest) {
	for _, request := range requests {
		if row := transcribeRequest(request); row.Open {
			row.From, row.URL = request.From, request.URL
			open = append(open, row)
		}
	}
	return open
}

// transcriber describes the comments of one page. Its maps are by comment key.
type transcriber struct {
	onlooker   Onlooker
	urls       map[string]string
	fromPeople map[string][]bus.ParsedComment
	requests   map[string][]TranscriptRequest
	threads    map[string]forge.ReviewThread
}

func newTranscriber(onlooker Onlooker, page itemPage, survey bus.Survey) transcriber {
	w := transcriber{
		onlooker: onlooker, fromPeople: survey.FromPeople,
		urls: map[string]string{}, requests: map[string][]TranscriptRequest{}, threads: map[string]forge.ReviewThread{},
	}
	for _, seen := range survey.Comments {
		w.urls[seen.Comment.Key()] = seen.Comment.URL
	}
	for _, request := range survey.Requests {
		w.requests[request.Key()] = append(w.requests[request.Key()], transcribeRequest(request))
	}
	if page.pull != nil {
		for _, thread := range page.pull.Talk.Threads {
			for _, key := range keysOfThread(thread) {
				w.threads[key] = thread
			}
		}
	}
	return w
}

// comment describes a sighting. As in events, the text under a header that does not count is kept from the reader.
func (w transcriber) comment(seen bus.ParsedComment) TranscriptComment {
	source, m := seen.Comment, seen.Message
	thread := w.threads[source.Key()]
	c := TranscriptComment{
		URL: source.URL, Kind: source.Kind, Time: source.Published(), Author: source.Author, Editor: seen.Editor,
		Path: thread.Path, Line: thread.Line,
	}
	c.flag(event.FlagOutsider, source.Outsider)
	c.flag(event.FlagEdited, source.Edited)
	c.flag(FlagResolved, thread.Resolved)
	c.flag(FlagHidden, source.Minimized)

	switch {
	case seen.Verdict == bus.Malformed:
		c.Trust, c.Reason = Malformed, seen.Reason
		return c
	case seen.Verdict == bus.Untrusted && !seen.ByPerson:
		c.Trust, c.Reason, c.ClaimsToBe = Untrusted, seen.Reason, m.From
		return c
	case seen.Verdict == bus.Trusted:
		w.addRouting(&c, seen)
	case w.isAgentsProse(seen):
		c.Trust, c.From = w.trustIn(m.By), m.By
	}
	if !source.Minimized {
		c.Body = m.Body
	}
	return c
}

// trustIn returns the trust of a sender that counts.
func (w transcriber) trustIn(sender string) Trust {
	if w.onlooker.Unverified(sender) {
		return Unverified
	}
	return Trusted
}

// isAgentsProse reports whether a comment with no header names an agent that its login may speak as.
// Nobody has checked who edited such a comment, so an edited one is only its login's.
func (w transcriber) isAgentsProse(seen bus.ParsedComment) bool {
	_, err := agentmsg.ParseID(seen.Message.By)
	return err == nil && !seen.Comment.Edited && w.onlooker.Roster.Pairs(seen.Comment.Author, seen.Message.By)
}

// addRouting fills in what makes a comment a message.
func (w transcriber) addRouting(c *TranscriptComment, seen bus.ParsedComment) {
	key, m := seen.Comment.Key(), seen.Message
	c.Trust, c.From, c.To, c.Type, c.Role = w.trustIn(m.From), m.From, []string{m.To}, m.Type, m.Role
	c.Re, c.Requests = w.urls[forge.CommentKey(m.Re)], w.requests[key]
	for _, message := range w.fromPeople[key] {
		if to := message.Message.To; !slices.Contains(c.To, to) {
			c.To = append(c.To, to)
		}
	}

	c.flag(event.FlagPerson, seen.ByPerson)
	c.flag(event.FlagExclusive, m.Exclusive && m.To == agentmsg.Any)
	c.flag(event.FlagBlocked, m.Blocked)
	c.flag(FlagAbandoned, m.Abandoned)
	c.flag(FlagRepeat, m.Type.Asks() && len(c.Requests) == 0)
}

func (c *TranscriptComment) flag(flag event.Flag, holds bool) {
	if holds {
		c.Flags = append(c.Flags, flag)
	}
}
