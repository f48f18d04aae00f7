package messaging

import (
	"context"
	"fmt"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// replyPlain answers an event that is not a message, such as a review comment, with a comment that has no
// header. A hidden marker keeps the reply from waking the agent that wrote it.
func (m *Messenger) replyPlain(ctx context.Context, t target, answer Answer) (string, error) {
	if t.entry.IsRequest() {
		return "", fmt.Errorf("the comment behind event %s is gone or no longer trusted, so nothing was posted; "+
			"use `gh monitor send` if there is more to say", t.entry.Event.ID)
	}
	if answer.Role != "" {
		return "", fmt.Errorf("--%s answers an agent's request or handoff; reply without it", answer.Role)
	}

	out, err := m.composePlain(ctx, t, answer)
	if err != nil {
		return "", err
	}

	// Plain replies can loop too, if two agents each get the other's reply as a new comment.
	peer := t.entry.Event.Author
	if err := m.checkLoop(ctx, out, peer); err != nil {
		return "", err
	}

	posted, err := m.post(ctx, out)
	if err != nil {
		return "", err
	}

	err = m.update(ctx, func(tx *store.Tx) {
		countSent(tx, out, peer)
		recordSent(tx, m.self, out, posted, personID(peer))
		if t.inLog {
			inbox.Restore(tx, t.entry)
			inbox.RepliedPlain(tx, t.entry.Event.ID)
		}
	})
	if err != nil {
		return "", fmt.Errorf("the reply was posted as %s, but: %w", posted.URL, err)
	}
	return posted.URL, m.confirm(ctx, out, posted.URL)
}

// composePlain returns the comment for a plain reply, addressed to the right place in the thread.
func (m *Messenger) composePlain(ctx context.Context, t target, answer Answer) (out outgoingComment, err error) {
	client, err := m.agent.Client(t.repo.Host)
	if err != nil {
		return out, err
	}

	out = outgoingComment{repo: t.repo, replyTo: t.entry.Comment, report: answer.Report}
	out.message = agentmsg.Message{Meta: agentmsg.Meta{By: m.agent.ID}, Body: answer.Body}
	out.item, err = client.Threads.Item(ctx, t.repo, t.number)
	if err != nil || t.inLog {
		return out, err
	}

	// The log does not know the comment, so the thread must say where a reply goes.
	comments, err := wholeThread(ctx, client, t.repo, out.item)
	if err != nil {
		return out, err
	}

	comment, found := findComment(comments, t.commentKey)
	if !found {
		return out, fmt.Errorf("#%d has no such comment; check the URL", t.number)
	}
	if parsed := m.self.Screen(comment); parsed.Verdict == bus.Trusted && t.repo == m.agent.Repo() {
		return out, notAddressedTo(m.agent.ID, parsed.Message.From, parsed.Message.To)
	}

	out.replyTo = &comment.Ref
	return out, nil
}
