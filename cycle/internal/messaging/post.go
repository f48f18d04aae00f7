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

// outgoingComment is a comment on its way out.
type outgoingComment struct {
	repo    forge.Repo
	item    forge.Item
	message agentmsg.Message
	replyTo *forge.Ref
	// awaited is as in Outgoing.
	awaited bool
	// report, if not nil, passes the URL on.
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

// digest is the same when the same command is run again, whatever post adds to the message.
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

// earlierTry returns an earlier try at this very post that may have landed, if there is one.
func (m *Messenger) earlierTry(out outgoingComment) (store.UnconfirmedPost, bool) {
	try, ok := m.view().Outbox.Get(out.digest())
	return try, ok && m.agent.Now().Sub(try.Tried) <= outboxLife
}

// post makes one comment, however often it is tried. It records the comment's key,
// posts, and looks for that key in the thread before any further attempt. The
// record stays until confirm removes it.
func (m *Messenger) post(ctx context.Context, out outgoingComment) (forge.Comment, error) {
	client, err := m.agent.Client(out.repo.Host)
	if err != nil {
		return forge.Comment{}, err
	}
	try, mayHaveLanded := m.earlierTry(out)
	if !mayHaveLanded {
		try.Key = cmp.Or(out.message.Key, agent.RandomKey(keyLength))
	}
	out.message.Key = try.Key
	out.message.Byline = m.agent.Profile.Byline && out.message.From != ""
	text := agentmsg.Format(out.message)
	if n := utf8.RuneCountInString(text); n > client.Can.MaxBody {
		return forge.Comment{}, fmt.Errorf("the comment would be %d characters with its header, and the limit is %d; "+
			"shorten the body, or commit the text and link to it", n, client.Can.MaxBody)
	}
	recordTry := func() error {
		try.Tried = m.agent.Now()
		return m.update(ctx, func(tx *store.Tx) { tx.Outbox.Put(out.digest(), try) })
	}

	var postErr error
	for attempt := 0; ; attempt++ {
		if mayHaveLanded {
			posted, found, err := m.findPost(ctx, client, out, try.Tried)
			if found {
				return posted, m.checkStored(ctx, out, posted, out.textOfEarlierTry(posted))
			}
			if err != nil || attempt == postAttempts {
				return forge.Comment{}, fmt.Errorf("cannot tell whether the comment was posted; "+
					"run the same command again, which posts it only if it is missing: %w", cmp.Or(err, postErr))
			}
		}

		if err := recordTry(); err != nil {
			return forge.Comment{}, err
		}
		var posted forge.Comment
		posted, postErr = client.Threads.Post(ctx, out.repo, forge.Draft{Number: out.item.Number, Body: text, ReplyTo: out.replyTo})
		refused := forge.Is(postErr, forge.LoginNeeded, forge.Forbidden, forge.NotFound, forge.RateLimited, forge.Refused)
		switch {
		case postErr == nil:
			return posted, m.checkStored(ctx, out, posted, text)
		case refused && mayHaveLanded:
			return forge.Comment{}, postErr
		case refused:
			return forge.Comment{}, cmp.Or(m.forgetTry(ctx, out), postErr)
		}

		// The forge's lag counts from the end of the attempt.
		mayHaveLanded = true
		if err := recordTry(); err != nil {
			return forge.Comment{}, err
		}
	}
}

// readLag is how long a write may stay invisible to reads.
func readLag(a *agent.Agent, client *forge.Client) time.Duration {
	if a.Profile.ClaimWait >= 0 {
		return a.Profile.ClaimWait
	}
	return client.Can.ReadLag
}

// findPost looks for a post until a read that began after the forge's lag lacks it.
func (m *Messenger) findPost(ctx context.Context, client *forge.Client, out outgoingComment, tried time.Time) (forge.Comment, bool, error) {
	if m.fetcher != nil {
		m.fetcher.forget(out.item.Number)
	}
	lag := readLag(m.agent, client)
	visible := tried.Add(lag)
	for round := 1; ; round++ {
		wait := min(visible.Sub(m.agent.Now()), lag)
		comments, err := client.Threads.Thread(ctx, out.repo, out.item)
		for _, c := range comments {
			if message, _ := agentmsg.Parse(c.Body); message.Key == out.message.Key && message.Header == out.message.Header {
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

// checkStored fails if the forge has damaged the text.
func (m *Messenger) checkStored(ctx context.Context, out outgoingComment, posted forge.Comment, sent string) error {
	if agentmsg.Tidy(posted.Body) == agentmsg.Tidy(sent) {
		return nil
	}
	damaged := fmt.Errorf("the forge stored other text than was sent, at %s; delete that comment and send it again", posted.URL)
	return cmp.Or(m.forgetTry(ctx, out), damaged)
}

// confirm reports a post's URL, and only then forgets the post. Until then the
// caller cannot know that it was made, and may run the same command again.
func (m *Messenger) confirm(ctx context.Context, out outgoingComment, url string) error {
	if err := out.reportURL(url); err != nil {
		return err
	}
	return m.forgetTry(ctx, out)
}

func (m *Messenger) forgetTry(ctx context.Context, comments ...outgoingComment) error {
	return m.update(ctx, func(tx *store.Tx) {
		for _, out := range comments {
			tx.Outbox.Delete(out.digest())
		}
		forgetPosts(tx)
	})
}
