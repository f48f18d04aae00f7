package cycle_test

import (
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

func TestAnInlineMessageQuotesItsLine(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.InlineComment(forgetest.Writer, s.item, fromReviewer)
		want := event.Thread{Path: "sessions.txt", Line: 1, Code: "line 1"}
		s.equal("in a review", s.expectDelivery(s.builder, "message.request")[0].Details.Threads[0], want)

		s.advance(time.Second)
		s.Comment(forgetest.Writer, s.item, fromReviewer+" And the tests.")
		s.equal("in the conversation", len(s.expectDelivery(s.builder, "message.request")[0].Details.Threads), 0)
	})
}

func TestOnlyATrustedMessageQuotesItsLine(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	asked := s.InlineComment(forgetest.Writer, s.item, fromReviewer)
	told := s.expectDelivery(s.builder, "message.request")[0]

	s.advance(time.Minute)
	s.Edit(forgetest.Writer, asked, fromReviewer+" Today.")
	s.equal("edited", s.expectDelivery(s.builder, "message.edited")[0].Details.Threads[0], told.Details.Threads[0])

	s.advance(time.Second)
	s.InlineComment(forgetest.Reader, s.item, fromReviewer)
	s.equal("untrusted", len(s.expectDelivery(s.builder, "message.untrusted")[0].Details.Threads), 0)
}
