package messaging

import (
	"cmp"
	"fmt"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// recordSent stores a comment that the agent has posted, for log --sent. to is its recipient, if it has one.
func recordSent(tx *store.Tx, self bus.Self, out outgoingComment, posted forge.Comment, to string) {
	message := out.message
	kind := cmp.Or(message.Type, agentmsg.Response) // prose has no header
	summary := string(kind)
	if message.Role != "" {
		summary += " (" + string(message.Role) + ")"
	}
	if to != "" {
		summary += " to " + to
	}

	inbox.AddSent(tx, event.Event{
		ID:       forge.Digest("sent", out.repo.Key(), posted.Key()),
		Type:     event.Type("message." + kind),
		Time:     posted.CreatedAt,
		Audience: event.Agent,
		Repo:     out.repo.String(),
		Number:   out.item.Number,
		URL:      posted.URL,
		Summary:  fmt.Sprintf("%s on #%d", summary, out.item.Number),
		From:     self.ID,
		To:       to,
		Author:   posted.Author,
		Body:     message.Body,
		Re:       message.Re,
	})
}

// personID returns the id of the person with a login, or none if the login is not known.
func personID(login string) string {
	if login == "" {
		return ""
	}
	return agentmsg.PersonID(bus.Login(login))
}
