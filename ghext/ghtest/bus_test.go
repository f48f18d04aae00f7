package ghtest

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

func TestFeedOrderAndSince(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	first := s.Comment(writer, 1, "a")
	for _, body := range []string{"b", "c"} {
		s.clock.Advance(time.Minute)
		s.Comment(writer, 1, body)
	}
	s.clock.Advance(time.Minute)
	s.Edit(owner, first, "A")
	const lastTwo = "since=2026-12-01T10:02:00Z"
	for query, want := range map[string]string{
		"": `["A","b","c"]`, "direction=desc": `["A","b","c"]`, "sort=created&direction=desc": `["c","b","A"]`,
		"sort=updated": `["b","c","A"]`, "sort=updated&direction=desc": `["A","c","b"]`, lastTwo: `["A","c"]`,
	} {
		equal(t, query+s.get("~/issues/comments?"+query).field("#.body"), query+want)
	}
	s.Server.Set(func(sw *Switches) { sw.SinceExclusive = true })
	equal(t, s.get("~/issues/comments?"+lastTwo).field("#.body"), `["A"]`)
	s.expect(http.StatusUnprocessableEntity, "GET ~/issues/comments?since=yesterday", "")
	equal(t, s.get("~/issues").field("0.[comments,updated_at]"), `[3,"2026-12-01T10:03:00Z"]`)
}

func TestPagingIsByOffset(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	first := s.Comment(writer, 1, "0")
	for i := 1; i < 150; i++ {
		s.Comment(writer, 1, fmt.Sprint(i))
	}
	equal(t, s.get("~/issues/comments").field("#"), "30")
	link := s.get("~/issues/comments?per_page=500").header.Get("Link")
	next := regexp.MustCompile(`<([^>]*/repositories/\d+/[^>]*)>; rel="next"`).FindStringSubmatch(link)[1]
	equal(t, s.get(next).field("[#,0.body]"), `[50,"100"]`)

	s.Server.Before(func(Request) { s.Delete(first) })
	equal(t, s.get(next).field("0.body"), "101")
	s.Server.Before(nil)
	s.Server.Set(func(sw *Switches) { sw.MaxRows = 100 })
	s.expect(http.StatusUnprocessableEntity, "GET "+next, "")
}

func TestReadLag(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	edited, deleted := s.Comment(writer, 1, "old"), s.Comment(writer, 1, "doomed")
	s.clock.Advance(time.Minute)
	s.Server.Set(func(sw *Switches) { sw.ReadLag = 30 * time.Second })
	s.Edit(writer, edited, "new")
	s.Delete(deleted)
	late := s.expect(http.StatusCreated, "POST ~/issues/1/comments", `{"body":"late"}`)
	s.expect(http.StatusCreated, "POST "+late.field("reactions.url"), `{"content":"eyes"}`)
	s.OpenIssue(owner, "late")

	s.clock.Advance(29 * time.Second)
	equal(t, s.get("~/issues/comments").field("#.body"), `["old","doomed"]`)
	s.expect(http.StatusNotFound, "GET ~/issues/2", "")
	equal(t, s.graph(`query($id:ID!){node(id:$id){id}}`, object{"id": late.field("node_id")}).field("errors.0.type"), "NOT_FOUND")
	s.clock.Advance(time.Second)
	equal(t, s.get("~/issues/comments").field("[#.body,1.updated_at,1.reactions.eyes]"), `[["new","late"],"2026-12-01T10:01:00Z",1]`)
	s.get("~/issues/2")
}

func TestIndexStaysSmallAndWholeUnderLag(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	s.Server.Set(func(sw *Switches) { sw.ReadLag = 5 * time.Second })
	for i := range 1000 {
		s.clock.Advance(time.Second)
		s.Comment(writer, 1, "x")
		equal(t, s.get("~/issues").field("#.comments"), fmt.Sprintf("[%d]", max(i-4, 0)))
	}
	if n := len(s.repo.itemFeed.entries); n > 100 {
		t.Errorf("one issue has %d entries in the index", n)
	}
}

func TestPendingReview(t *testing.T) {
	s := newFixture(t)
	s.OpenPull(writer, "t", "topic")
	top := s.InlineComment(reviewer, 1, "top")
	equal(t, s.Comment(writer, 1, "same id").ID, top.ID)
	submit := s.DraftComment(owner, 1, "draft")
	equal(t, s.get("~/pulls/comments").field("#.body"), `["top"]`)
	s.Server.Set(func(sw *Switches) { sw.DraftsInFeed = true })
	equal(t, s.get("~/pulls/comments").field("#")+s.asUser(writer).get("~/pulls/comments").field("#"), "21")
	replies := fmt.Sprintf("POST ~/pulls/1/comments/%d/replies", top.ID)
	s.expect(http.StatusUnprocessableEntity, replies, `{"body":"reply"}`)

	s.clock.Advance(10 * time.Minute)
	submit()
	equal(t, s.asUser(writer).get("~/pulls/comments?since=2026-12-01T10:05:00Z").field("0.[body,created_at,updated_at]"),
		`["draft","2026-12-01T10:00:00Z","2026-12-01T10:10:00Z"]`)
	reply := s.expect(http.StatusCreated, replies, `{"body":"reply"}`)
	equal(t, reply.field("in_reply_to_id"), fmt.Sprint(top.ID))
	equal(t, s.get("~/pulls/1/reviews").field("2.[state,body,id]"), `["COMMENTED","",`+reply.field("pull_request_review_id")+`]`)
	s.expect(http.StatusUnprocessableEntity, "POST ~/pulls/1/comments/"+reply.field("id")+"/replies", `{"body":"nested"}`)
	equal(t, s.Bodies(1), []string{"top", "same id", "draft", "reply"})
}

