package ghext_test

import (
	"net/http"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) summariesSince(number int, tag string) forge.Batch[forge.Comment] {
	batch, err := s.Bus.(forge.ReviewTagger).SummariesSince(s.ctx, s.repo, number, tag)
	s.must(err)
	return batch
}

func TestUnchangedReviewsCostNoQuota(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.Review(reviewer, number, forgetest.JustComment, "First")
	first := s.summariesSince(number, "")
	assertEqual(t, "summaries", len(first.Rows), 1)

	s.Comment(owner, number, "Not a review")
	before := s.Server.Charged()
	assertEqual(t, "summaries of unchanged reviews", len(s.summariesSince(number, first.Tag).Rows), 0)
	assertEqual(t, "charged", s.Server.Charged()-before, 0)

	s.Edit(reviewer, s.LastReview(reviewer, number), "Edited")
	assertEqual(t, "text", s.summariesSince(number, first.Tag).Rows[0].Body, "Edited")
	assertEqual(t, "summaries of a missing pull request", len(s.summariesSince(99, "").Rows), 0)
}

func TestATagNeverStandsForAnUnreadSummary(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.Review(reviewer, number, forgetest.JustComment, "First")

	// The two APIs disagree, as they do when one of them lags.
	ahead := `[{"id": 1, "state": "COMMENTED", "body": "Not in GraphQL yet"}]`
	s.Server.Fail(ghtest.Fault{Path: "/reviews", Times: 1, Status: http.StatusOK, Body: ahead, Header: http.Header{"Etag": {`"ahead"`}}})
	assertEqual(t, "tag while GraphQL lags", s.summariesSince(number, "").Tag, "")

	for range 100 {
		s.Review(reviewer, number, forgetest.JustComment, "More")
	}
	full := s.summariesSince(number, "")
	assertEqual(t, "summaries", len(full.Rows), 101)
	assertEqual(t, "tag of a full page", full.Tag, "")
}
