package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/store"
)

// maxRecalledQuestion is how many characters of the agent's question a user.note repeats.
const maxRecalledQuestion = 200

// AnswerAsUser clears an entry of the user's inbox, and gives the agent the user's answer as a user.note
// event, whose id it returns. Both happen in one write. It makes no request.
func (e *Engine) AnswerAsUser(ctx context.Context, entryID, body string) (noteID string, err error) {
	body = agentmsg.Tidy(body)
	if err := checkNote(body); err != nil {
		return "", err
	}

	a, err := e.open()
	if err != nil {
		return "", err
	}

	err = a.Log.Update(ctx, func(tx *store.Tx) error {
		waiting := waitingForUser(a)
		i := slices.IndexFunc(waiting, func(en inbox.Entry) bool { return en.Event.ID == entryID })
		if i < 0 {
			return fmt.Errorf("the user's inbox has no event %q; `gh monitor inbox --user` lists what it has", entryID)
		}
		if reason := a.EndReason(); reason != "" {
			return fmt.Errorf("nobody would read the answer, so the entry stays: %s, or clear the entry with `%s`",
				reason, e.command("ack", entryID, "--user"))
		}

		note := e.userNote(tx, waiting[i], body)
		noteID = note.ID
		inbox.Dismiss(tx, entryID)
		inbox.Add(tx, note, inbox.Routing{ToAgent: true, Actionable: true})
		messaging.AnswerLocally(tx, a, waiting[i])
		return nil
	})
	if err != nil {
		return "", err
	}
	return noteID, nil
}

// checkNote returns an error if the user's answer is empty, or longer than a message may be.
func checkNote(body string) error {
	switch {
	case strings.TrimSpace(body) == "":
		return errors.New("the body is empty; give the text with --body or --body-file, or pipe it in")
	case messaging.IsPlaceholder(body):
		return errors.New("the body is only the placeholder …, so nothing was recorded; put your own words in its place")
	case len(body) > agentmsg.MaxBytes:
		return fmt.Errorf("the body is longer than the limit of %d KiB; shorten it, or name a file for the agent to read",
			agentmsg.MaxBytes>>10)
	}
	return nil
}

// userNote returns the event that carries the user's answer to an entry. It quotes only text that the agent
// wrote itself, since the entry's other text may be hidden from agents.
func (e *Engine) userNote(tx *store.Tx, entry inbox.Entry, body string) event.Event {
	about := entry.Event
	summary := fmt.Sprintf("the user's note on %s %s", about.Type, about.ID)
	if about.Number > 0 {
		summary += fmt.Sprintf(" on #%d", about.Number)
	}
	// The note gets the item's URL, because a comment's URL must keep referring to that comment's own event.
	page, _, _ := strings.Cut(about.URL, "#")

	note := event.Event{
		// The same entry can come back, and be answered again.
		ID:       forge.Digest("note", e.Agent.Dir(), about.ID, strconv.FormatInt(tx.Agent.Seq, 10)),
		Type:     event.UserNote,
		Time:     tx.Now,
		Audience: event.Agent,
		Repo:     about.Repo,
		Number:   about.Number,
		URL:      page,
		Summary:  summary,
		To:       e.Agent.ID,
		Body:     body,
		Details:  event.Details{Request: about.ID, Question: event.Clip(e.questionIn(entry), maxRecalledQuestion)},
	}
	if e.senderWaits(tx.View, entry) {
		note.Summary += "; " + about.From + " still waits for an answer"
		return note.With(event.FlagAnswer)
	}
	return note
}

// senderWaits reports whether an entry is a request or question that the agent has yet to answer in its thread.
func (e *Engine) senderWaits(v *store.View, entry inbox.Entry) bool {
	if entry.Owed() {
		return true
	}
	if !entry.IsRequest() || !entry.Acknowledged() || entry.Comment == nil {
		return false
	}
	request, known := v.Messages.Get(entry.Comment.Key())
	return known && v.Thread(request.Number).Standing(request, e.Agent.ID) == bus.Open
}

// questionIn returns what the agent has asked the user in an entry, or nothing.
func (e *Engine) questionIn(entry inbox.Entry) string {
	asks := entry.Event.Has(event.FlagBlocked) || entry.Event.Has(event.FlagQuestion)
	if asks && entry.Event.From == e.Agent.ID && entry.Event.Audience == event.User {
		return cmp.Or(entry.Question(), entry.Event.Body)
	}
	return entry.Question()
}
