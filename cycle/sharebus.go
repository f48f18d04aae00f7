package cycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

const (
	// verifyBatch is how many comments one request can verify.
	verifyBatch = 100
	// backlog is how much further back than an agent's own question a failed one
	// must have gone for its size to be the suspect.
	backlog = time.Hour
)

type sharedAccount struct {
	forge.Account
	seat   *seat
	client *forge.Client
}

func (a sharedAccount) Resolve(ctx context.Context, repo forge.Repo) (forge.RepoInfo, error) {
	return inOrder(a.seat, &a.seat.repos, about(a.client, repo, ""), func() (forge.RepoInfo, error) { return a.Account.Resolve(ctx, repo) })
}

type sharedBus struct {
	forge.Bus
	seat   *seat
	client *forge.Client
}

func (b sharedBus) OpenItems(ctx context.Context, repo forge.Repo, limit int) ([]forge.Item, error) {
	items, err := inOrder(b.seat, &b.seat.open, about(b.client, repo, fmt.Sprint(limit)), func() ([]forge.Item, error) {
		return b.Bus.OpenItems(ctx, repo, limit)
	})
	return slices.Clone(items), err
}

// Items moves the agent on in the round: a comment that came before an item
// closed must be in the comment feeds that follow.
func (b sharedBus) Items(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Item], error) {
	a := shareFeed(ctx, b, &b.seat.items, itemFeed, repo, from, b.Bus.Items)
	b.seat.follow(a.moment)
	return narrow(a.value, from, func(item forge.Item) time.Time { return item.UpdatedAt }), a.err
}

func (b sharedBus) Comments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	a := shareFeed(ctx, b, &b.seat.comments, commentFeed, repo, from, b.Bus.Comments)
	return narrow(a.value, from, commentTime), a.err
}

func (b sharedBus) InlineComments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	a := shareFeed(ctx, b, &b.seat.comments, inlineFeed, repo, from, b.Bus.InlineComments)
	return narrow(a.value, from, commentTime), a.err
}

func commentTime(c forge.Comment) time.Time { return c.UpdatedAt }

// covers reports whether the answer to one question holds all that another asks for.
func covers(asked, from forge.Cursor) bool {
	return !asked.Since.After(from.Since) && (asked.Tag == "" || asked.Tag == from.Tag)
}

func shareFeed[T any](ctx context.Context, b sharedBus, on *shelf[forge.Cursor, forge.Batch[T]], name string, repo forge.Repo, from forge.Cursor,
	read func(context.Context, forge.Repo, forge.Cursor) (forge.Batch[T], error),
) answer[forge.Cursor, forge.Batch[T]] {
	type reply = answer[forge.Cursor, forge.Batch[T]]
	s, feed := b.seat, about(b.client, repo, name)
	questions := []forge.Cursor{from}
	if everyones, planned := s.plan.feeds[feed]; planned {
		questions = []forge.Cursor{widest(from, everyones), from}
	}
	var a reply
	for _, asked := range questions {
		now := s.now(feed.repo)
		var found bool
		a, found = recall(s, on, feed, now, func(a reply) bool {
			return a.place > s.listed && (covers(a.asked, from) && a.err == nil || a.err != nil && !a.asked.Since.Before(asked.Since.Add(-backlog)))
		})
		if !found {
			batch, err := read(ctx, repo, asked)
			a = keep(s, on, feed, reply{moment: now, asked: asked, value: batch, err: err})
		}
		// Another agent's backlog must not keep this one from its messages.
		if a.err == nil || from.Since.Sub(a.asked.Since) <= backlog {
			break
		}
	}
	return a
}

// narrow cuts a batch down to what an agent asked for. The tag stands for the
// whole batch, so an agent that gets less goes without.
func narrow[T any](batch forge.Batch[T], from forge.Cursor, updated func(T) time.Time) forge.Batch[T] {
	since := from.Since.Truncate(time.Second)
	rows := slices.DeleteFunc(slices.Clone(batch.Rows), func(row T) bool { return updated(row).Before(since) })
	if len(rows) < len(batch.Rows) {
		batch.Tag = ""
	}
	batch.Rows = rows
	return batch
}

