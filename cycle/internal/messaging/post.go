package messaging

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
)

const (
	postAttempts = 2
	// outboxLife is how long the same post counts as a repeat of an unconfirmed one.
	outboxLife = time.Hour
	keyLength  = 12
)

// outgoingComment is a comment that is about to be posted.
type outgoingComment struct {
	repo    forge.Repo
	item    forge.Item
	message agentmsg.Message
	replyTo *forge.Ref
	// awaited is Outgoing.Awaited.
	awaited bool
	// report, if not nil, is called with the comment's URL.
	report func(url string) error
	// onRecord, if not nil, runs in the transaction that records a message.
	onRecord func(*store.Tx)
}

func (out outgoingComment) reportURL(url string) error {
	if out.report == nil {
		return nil
	}
	return out.report(url)
}

// digest returns the comment's key in the outbox. It leaves out what post adds to the message, so it is the
// same when the same command is run again.
func (out outgoingComment) digest() string {
	message := out.message
	message.Key, message.Byline = "", false
	return forge.Digest(out.repo.Key(), store.ItemKey(out.item.Number), agentmsg.Format(message))
}

// textOfEarlierTry returns what was sent by the try that made a comment. Whether that has a
// byline depends on the settings and the release of that time.
func (out outgoingComment) textOfEarlierTry(posted forge.Comment) string {
	found, _ := agentmsg.Parse(posted.Body) // findPost has read its header
	message := out.message
	message.Byline = found.Byline
	return agentmsg.Format(message)
}

// findInOutbox returns the outbox entry of an earlier attempt at the same comment, which may have reached the
// forge.
func (m *Messenger) findInOutbox(out outgoingComment) (store.UnconfirmedPost, bool) {
	pending, ok := m.view().Outbox.Get(out.digest())
	return pending, ok && m.agent.Now().Sub(pending.Tried) <= outboxLife
}

// post posts a comment exactly once, however often it is called. It records a random key in the outbox and
// posts the comment with that key. Before any further attempt it looks for the key in the thread. The outbox
// entry stays until the caller has reported the URL.
func (m *Messenger) post(ctx context.Context, out outgoingComment) (forge.Comment, error) {
	client, err := m.agent.Client(out.repo.Host)
	if err != nil {
		return forge.Comment{}, err
	}

	pending, mayBePosted := m.findInOutbox(out)
	if !mayBePosted {
		pending.Key = cmp.Or(out.message.Key, agent.RandomKey(keyLength))
	}

	out.message.Key = pending.Key
	out.message.Byline = m.agent.Profile.Byline && out.message.From != ""
	text := agentmsg.Format(out.message)
	if n := utf8.RuneCountInString(text); n > client.Can.MaxBody {
		return forge.Comment{}, fmt.Errorf("the comment would be %d characters with its header, and the limit is %d; "+
			"shorten the body, or commit the text and link to it", n, client.Can.MaxBody)
	}

	recordAttempt := func() error {
		pending.Tried = m.agent.Now()
		return m.update(ctx, func(tx *store.Tx) { tx.Outbox.Put(out.digest(), pending) })
	}

	var postErr error
	for attempt := 0; ; attempt++ {
		if mayBePosted {
			posted, found, err := m.findPost(ctx, client, out, pending.Tried)
			if found {
				return posted, m.checkStored(ctx, out, posted, out.textOfEarlierTry(posted))
			}
			if err != nil || attempt == postAttempts {
				return forge.Comment{}, fmt.Errorf("cannot tell whether the comment was posted; "+
					"run the same command again, which posts it only if it is missing: %w", cmp.Or(err, postErr))
			}
		}

		if err := recordAttempt(); err != nil {
			return forge.Comment{}, err
		}
		var posted forge.Comment
		draft := forge.Draft{Number: out.item.Number, Body: text, ReplyTo: out.replyTo}
		posted, postErr = client.Threads.Post(ctx, out.repo, draft)
		refused := forge.Is(postErr, forge.LoginNeeded, forge.Forbidden, forge.NotFound, forge.RateLimited, forge.Refused)
		switch {
		case postErr == nil:
			return posted, m.checkStored(ctx, out, posted, text)
		case refused && mayBePosted:
			return forge.Comment{}, postErr
		case refused:
			return forge.Comment{}, cmp.Or(m.clearOutbox(ctx, out), postErr)
		}

		// The forge's lag counts from the end of the attempt.
		mayBePosted = true
		if err := recordAttempt(); err != nil {
			return forge.Comment{}, err
		}
	}
}

// readLag returns how long a write may stay invisible to reads.
func readLag(a *agent.Agent, client *forge.Client) time.Duration {
	if a.Profile.ClaimWait >= 0 {
		return a.Profile.ClaimWait
	}
	return client.Can.ReadLag
}

// findPost looks in the thread for a comment whose post may have succeeded. It keeps looking until the
// comment appears, or is missing from a read that began after the forge's lag had passed.
func (m *Messenger) findPost(
	ctx context.Context, client *forge.Client, out outgoingComment, tried time.Time,
) (forge.Comment, bool, error) {
	if m.fetcher != nil {
		m.fetcher.invalidate(out.item.Number)
	}

	lag := readLag(m.agent, client)
	visible := tried.Add(lag)
	for round := 1; ; round++ {
		wait := min(visible.Sub(m.agent.Now()), lag)
		comments, err := client.Threads.Thread(ctx, out.repo, out.item)
		for _, c := range comments {
			message, _ := agentmsg.Parse(c.Body)
			if message.Key == out.message.Key && message.Header == out.message.Header {
				return c, true, nil
			}
		}
		if wait <= 0 || err != nil && !forge.Is(err, forge.Unavailable) {
			return forge.Comment{}, false, err
		}

		visible = m.agent.Now().Add(wait)
		if err := m.agent.Clock.Sleep(ctx, min(wait, forge.Backoff(round, time.Second, 15*time.Second))); err != nil {
			return forge.Comment{}, false, err
		}
	}
}

// checkStored returns an error if the forge stored other text than was sent.
func (m *Messenger) checkStored(ctx context.Context, out outgoingComment, posted forge.Comment, sent string) error {
	if agentmsg.Tidy(posted.Body) == agentmsg.Tidy(sent) {
		return nil
	}
	damaged := fmt.Errorf("the forge stored other text than was sent, at %s; delete that comment and send it again",
		posted.URL)
	return cmp.Or(m.clearOutbox(ctx, out), damaged)
}

// confirm reports a post's URL, and only then removes it from the outbox. Until the URL is reported the user
// cannot know that the post succeeded, and may run the same command again.
func (m *Messenger) confirm(ctx context.Context, out outgoingComment, url string) error {
	if err := out.reportURL(url); err != nil {
		return err
	}
	return m.clearOutbox(ctx, out)
}

// clearOutbox removes the comments from the outbox.
func (m *Messenger) clearOutbox(ctx context.Context, comments ...outgoingComment) error {
	return m.update(ctx, func(tx *store.Tx) {
		for _, out := range comments {
			tx.Outbox.Delete(out.digest())
		}
		prunePosts(tx)
	})
}
