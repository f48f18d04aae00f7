package ghtest

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"
)

func TestETagsAndQuota(t *testing.T) {
	f := newFixture(t)
	first := f.get("~/issues/comments")
	tag := first.header.Get("ETag")
	equal(t, first.header.Get("Date"), "Tue, 01 Dec 2026 10:00:00 GMT")
	again := f.expect(http.StatusNotModified, "GET ~/pulls/comments", "", "If-None-Match", tag)
	equal(t, again.header.Get("X-RateLimit-Remaining"), "4999")
	f.Server.NewToken(owner, Credential{})
	f.expect(http.StatusOK, "GET ~/issues/comments", "", "If-None-Match", tag)
	f.graph(`{viewer{login}}`, nil)
	equal(t, f.get("/rate_limit").field("resources.[core.used,graphql.used]"), "[2,1]")
	equal(t, []int{f.Requests(), f.Server.Charged(), f.Server.Charged(Core)}, []int{5, 3, 2})
	equal(t, f.Server.Log()[1], Request{
		Method: "GET",
		Host:   "api." + Host,
		Path:   "/repos/user1/r/pulls/comments",
		Login:  "user1",
		Status: 304,
	})

	f.Server.Set(func(sw *Switches) { sw.Unlimited = true })
	equal(t, f.get("~").header.Get("X-RateLimit-Limit"), "")
}

func TestPrimaryLimit(t *testing.T) {
	f := newFixture(t)
	reset := f.Server.SetQuota(owner, Core, 5000, 1)
	f.get("~")
	equal(t, f.expect(http.StatusForbidden, "GET ~", "").header.Get("X-RateLimit-Remaining"), "0")
	f.asUser(writer).get("~")
	f.Server.SetQuota(owner, GraphQL, 5000, 0)
	equal(t, f.graph(`{viewer{login}}`, nil).field("errors.0.type"), "RATE_LIMITED")
	f.Server.Set(func(sw *Switches) { sw.LimitsAre429 = true })
	f.expect(http.StatusTooManyRequests, "GET ~", "")
	f.clock.Advance(reset.Sub(epoch))
	f.get("~")
}

func TestSecondaryLimit(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	f.Server.Set(func(sw *Switches) { sw.SecondaryLimits = true })
	for range 80 {
		f.expect(http.StatusCreated, "POST ~/issues/1/comments", `{"body":"b"}`)
	}
	equal(t, f.expect(http.StatusForbidden, "POST ~/issues/1/comments", `{"body":"b"}`).header.Get("Retry-After"), "60")
	f.clock.Advance(time.Minute)
	f.get("~")
	f.Server.Throttle(owner, time.Minute)
	contains(t, f.expect(http.StatusForbidden, "POST /graphql", graphBody(`{viewer{login}}`, nil)).body,
		"secondary rate limit")
}

func TestCredentials(t *testing.T) {
	f := newFixture(t)
	app := f.asUser("helper[bot]")
	f.OpenPull(app.user, "t", "topic")
	equal(t, app.expect(http.StatusForbidden, "GET /user", "").field("message"),
		"Resource not accessible by integration")
	equal(t, app.graph(`{viewer{login}}`, nil).field("data.viewer.login"), "helper[bot]")
	equal(t, f.get("~/issues/1").field("user.[login,type]"), `["helper[bot]","Bot"]`)
	equal(t, f.pull(`author{__typename login}`).field("author"), `{"__typename":"Bot","login":"helper"}`)

	f.MakePrivate()
	f.asUser("stranger").expect(http.StatusNotFound, "GET ~", "")
	f.Server.NewToken(writer, Credential{Scopes: []string{"gist"}})
	equal(t, f.asUser(writer).expect(http.StatusNotFound, "GET ~", "").header.Get("X-OAuth-Scopes"), "gist")
	f.Server.NewToken(writer, Credential{FineGrained: true, ReadOnly: true})
	contains(t, f.asUser(writer).expect(http.StatusForbidden, "POST ~/issues/1/comments", `{"body":"b"}`).header.Get("X-Accepted-GitHub-Permissions"),
		"write")
	f.SetRole(reviewer, NoAccess)
	f.asUser(reviewer).expect(http.StatusNotFound, "GET ~", "")
	f.Server.RevokeToken(owner)
	f.expect(http.StatusUnauthorized, "GET ~", "")
}

func TestFaults(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	f.Server.Fail(Fault{Path: "/issues/comments", Skip: 1, Times: 2, Status: http.StatusBadGateway})
	for _, status := range []int{200, 502, 502, 200} {
		f.get("~/pulls/comments")
		f.expect(status, "GET ~/issues/comments", "")
	}
	lift := f.Server.Fail(Fault{HTML: true})
	contains(t, f.get("~").body, "<html>")
	lift()

	f.Server.Fail(Fault{Method: http.MethodPost, Times: 1})
	f.Server.Fail(Fault{Method: http.MethodPost, Times: 1, LoseReply: true})
	for _, body := range []string{"never arrives", "arrives"} {
		if _, err := f.try("POST ~/issues/1/comments", `{"body":"`+body+`"}`); err == nil {
			t.Errorf("the post that %s got a reply", body)
		}
	}
	equal(t, f.Bodies(1), []string{"arrives"})
	f.expect(http.StatusNotImplemented, "PUT ~/pulls/1/merge", "")
}

func TestHangEndsWithTheClient(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.Server.Fail(Fault{Hang: true})
	f.Server.Before(func(Request) { cancel() })
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, f.APIURL()+"/user", nil)
	if _, err := f.Server.exchange(request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the client's cancellation", err)
	}
}
