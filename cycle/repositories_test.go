package cycle_test

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) setPullRequests(on bool) {
	if s.github != nil {
		s.github.SetPullRequests(on)
		return
	}
	s.gitea.API(forgetest.Owner, http.MethodPatch, "", map[string]bool{"has_pull_requests": on})
}

func TestTurningPullRequestsOffUnderAnOpenRequestIsNoError(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.ask()
		s.Comment(forgetest.Owner, s.item, request)
		s.setPullRequests(false)
		for range 3 {
			s.expectDelivery(s.reviewer, "")
			s.expectDelivery(s.builder, "")
			s.advance(10 * time.Minute)
		}
		_, found, err := s.builder.BranchPull(ctx, "", "sessions")
		s.builder.Must(err)
		s.equal("the hooks find the branch's pull request", found, false)

		// A request that the forge no longer shows ends as a deleted one does.
		s.Comment(forgetest.Owner, s.OpenIssue(forgetest.Owner, "Next"), request)
		s.expectDelivery(s.reviewer, "item.opened message.request message.withdrawn")
	})
}

func TestAGiteaWithoutIssuesOrPullRequestsIsNoError(t *testing.T) {
	t.Parallel()
	s := giteaFixture(t, &fixture{onIssue: true})
	set := func(settings map[string]any) { s.gitea.API(forgetest.Owner, http.MethodPatch, "", settings) }
	tracker := map[string]string{"external_tracker_url": "https://tracker.example", "external_tracker_style": "numeric"}
	for _, settings := range []map[string]any{
		{"has_issues": false},
		{"has_pull_requests": false},
		{"has_issues": true, "external_tracker": tracker},
	} {
		set(settings)
		s.expectDelivery(s.reviewer, "")
	}
	s.expectDelivery(s.machine.Agent("newcomer", forgetest.Reviewer), "")

	set(map[string]any{"has_issues": true})
	s.ask()

	set(map[string]any{"has_issues": false})
	s.gitea.API(forgetest.Owner, http.MethodDelete, "collaborators/"+string(forgetest.Writer), nil)
	_, err := s.reviewer.Try(cycle.All)
	s.equal("a hidden repository is not found", forge.Is(err, forge.NotFound), true)
}

// Guarantee 8: an interrupted catch-up keeps its progress.
func TestACatchUpWithoutSinceFinishesThoughEveryCycleIsCutShort(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.Comment(forgetest.Owner, s.item, request)
	s.postComments(1000)
	s.github.Server.Fail(ghtest.Fault{Path: "/comments", Contains: "since=", Status: http.StatusInternalServerError})

	var heard string
	for range 3 {
		lift := s.github.Server.Fail(ghtest.Fault{
			Path: "/issues/comments", Method: http.MethodGet, Skip: 4, Status: http.StatusBadGateway,
		})
		events, _ := s.reviewer.Try(cycle.All)
		heard += cycletest.Brief(events)
		lift()
	}
	s.expectContains(heard, "message.request")
}
