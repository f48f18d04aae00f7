package board

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/overview"
	"gh-monitor/cycle/markdown"
)

// maxText bounds the text of a row, in characters.
const maxText = 300

// Excerpt returns the start of what the web page shows of a comment.
func Excerpt(body string) string { return event.Clip(markdown.Visible(body), maxText) }

// untouchedRequest is a request about which its recipient has posted nothing. Only a 👀 can show that it was seen.
type untouchedRequest struct {
	row     int // its place in Board.Requests
	message bus.Message
	comment forge.Comment
}

// addThread adds a row for each open request of an item, and returns those about which the recipient has
// posted nothing.
func (r *reader) addThread(item forge.Item, survey bus.Survey) (untouched []untouchedRequest) {
	about := Item{Repo: r.source.Repo.String(), Number: item.Number, Title: item.Title, Closed: !item.Open}
	byKey := map[string]bus.ParsedComment{}
	for _, parsed := range survey.Comments {
		byKey[parsed.Comment.Key()] = parsed
	}

	for _, request := range survey.Requests {
		standing := overview.StandingOf(request)
		if !standing.Open {
			continue
		}
		if asked := waitingForPeople(request, standing); len(asked) > 0 {
			for _, m := range asked {
				r.board.ForUser = append(r.board.ForUser, UserItem{
					Item:       about,
					URL:        m.URL,
					From:       m.From,
					To:         m.To,
					Since:      m.Posted,
					Unverified: r.trust.Unverified(m.From),
					Text:       Excerpt(byKey[m.Key()].Message.Body),
				})
			}
			continue
		}

		if standing.State == overview.Waiting {
			untouched = append(untouched, untouchedRequest{
				row:     len(r.board.Requests),
				message: request.Message,
				comment: byKey[request.Key()].Comment,
			})
		}
		r.board.Requests = append(r.board.Requests, Request{
			Item:       about,
			URL:        request.URL,
			From:       request.From,
			To:         request.To,
			Type:       string(request.Type),
			State:      standing.State,
			By:         standing.By,
			Until:      standing.Until,
			Since:      request.Posted,
			Unverified: r.trust.Unverified(request.From),
		})
	}

	if holder := holderByHandoff(survey); item.Pull && item.Open && holder != "" {
		r.handedOff = append(r.handedOff, Pull{
			Item:       about,
			URL:        item.URL,
			Holder:     holder,
			Unverified: r.trust.ByAccess,
		})
	}
	return untouched
}

// waitingForPeople returns the messages that an open request needs a person to answer: the request itself if it is
// to a person, or the questions about it if it is from one.
func waitingForPeople(request bus.SurveyedRequest, standing overview.Standing) []bus.Message {
	switch {
	case agentmsg.IsPerson(request.To):
		return []bus.Message{request.Message}
	case agentmsg.IsPerson(request.From) && standing.State == overview.Questioned:
		return request.Thread.Questions(request.Message)
	}
	return nil
}

// holderByHandoff returns the agent that holds an item according to the last handoff that still counts: the
// agent that accepted it, or its sender while it is open. It returns "" if there is none.
func holderByHandoff(survey bus.Survey) string {
	for _, handoff := range slices.Backward(survey.Requests) {
		if handoff.Type != agentmsg.Handoff {
			continue
		}
		standing := overview.StandingOf(handoff)
		if standing.Open {
			return handoff.From
		}
		if _, holds := handoff.Thread.AcceptedHandoff(standing.By); holds {
			return standing.By
		}
	}
	return ""
}
