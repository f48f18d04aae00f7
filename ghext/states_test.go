package ghext_test

import (
	"net/http"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

func TestAChangedPullRequestIsReadWithItsDiscussion(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(s *fixture, number int)
		// saved is how many fewer requests the hint makes.
		saved int
	}{
		"an ordinary one": {func(*fixture, int) {}, 1},
		"more threads than a page holds": {func(s *fixture, number int) {
			for range 60 {
				s.InlineComment(reviewer, number, "Why?")
			}
		}, 0},
		"a token that cannot read checks": {func(s *fixture, _ int) {
			s.Server.NewToken(writer, ghtest.Credential{FineGrained: true, NoChecks: true})
			s.restart(writer)
		}, 1},
		"a server that lacks a field": {func(s *fixture, _ int) {
			s.Server.Set(func(all *ghtest.Switches) { all.UnknownFields = "isInMergeQueue" })
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			number := s.OpenPull(owner, "Work", "work")
			s.SetCheck(number, "test", forge.CheckPending)
			c.arrange(s, number)
			query := s.followUpQuery(s.pull(number))
			s.Comment(reviewer, number, "news")

			var plain, hinted forge.Pull
			plainRequests := s.cost(func() { plain = s.snapshot(query) }).Requests
			query.Changed = true
			hintedRequests := s.cost(func() { hinted = s.snapshot(query) }).Requests
			assertEqual(t, "the snapshot", hinted, plain)
			assertEqual(t, "requests saved", plainRequests-hintedRequests, c.saved)

			query.Stamp = hinted.Talk.Stamp
			assertEqual(t, "the talk after a mistaken hint", s.snapshot(query).Talk, nil)
		})
	}
}

func TestAPullRequestTooHeavyForOneQueryIsReadInTwo(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	query := s.followUpQuery(s.pull(number))
	query.Changed = true
	comment := s.Comment(reviewer, number, "news")

	s.Server.Fail(ghtest.Fault{Path: "/graphql", Times: 1, Status: http.StatusGatewayTimeout})
	assertEqual(t, "missing", missing([]forge.Ref{comment}, s.snapshot(query).Talk.Comments), nil)
}
