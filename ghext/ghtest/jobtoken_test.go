package ghtest

import (
	"net/http"
	"testing"
)

const anyComment = `{"body":"Done."}`

func TestAJobTokenIsTheActionsBot(t *testing.T) {
	s := newFixture(t).asUser(ActionsBot)
	s.OpenPull(owner, "A change", "topic")
	s.StartJob(Permissions{"pull-requests": "write"})

	equal(t, s.expect(http.StatusForbidden, "GET /user", "").field("message"), "Resource not accessible by integration")
	equal(t, s.graph(`{viewer{login}}`, nil).field("data.viewer.login"), "github-actions[bot]")

	posted := s.expect(http.StatusCreated, "POST ~/issues/1/comments", anyComment)
	equal(t, posted.field("user.login"), "github-actions[bot]")
	equal(t, posted.field("user.type"), "Bot")
	author := s.pull(`comments(first:1){nodes{author{__typename login}}}`)
	equal(t, author.field("comments.nodes.0.author.login"), "github-actions")
	equal(t, author.field("comments.nodes.0.author.__typename"), "Bot")

	permissions := s.get("~")
	equal(t, permissions.field("permissions.push"), "false")
	equal(t, permissions.field("permissions.pull"), "false")
}

func TestAJobTokenHasOnlyItsPermissionsInOnlyItsRepository(t *testing.T) {
	s := newFixture(t).asUser(ActionsBot)
	s.OpenPull(owner, "A change", "topic")
	s.OpenIssue(owner, "A bug")
	other := s.Server.NewRepo("other")
	other.OpenIssue(owner, "Elsewhere")
	s.MakePrivate()
	s.StartJob(Permissions{"issues": "write"})

	s.expect(http.StatusCreated, "POST ~/issues/2/comments", anyComment)
	s.expect(http.StatusForbidden, "POST ~/issues/1/comments", anyComment)
	s.expect(http.StatusForbidden, "GET ~/pulls/comments", "")
	s.expect(http.StatusForbidden, "GET ~/contents/README.md", "")
	s.expect(http.StatusForbidden, "GET ~/actions/runs", "")

	s.get("/repos/user1/other/issues/1")
	s.expect(http.StatusForbidden, "POST /repos/user1/other/issues/1/comments", anyComment)
	other.MakePrivate()
	s.expect(http.StatusNotFound, "GET /repos/user1/other/issues/1", "")
}

func TestJobTokensExpireAndShareALowQuota(t *testing.T) {
	s := newFixture(t).asUser(ActionsBot)
	end := s.StartJob(nil)
	equal(t, s.get("~").header.Get("X-RateLimit-Remaining"), "999")
	end()
	s.expect(http.StatusUnauthorized, "GET ~", "")

	s.StartJob(nil)
	equal(t, s.get("~").header.Get("X-RateLimit-Remaining"), "998")
	equal(t, s.graph(`{rateLimit{limit}}`, nil).field("data.rateLimit.limit"), "1000")
}
