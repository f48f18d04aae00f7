package ghtest

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"
)

func TestETagsAndQuota(t *testing.T) {
	s := newFixture(t)
	first := s.get("~/issues/comments")
	tag := first.header.Get("ETag")
	equal(t, first.header.Get("Date"), "Tue, 01 Dec 2026 10:00:00 GMT")
	again := s.expect(http.StatusNotModified, "GET ~/pulls/comments", "", "If-None-Match", tag)
	equal(t, again.header.Get("X-RateLimit-Remaining"), "4999")
	s.Server.NewToken(owner, Credential{})
	s.expect(http.StatusOK, "GET ~/issues/comments", "", "If-None-Match", tag)
	s.graph(`{viewer{login}}`, nil)
	equal(t, s.get("/rate_limit").field("resources.[core.used,graphql.used]"), "[2,1]")
	equal(t, []int{s.Requests(), s.Server.Charged(), s.Server.Charged(Core)}, []int{5, 3, 2})
	equal(t, s.Server.Log()[1], Request{Method: "GET", Host: "api." + Host, Path: "/repos/user1/r/pulls/comments", Login: "user1", Status: 304})

	s.Server.Set(func(sw *Switches) { sw.Unlimited = true })
	equal(t, s.get("~").header.Get("X-RateLimit-Limit"), "")
}

func TestPrimaryLimit(t *testing.T) {
	s := newFixture(t)
	reset := s.Server.SetQuota(owner, Core, 5000, 1)
	s.get("~")
	equal(t, s.expect(http.StatusForbidden, "GET ~", "").header.Get("X-RateLimit-Remaining"), "0")
	s.asUser(writer).get("~")
	s.Server.SetQuota(owner, GraphQL, 5000, 0)
	equal(t, s.graph(`{viewer{login}}`, nil).field("errors.0.type"), "RATE_LIMITED")
	s.Server.Set(func(sw *Switches) { sw.LimitsAre429 = true })
	s.expect(http.StatusTooManyRequests, "GET ~", "")
	s.clock.Advance(reset.Sub(epoch))
	s.get("~")
}

func TestSecondaryLimit(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	s.Server.Set(func(sw *Switches) { sw.SecondaryLimits = true })
	for range 80 {
		s.expect(http.StatusCreated, "POST ~/issues/1/comments", `{"body":"b"}`)
	}
	equal(t, s.expect(http.StatusForbidden, "POST ~/issues/1/comments", `{"body":"b"}`).header.Get("Retry-After"), "60")
	s.clock.Advance(time.Minute)
	s.get("~")
	s.Server.Throttle(owner, time.Minute)
	contains(t, s.expect(http.StatusForbidden, "POST /graphql", graphBody(`{viewer{login}}`, nil)).body, "secondary rate limit")
}

func TestCredentials(t *testing.T) {
	s := newFixture(t)
	app := s.asUser("helper[bot]")
	s.OpenPull(app.user, "t", "topic")
	equal(t, app.expect(http.StatusForbidden, "GET /user", "").field("message"), "Resource not accessible by integration")
	equal(t, app.graph(`{viewer{login}}`, nil).field("data.viewer.login"), "helper[bot]")
	equal(t, s.get("~/issues/1").field("user.[login,type]"), `["helper[bot]","Bot"]`)
	equal(t, s.pull(`author{__typename login}`).field("author"), `{"__typename":"Bot","login":"helper"}`)

	s.MakePrivate()
	s.asUser("stranger").expect(http.StatusNotFound, "GET ~", "")
	s.Server.NewToken(writer, Credential{Scopes: []string{"gist"}})
	equal(t, s.asUser(writer).expect(http.StatusNotFound, "GET ~", "").header.Get("X-OAuth-Scopes"), "gist")
	s.Server.NewToken(writer, Credential{FineGrained: true, ReadOnly: true})
	contains(t, s.asUser(writer).expect(http.StatusForbidden, "POST ~/issues/1/comments", `{"body":"b"}`).header.Get("X-Accepted-GitHub-Permissions"), "write")
	s.SetRole(reviewer, NoAccess)
	s.asUser(reviewer).expect(http.StatusNotFound, "GET ~", "")
	s.Server.RevokeToken(owner)
	s.expect(http.StatusUnauthorized, "GET ~", "")
}

func TestFaults(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	s.Server.Fail(Fault{Path: "/issues/comments", Skip: 1, Times: 2, Status: http.StatusBadGateway})
	for _, status := range []int{200, 502, 502, 200} {
		s.get("~/pulls/comments")
		s.expect(status, "GET ~/issues/comments", "")
	}
	lift := s.Server.Fail(Fault{HTML: true})
	contains(t, s.get("~").body, "<html>")
	lift()

	s.Server.Fail(Fault{Method: http.MethodPost, Times: 1})
	s.Server.Fail(Fault{Method: http.MethodPost, Times: 1, LoseReply: true})
	for _, body := range []string{"never arrives", "arrives"} {
		if _, err := s.try("POST ~/issues/1/comments", `{"body":"`+body+`"}`); err == nil {
			t.Errorf("the post that %s got a reply", body)
		}
	}
	equal(t, s.Bodies(1), []string{"arrives"})
	s.expect(http.StatusNotImplemented, "PUT ~/pulls/1/merge", "")
}

func TestHangEndsWithTheClient(t *testing.T) {
	s := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Server.Fail(Fault{Hang: true})
	s.Server.Before(func(Request) { cancel() })
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.APIURL()+"/user", nil)
	if _, err := s.Server.exchange(request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the client's cancellation", err)
	}
}
