package cycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
)

const (
	postAttempts = 2
	// outboxLife is how long the same post counts as a repeat of an unconfirmed one.
	outboxLife = time.Hour
)

// outboxRow is a post whose fate is not known yet.
type outboxRow struct {
	Key   string    `json:"key"`
	Tried time.Time `json:"tried"`
}

// letter is a comment on its way out.
type letter struct {
	repo    forge.Repo
	item    forge.Item
	message agentmsg.Message
	replyTo *forge.Ref
	report  func(url string) error
}

// digest is the same when the same command is run again.
func (l letter) digest() string {
	m := l.message
	m.Key = ""
	return forge.Digest(l.repo.Key(), itemKey(l.item.Number), agentmsg.Format(m))
}

func newKey() string { return strings.ToLower(rand.Text()[:12]) }

// unconfirmed reports whether an earlier try at this very post may have landed.
func (s *session) unconfirmed(l letter) (outboxRow, bool) {
	row, ok := s.outbox.get(l.digest())
	return row, ok && s.now().Sub(row.Tried) <= outboxLife
}

// post makes one comment, however often it is tried: its key is on disk before
// the first attempt, and is looked for in the thread before any other.
func (s *session) post(ctx context.Context, l letter) (forge.Comment, error) {
	client, err := s.client(l.repo)
	if err != nil {
		return forge.Comment{}, err
	}
	digest := l.digest()
	row, repeat := s.unconfirmed(l)
	if repeat {
		l.message.Key = row.Key
	} else if l.message.Key == "" {
		l.message.Key = newKey()
	}
	text := agentmsg.Format(l.message)
	if n := utf8.RuneCountInString(text); n > client.Can.MaxBody {
		return forge.Comment{}, fmt.Errorf("the comment would be %d characters with its header, and the limit is %d; shorten the body, or commit the text and link to it", n, client.Can.MaxBody)
	}
	var failure error
	for attempt := 0; ; attempt++ {
		if repeat {
			found, ok, err := s.search(ctx, client, l, row.Tried)
			if ok {
				return s.confirm(digest, found, text)
			}
			if err != nil || attempt == postAttempts {
				return forge.Comment{}, fmt.Errorf("cannot tell whether the comment was posted; run the same command again, which posts it only if it is missing: %w", cmp.Or(err, failure))
			}
		}
		row = outboxRow{Key: l.message.Key, Tried: s.now()}
		s.outbox.put(digest, row)
		if err := s.commit(); err != nil {
			return forge.Comment{}, err
		}
		var posted forge.Comment
		posted, failure = client.Threads.Post(ctx, l.repo, forge.Draft{Number: l.item.Number, Body: text, ReplyTo: l.replyTo})
		if failure == nil {
			return s.confirm(digest, posted, text)
		}
		if forge.Is(failure, forge.LoginNeeded, forge.Forbidden, forge.NotFound, forge.RateLimited, forge.Refused) {
			if !repeat {
				s.outbox.drop(digest)
			}
			return forge.Comment{}, failure
		}
		row.Tried, repeat = s.now(), true
		s.outbox.put(digest, row)
	}
}

// search looks for a post until a read that began after the forge's lag lacks it.
func (s *session) search(ctx context.Context, client *forge.Client, l letter, tried time.Time) (forge.Comment, bool, error) {
	visible := tried.Add(s.readLag(client))
	delete(s.fetched, l.item.Number)
	delete(s.threads, l.item.Number)
	for round := 1; ; round++ {
		wait := min(visible.Sub(s.now()), s.readLag(client))
		comments, err := client.Threads.Thread(ctx, l.repo, l.item)
		for _, c := range comments {
			if m, _ := agentmsg.Parse(c.Body); m.Key == l.message.Key && m.Header == l.message.Header {
				return c, true, nil
			}
		}
		if wait <= 0 || err != nil && !forge.Is(err, forge.Unavailable) {
			return forge.Comment{}, false, err
		}
		visible = s.now().Add(wait)
		if err := s.Clock.Sleep(ctx, min(wait, forge.Backoff(round, time.Second, 15*time.Second))); err != nil {
			return forge.Comment{}, false, err
		}
	}
}

func (s *session) confirm(digest string, posted forge.Comment, sent string) (forge.Comment, error) {
	if agentmsg.Tidy(posted.Body) != agentmsg.Tidy(sent) {
		s.outbox.drop(digest)
		return posted, fmt.Errorf("the forge stored other text than was sent, at %s; delete that comment and send it again", posted.URL)
	}
	return posted, nil
}

// conclude forgets a post only once its URL has been reported. Until then the
// caller cannot know that it was made, and may run the same command again.
func (s *session) conclude(l letter, url string) (string, error) {
	if l.report != nil {
		if err := l.report(url); err != nil {
			return url, err
		}
	}
	s.outbox.drop(l.digest())
	return url, nil
}