// version names a comment as it was listed, so that no answer about it can be
// older than the listing.
func (b sharedBus) version(repo forge.Repo, c forge.Comment) subject {
	return about(b.client, repo, forge.Digest(c.Key(), c.UpdatedAt.String(), c.Body, fmt.Sprint(c.Eyes, c.Edited)))
}

// perComment answers for each comment, and reads only those that the round has no answer for.
func perComment[T any](b sharedBus, on *shelf[none, T], repo forge.Repo, comments []forge.Comment,
	read func(missing []forge.Comment, now moment) (asked []forge.Comment, found map[string]T, err error),
) (map[string]T, error) {
	now := b.seat.now(repo.Key())
	answers := map[string]T{}
	var missing []forge.Comment
	for _, c := range comments {
		if a, ok := recall(b.seat, on, b.version(repo, c), now, nil); ok {
			answers[c.Key()] = a.value
		} else {
			missing = append(missing, c)
		}
	}
	if len(missing) == 0 {
		return answers, nil
	}
	asked, found, err := read(missing, now)
	if err != nil {
		return nil, err
	}
	for _, c := range asked {
		keep(b.seat, on, b.version(repo, c), answer[none, T]{moment: now, value: found[c.Key()]})
	}
	for _, c := range missing {
		answers[c.Key()] = found[c.Key()]
	}
	return answers, nil
}

// Verify fills its request up with the messages that other agents are about to ask after.
func (b sharedBus) Verify(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string]forge.Authorship, error) {
	answers, err := perComment(b, &b.seat.authors, repo, comments, func(missing []forge.Comment, now moment) ([]forge.Comment, map[string]*forge.Authorship, error) {
		asked := b.withOtherMessages(repo, missing, now)
		authors, err := b.Bus.Verify(ctx, repo, asked)
		if err != nil && len(asked) > len(missing) {
			asked = missing
			authors, err = b.Bus.Verify(ctx, repo, asked)
		}
		found := map[string]*forge.Authorship{}
		for key, by := range authors {
			found[key] = &by
		}
		return asked, found, err
	})
	authors := map[string]forge.Authorship{}
	for key, by := range answers {
		if by != nil {
			authors[key] = *by
		}
	}
	return authors, err
}

func (b sharedBus) withOtherMessages(repo forge.Repo, comments []forge.Comment, now moment) []forge.Comment {
	self := bus.Self{ID: b.seat.member.Agent.ID, Roster: b.seat.member.Profile.Roster}
	comments = slices.Clone(comments)
	for _, name := range []string{commentFeed, inlineFeed} {
		feed, _ := recall(b.seat, &b.seat.comments, about(b.client, repo, name), now, nil)
		for _, c := range slices.Backward(feed.value.Rows) {
			if len(comments)%verifyBatch == 0 {
				return comments
			}
			_, known := recall(b.seat, &b.seat.authors, b.version(repo, c), now, nil)
			if !known && self.Screen(c).Verdict == bus.Trusted && !slices.ContainsFunc(comments, func(other forge.Comment) bool { return other.Key() == c.Key() }) {
				comments = append(comments, c)
			}
		}
	}
	return comments
}

func (b sharedBus) Marked(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string]bool, error) {
	return perComment(b, &b.seat.marked, repo, comments, func(missing []forge.Comment, _ moment) ([]forge.Comment, map[string]bool, error) {
		marked, err := b.Bus.Marked(ctx, repo, missing)
		return missing, marked, err
	})
}

// Mark is sent once: the 👀 belongs to the login.
func (b sharedBus) Mark(ctx context.Context, repo forge.Repo, comment forge.Ref) error {
	return once(b.seat, &b.seat.marks, about(b.client, repo, comment.Key()), nil, func() (none, error) {
		return none{}, b.Bus.Mark(ctx, repo, comment)
	}).err
}
