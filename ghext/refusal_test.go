package ghext_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) refuseGraphQL(refused bool) {
	s.Server.Set(func(all *ghtest.Switches) { all.NoGraphQL = refused })
}

func TestARefusalOfGraphQLIsAskedAgainLessAndLessOften(t *testing.T) {
	s := newFixture(t, ghtest.Switches{NoGraphQL: true})
	s.OpenPull(owner, "Work", "work")
	sweeps := func() int {
		s.restart(writer)
		return s.cost(func() { s.assertError(s.readSnapshots(), forge.Forbidden, "refuses GraphQL") }).Requests
	}
	for _, minutes := range []time.Duration{1, 2, 4, 8, 16, 16} {
		assertEqual(t, "requests after the wait", sweeps(), 1)
		s.must(s.resolve())
		s.clock.Advance(minutes*time.Minute - time.Second)
		assertEqual(t, "requests during the wait", sweeps(), 0)
		s.clock.Advance(time.Second)
	}

	s.refuseGraphQL(false)
	s.must(s.readSnapshots())
	s.refuseGraphQL(true)
	assertEqual(t, "requests of a new refusal", sweeps(), 1)
	s.refuseGraphQL(false)
	s.clock.Advance(time.Minute)
	s.must(s.readSnapshots())
}

func TestTheLoginIsFoundWithoutGraphQL(t *testing.T) {
	for _, fault := range []ghtest.Fault{{}, {HTML: true}, {Body: "blocked"}} {
		s := newFixture(t)
		fault.Path, fault.Status = "/graphql", http.StatusForbidden
		s.Server.Fail(fault)
		login, err := s.Account.Login(s.ctx)
		s.must(err)
		assertEqual(t, "login", login, string(writer))
	}

	s := newFixture(t, ghtest.Switches{NoGraphQL: true})
	s.restart("helper[bot]")
	_, err := s.Account.Login(s.ctx)
	s.assertError(err, forge.Forbidden, "refuses GraphQL")
}

func TestRESTTellsAnInlineEditFromASubmissionAndADraft(t *testing.T) {
	s := newFixture(t, ghtest.Switches{NoGraphQL: true, DraftsInFeed: true})
	s.Server.ValidateREST()
	pull := s.OpenPull(owner, "Work", "work")
	inline := s.InlineComment(reviewer, pull, "original")
	submit := s.DraftComment(reviewer, pull, "submitted late")
	s.DraftComment(writer, pull, "draft")
	s.clock.Advance(time.Minute)
	submit()
	s.Edit(owner, inline, "rewritten")

	feed, err := s.Bus.InlineComments(s.ctx, s.repo, forge.Cursor{})
	s.must(err)
	verified, err := s.Bus.Verify(s.ctx, s.repo, feed.Rows)
	s.must(err)
	byBody := map[string]forge.Authorship{}
	for _, authorship := range verified {
		byBody[authorship.Body] = authorship
	}
	assertEqual(t, "authorships", byBody, map[string]forge.Authorship{
		"rewritten":      {Body: "rewritten", Edited: true},
		"submitted late": {Body: "submitted late"},
		"draft":          {Body: "draft", Draft: true},
	})
}

func TestSummariesAreReadWithoutGraphQL(t *testing.T) {
	s := newFixture(t)
	pull := s.OpenPull(owner, "Work", "work")
	s.Review(reviewer, pull, forgetest.RequestChanges, "rename it")
	s.InlineComment(reviewer, pull, "in a review without a summary")
	s.DraftReview(writer, pull, "draft")
	lister, numbers := s.Bus.(forge.ReviewLister), []int{pull, 999}
	want, err := lister.ReviewSummaries(s.ctx, s.repo, numbers)
	s.must(err)

	s.refuseGraphQL(true)
	got, err := lister.ReviewSummaries(s.ctx, s.repo, numbers)
	s.must(err)
	assertEqual(t, "summaries", got, want)
	assertEqual(t, "their number", len(got[pull]), 1)

	s.DeleteRepo()
	_, err = lister.ReviewSummaries(s.ctx, s.repo, numbers)
	s.assertError(err, forge.NotFound, "repository")
}

func TestABranchsPullIsFoundWithoutGraphQL(t *testing.T) {
	s := newFixture(t, ghtest.Switches{NoGraphQL: true})
	own, forked := s.OpenPull(owner, "Own", "own"), s.OpenForkPull(writer, "Forked", "forked")
	strangers := s.OpenForkPull(reader, "A stranger's", "other")
	for _, c := range []struct {
		owner, branch string
		want          int
	}{{"", "own", own}, {"", "forked", forked}, {string(reader), "other", strangers}} {
		got, err := s.Pulls.PullForBranch(s.ctx, s.repo, c.owner, c.branch)
		s.must(err)
		assertEqual(t, c.branch, got, c.want)
	}
	_, err := s.Pulls.PullForBranch(s.ctx, s.repo, "", "other")
	s.assertError(err, forge.NotFound, "no open pull request")
}

func TestDiagnoseSaysWhichAPIWorks(t *testing.T) {
	spend := func(resource ghtest.Resource) func(*fixture) {
		return func(s *fixture) { s.Server.SetQuota(writer, resource, 5000, 0) }
	}
	for name, c := range map[string]struct {
		stage       func(*fixture)
		detail, fix string
	}{
		"refused":       {func(s *fixture) { s.refuseGraphQL(true) }, "REST works", "allow it in the sandbox"},
		"GraphQL spent": {spend(ghtest.GraphQL), "REST works", "wait until"},
		"REST spent":    {spend(ghtest.Core), "GraphQL works", "wait until"},
		"just mended": {func(s *fixture) {
			s.refuseGraphQL(true)
			s.assertError(s.readSnapshots(), forge.Forbidden, "GraphQL")
			s.refuseGraphQL(false)
		}, "REST and GraphQL both work", ""},
	} {
		s := newFixture(t)
		c.stage(s)
		var api forge.Finding
		for _, finding := range s.Account.Diagnose(s.ctx, s.repo) {
			if finding.Check == "api" {
				api = finding
			}
		}
		if !strings.HasPrefix(api.Detail, c.detail) || !strings.Contains(api.Fix, c.fix) || (api.Fix == "") != (c.fix == "") {
			t.Errorf("%s: %+v, want %q and %q", name, api, c.detail, c.fix)
		}
	}
}