func TestReactionsAndLocks(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	ref := s.Comment(writer, 1, "a")
	react, before := fmt.Sprintf("POST ~/issues/comments/%d/reactions", ref.ID), s.get("~/issues/comments")
	s.clock.Advance(time.Minute)
	s.expect(http.StatusCreated, react, `{"content":"eyes"}`)
	s.expect(http.StatusOK, react, `{"content":"eyes"}`)
	s.asUser(reader).expect(http.StatusCreated, react, `{"content":"eyes"}`)
	equal(t, s.Eyes(ref), []forgetest.User{owner, reader})
	after := s.expect(http.StatusOK, "GET ~/issues/comments", "", "If-None-Match", before.header.Get("ETag"))
	equal(t, after.field("0.updated_at"), before.field("0.updated_at"))

	s.Lock(1)
	s.asUser(writer).expect(http.StatusForbidden, react, `{"content":"eyes"}`)
	s.asUser(reader).expect(http.StatusForbidden, "POST ~/issues/1/comments", `{"body":"b"}`)
	s.asUser(writer).expect(http.StatusCreated, "POST ~/issues/1/comments", `{"body":"`+strings.Repeat("a", maxBody)+`"}`)
	s.expect(http.StatusUnprocessableEntity, "POST ~/issues/1/comments", `{"body":"`+strings.Repeat("あ", maxBody/3+1)+`"}`)
}

func TestLabels(t *testing.T) {
	s := newFixture(t)
	s.OpenIssue(owner, "t")
	const add = `{"labels":["agent/blocked"]}`
	s.SetRole(reader, Triage)
	s.asUser(reader).expect(http.StatusForbidden, "POST ~/issues/1/labels", add)
	equal(t, s.expect(http.StatusOK, "POST ~/issues/1/labels", add).field("0.color"), "ededed")
	equal(t, s.get("~/issues?labels=other").body, "[]")
	s.expect(http.StatusNotFound, "DELETE ~/issues/1/labels/agent%252Fblocked", "")
	s.expect(http.StatusOK, "DELETE ~/issues/1/labels/agent%2Fblocked", "")
	equal(t, s.expect(http.StatusNotFound, "DELETE ~/issues/1/labels/agent%2Fblocked", "").field("message"), "Label does not exist")
	s.asUser(reader).expect(http.StatusOK, "POST ~/issues/1/labels", add)
	equal(t, s.Labels(1), []string{"agent/blocked"})
}

func TestMoves(t *testing.T) {
	s := newFixture(t)
	s.Comment(writer, s.OpenIssue(owner, "leaves"), "goes along")
	s.DeleteItem(s.OpenIssue(owner, "deleted"))
	s.Transfer(1, s.Server.NewRepo("other"))
	equal(t, s.get(s.expect(http.StatusMovedPermanently, "GET ~/issues/1/comments", "").header.Get("Location")).field("#.body"), `["goes along"]`)
	s.expect(http.StatusGone, "GET ~/issues/2", "")
	equal(t, s.get("~/issues/comments").body, "[]")

	s.OpenIssue(owner, "stays")
	s.Rename("renamed")
	equal(t, s.get(s.expect(http.StatusMovedPermanently, "GET ~", "").header.Get("Location")).field("full_name"), "user1/renamed")
	to := s.expect(http.StatusTemporaryRedirect, "POST ~/issues/3/comments", `{"body":"b"}`).header.Get("Location")
	contains(t, s.expect(http.StatusCreated, "POST "+to, `{"body":"b"}`).field("html_url"), "/user1/renamed/issues/3#issuecomment-")
	s.DeleteRepo()
	s.expect(http.StatusNotFound, "GET ~", "")
}

func TestRefsAndContents(t *testing.T) {
	s := newFixture(t)
	sha := s.Commit("feature/x", "docs/a.md", "text")
	equal(t, s.get("~/commits/feature%2Fx").field("sha")+s.get("~/commits/"+sha[:8]).field("sha"), sha+sha)
	equal(t, s.get("~/contents/docs?ref=feature/x").field("#.path"), `["docs/a.md"]`)
	s.expect(http.StatusNotFound, "GET ~/contents/docs", "")
	s.expect(http.StatusUnprocessableEntity, "GET ~/commits/absent", "")

	s.OpenPull(writer, "ours", "topic")
	s.OpenForkPull(reader, "theirs", "topic")
	s.OpenPull(writer, "other", "other")
	equal(t, s.get("~/pulls?head=user4:topic").field("#.number"), "[2]")
	equal(t, s.get("~/pulls?head=topic").field("#.number"), "[3,2,1]")
}
