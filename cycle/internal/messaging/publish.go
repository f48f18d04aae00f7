package messaging

import (
	"context"
	"fmt"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
)

// postMessage posts one message, and returns its URL.
func (m *Messenger) postMessage(ctx context.Context, out outgoingComment) (url string, err error) {
	urls, err := m.postMessages(ctx, []outgoingComment{out})
	if len(urls) == 0 {
		return "", err
	}
	return urls[0], err
}

// postMessages posts messages in order, and reports the URL of each. All of them stay in the outbox until the last
// is reported, so that running the same command again after a failure repeats none.
func (m *Messenger) postMessages(ctx context.Context, comments []outgoingComment) (urls []string, err error) {
	for _, out := range comments {
		url, err := m.publish(ctx, out)
		if err != nil && len(urls) > 0 {
			err = fmt.Errorf("only %d of %d messages are posted, and the same command posts the rest: %w",
				len(urls), len(comments), err)
		}
		if err != nil {
			return urls, err
		}
		urls = append(urls, url)
		if err := out.reportURL(url); err != nil {
			return urls, err
		}
	}
	return urls, m.clearOutbox(ctx, comments...)
}

// mayLoop reports whether max_messages can refuse a message. Messages that only end or assign work are never
// refused, since that would leave the work stuck.
func mayLoop(message agentmsg.Message) bool {
	endsWork := message.Role == agentmsg.Cancel || message.Type == agentmsg.Done || message.Abandoned
	return !endsWork && message.Role != agentmsg.Claim
}

// publish posts a message, records it, and sets the labels that follow from it.
func (m *Messenger) publish(ctx context.Context, out outgoingComment) (url string, err error) {
	message, number := out.message, out.item.Number
	if out.awaited {
		if url, err := m.findAwaited(ctx, out); url != "" || err != nil {
			return url, err
		}
	}
	if mayLoop(message) {
		if err := m.checkLoop(ctx, out, message.To); err != nil {
			return "", err
		}
	}

	posted, err := m.post(ctx, out)
	if err != nil {
		return "", err
	}

	knownLabels := map[int]string{}
	err = m.update(ctx, func(tx *store.Tx) {
		own := m.self.Screen(posted).Note(tx.Now)
		own.Routed = true
		tx.PutMessage(own)
		if tx.Agent.FirstPosted.IsZero() {
			tx.Agent.FirstPosted = own.Posted
		}
		countSent(tx, out, message.To)
		recordSent(tx, m.self, out, posted, message.To)
		showQuestion(tx, m.self, own, message.Body)
		updateOutcomes(tx, m.self, number)
		knownLabels[number] = queueLabelsFor(tx, number, message)
		if out.onRecord != nil {
			out.onRecord(tx)
		}

		applyOwnMessage(tx, m.self, own, out.item.Pull && out.item.Open)
		if own.Blocked {
			notice := m.self.Blockage(own, message.Body)
			inbox.Add(tx, notice, inbox.Routing{ToUser: true})
		}
	})
	if err != nil {
		return "", fmt.Errorf("the message was posted as %s, but: %w", posted.URL, err)
	}

	schedule.ExpectAnswer(m.agent)
	m.runEffects(ctx, false, knownLabels)
	return posted.URL, nil
}
