package scenario

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

// expectWake compares the events that a wake would deliver now.
func (s *fixture) expectWake(want string) {
	s.t.Helper()
	events, err := s.agent.Pending()
	s.agent.Must(err)
	s.expectEvents(events, want)
}

func TestNoiseStartsNoTurn(t *testing.T) {
	const quiet, waking = "pr.new.comment[quiet]", "pr.new.comment"
	const checklist = "## Review\n- [x] Read\n- [ ] Write up"
	inResolvedThread := func(s *fixture, reply func(thread forge.Ref)) {
		thread := s.InlineComment(reviewer, s.pr, "Why?")
		s.ResolveThread(thread)
		s.expectNow(waking)
		reply(thread)
	}
	cases := map[string]struct {
		post func(*fixture)
		want string
	}{
		"a deploy preview":  {func(s *fixture) { s.Comment("vercel[bot]", s.pr, "Deployed.") }, quiet},
		"a coverage report": {func(s *fixture) { s.Comment("codecov[bot]", s.pr, "Coverage is 81%.") }, quiet},
		"a progress list":   {func(s *fixture) { s.Comment(reviewBot, s.pr, checklist) }, quiet},
		"no visible text":   {func(s *fixture) { s.Comment(reviewer, s.pr, "<!-- state -->\n\n[a]: https://ci.example") }, quiet},
		"a bot's reply in a resolved thread": {func(s *fixture) {
			inResolvedThread(s, func(thread forge.Ref) { s.InlineReply(reviewBot, thread, "Thanks!") })
		}, quiet},

		"a person's reply in a resolved thread": {func(s *fixture) {
			inResolvedThread(s, func(thread forge.Ref) { s.InlineReply(owner, thread, "Still wrong.") })
		}, waking},
		"a person's task list":   {func(s *fixture) { s.Comment(reviewer, s.pr, checklist) }, waking},
		"a bot's finding":        {func(s *fixture) { s.Comment(reviewBot, s.pr, checklist+"\n\nThis leaks.") }, waking},
		"a bot's table":          {func(s *fixture) { s.Comment(reviewBot, s.pr, "| File | Risk |\n|---|---|\n| a.go | high |") }, waking},
		"a bot's inline finding": {func(s *fixture) { s.InlineComment(reviewBot, s.pr, "This leaks.") }, waking},
	}
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, github)
			s.subscribe()
			c.post(s)
			s.pollWithoutDelivery()
			if c.want == quiet {
				s.expectWake("")
			} else {
				s.expectWake(waking)
			}
			s.expectNow(c.want)
		})
	}
}

func TestQuietAuthorsAreTheUsersToChoose(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.agent.Set("quiet_authors= @USER3 , app/other")
		explicit := s.asAgent("explicit", writer, "quiet_authors=user3")
		s.subscribe()
		explicit.watch("pr.new.comment")
		s.Comment(reviewer, s.pr, "Deployed.")
		s.Comment(owner, s.pr, "<!-- nothing to see -->")
		s.expectNow("pr.new.comment[quiet] pr.new.comment[quiet]")
		explicit.expectNow("pr.new.comment pr.new.comment")
	})
}

func TestAQuietAppMayBeNamedAsThePageShowsIt(t *testing.T) {
	s := newFixture(t, github)
	s.agent.Set("quiet_authors=review-bot, user3[bot]")
	s.subscribe()
	s.Comment(reviewBot, s.pr, "Deployed.")
	s.Comment(reviewer, s.pr, "I am not that App.")
	s.expectNow("pr.new.comment[quiet] pr.new.comment")
}

func TestNoiseUsesUpNoRoundOfFeedback(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.expectNow("")
	for range 4 {
		s.InlineComment("codecov[bot]", s.pr, "This line is not covered.")
		s.expectNow("pr.review.threads_unresolved[quiet]")
	}

	placeholder := s.InlineComment(reviewBot, s.pr, "- [ ] Check this function")
	s.expectNow("pr.review.threads_unresolved[quiet]")
	s.clock.Advance(time.Minute)
	s.Edit(reviewBot, placeholder, "This leaks.")
	equal(s, "text", s.expectSettled("pr.review.threads_unresolved")[0].Details.Threads[0].Body, "This leaks.")
	s.expectUserInbox("")
}

func TestTheLoopGuardCountsRepliesForEachThread(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		threads, limit := 20, 10
		if s.tea != nil { // where each comment takes a while
			threads, limit = 3, 2
			s.agent.Set("max_messages=2")
		}
		s.subscribe()
		first := s.InlineComment(reviewer, s.pr, "Why?")
		for range threads - 1 {
			s.InlineComment(reviewer, s.pr, "And why this?")
		}
		reply := func(id string, n int) error {
			_, err := s.agent.Reply(s.t.Context(), cycle.Answer{Event: id, Body: fmt.Sprint("Answer ", n, " to ", id)})
			return err
		}
		events := withoutItemOpened(s.agent.Tick())
		equal(s, "comments", len(events), threads)
		for _, e := range events {
			s.agent.Must(reply(e.ID, 0))
		}

		// Going back and forth in one thread is still a loop.
		for n := 1; n <= limit; n++ {
			s.InlineReply(reviewer, first, "But why?")
			err := reply(s.expectNow("pr.new.comment")[0].ID, n)
			if n < limit {
				s.agent.Must(err)
			} else {
				s.expectError(err, "looks like a loop")
			}
		}
	})
}
