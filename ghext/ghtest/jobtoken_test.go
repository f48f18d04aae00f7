package ghtest

import (
	"net/http"
	"testing"
)

const anyComment = `{"body":"Done."}`

func TestAJobTokenIsTheActionsBot(t *testing.T) {
	f := newFixture(t).asUser(ActionsBot)
	f.OpenPull(owner, "A change", "topic")
	f.StartJob(Permissions{"pull-requests": "write"})

	equal(t, f.expect(http.StatusForbidden, "GET /user", "").field("message"), "Resource not accessible by integration")
	equal(t, f.graph(`{viewer{login}}`, nil).field("data.viewer.login"), "github-actions[bot]")

	posted := f.expect(http.StatusCreated, "POST ~/issues/1/comments", anyComment)
	equal(t, posted.field("user.login"), "github-actions[bot]")
	equal(t, posted.field("user.type"), "Bot")
	author := f.pull(`comments(first:1){nodes{author{__typename login}}}`)
	equal(t, author.field("comments.nodes.0.author.login"), "github-actions")
	equal(t, author.field("comments.nodes.0.author.__typename"), "Bot")

	permissions := f.get("~")
	equal(t, permissions.field("permissions.push"), "false")
	equal(t, permissions.field("permissions.pull"), "false")
}

func TestAJobTokenHasOnlyItsPermissionsInOnlyItsRepository(t *testing.T) {
	f := newFixture(t).asUser(ActionsBot)
	f.OpenPull(owner, "A change", "topic")
	f.OpenIssue(owner, "A bug")
	other := f.Server.NewRepo("other")
	other.OpenIssue(owner, "Elsewhere")
	f.MakePrivate()
	f.StartJob(Permissions{"issues": "write"})

	f.expect(http.StatusCreated, "POST ~/issues/2/comments", anyComment)
	f.expect(http.StatusForbidden, "POST ~/issues/1/comments", anyComment)
	f.expect(http.StatusForbidden, "GET ~/pulls/comments", "")
	f.expect(http.StatusForbidden, "GET ~/contents/README.md", "")
	f.expect(http.StatusForbidden, "GET ~/actions/runs", "")

	f.get("/repos/user1/other/issues/1")
	f.expect(http.StatusForbidden, "POST /repos/user1/other/issues/1/comments", anyComment)
	other.MakePrivate()
	f.expect(http.StatusNotFound, "GET /repos/user1/other/issues/1", "")
}

func TestJobTokensExpireAndShareALowQuota(t *testing.T) {
	f := newFixture(t).asUser(ActionsBot)
	end := f.StartJob(nil)
	equal(t, f.get("~").header.Get("X-RateLimit-Remaining"), "999")
	end()
	f.expect(http.StatusUnauthorized, "GET ~", "")

	f.StartJob(nil)
	equal(t, f.get("~").header.Get("X-RateLimit-Remaining"), "998")
	equal(t, f.graph(`{rateLimit{limit}}`, nil).field("data.rateLimit.limit"), "1000")
}
