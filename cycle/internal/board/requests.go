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

// quietRequest is a request whose thread shows no sign of its recipient, so that only a 👀 can.
type quietRequest struct {
	row     int // its place in Board.Requests
	message bus.Message
	comment forge.Comment
}

// addThread adds a row for each open request of an item, and returns those that are quiet.
func (r *reader) addThread(item forge.Item, survey bus.Survey) (quiet []quietRequest) {
	about := Item{Repo: r.source.Repo.String(), Number: item.Number, Title: item.Title, Closed: !item.Open}
	byKey := map[string]bus.ParsedComment{}
	for _, seen := range survey.Comments {
		byKey[seen.Comment.Key()] = seen
	}

	for _, request := range survey.Requests {
		standing := overview.StandingOf(request)
		if !standing.Open {
			continue
		}
		if asked := putToPeople(request, standing); len(asked) > 0 {
			for _, m := range asked {
				r.board.ForUser = append(r.board.ForUser, UserItem{
					Item: about, URL: m.URL, From: m.From, To: m.To, Since: m.Posted, Unverified: r.trust.Unverified(m.From),
					Text: Excerpt(byKey[m.Key()].Message.Body),
				})
			}
			continue
		}

		if standing.State == overview.Waiting {
			quiet = append(quiet, quietRequest{len(r.board.Requests), request.Message, byKey[request.Key()].Comment})
		}
		r.board.Requests = append(r.board.Requests, Request{
			Item: about, URL: request.URL, From: request.From, To: request.To, Type: string(request.Type),
			State: standing.State, By: standing.By, Until: standing.Until, Since: request.Posted,
			Unverified: r.trust.Unverified(request.From),
		})
	}

	if holder := holderByHandoff(survey); item.Pull && item.Open && holder != "" {
		r.handedOff = append(r.handedOff, Pull{Item: about, URL: item.URL, Holder: holder, Unverified: r.trust.ByAccess})
	}
	return quiet
}

// putToPeople returns the messages by which an open request waits for a person: itself, or the questions on it.
func putToPeople(request bus.SurveyedRequest, standing overview.Standing) []bus.Message {
	switch {
	case agentmsg.IsPerson(request.To):
		return []bus.Message{request.Message}
	case agentmsg.IsPerson(request.From) && standing.State == overview.Questioned:
		return request.Thread.Questions(request.Message)
	}
	return nil
}

// holderByHandoff names the agent that holds an item by the last handoff that still counts: the one
// that accepted it, or its sender while it is open. It is empty if there is none.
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
