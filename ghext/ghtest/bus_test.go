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
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	first := f.Comment(writer, 1, "a")
	for _, body := range []string{"b", "c"} {
		f.clock.Advance(time.Minute)
		f.Comment(writer, 1, body)
	}

	f.clock.Advance(time.Minute)
	f.Edit(owner, first, "A")
	const lastTwo = "since=2026-12-01T10:02:00Z"
	for query, want := range map[string]string{
		"":                            `["A","b","c"]`,
		"direction=desc":              `["A","b","c"]`,
		"sort=created&direction=desc": `["c","b","A"]`,
		"sort=updated":                `["b","c","A"]`,
		"sort=updated&direction=desc": `["A","c","b"]`,
		lastTwo:                       `["A","c"]`,
	} {
		equal(t, query+f.get("~/issues/comments?"+query).field("#.body"), query+want)
	}

	f.Server.Set(func(sw *Switches) { sw.SinceExclusive = true })
	equal(t, f.get("~/issues/comments?"+lastTwo).field("#.body"), `["A"]`)
	f.expect(http.StatusUnprocessableEntity, "GET ~/issues/comments?since=yesterday", "")
	equal(t, f.get("~/issues").field("0.[comments,updated_at]"), `[3,"2026-12-01T10:03:00Z"]`)
}

func TestPagingIsByOffset(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	first := f.Comment(writer, 1, "0")
	for i := 1; i < 150; i++ {
		f.Comment(writer, 1, fmt.Sprint(i))
	}
	equal(t, f.get("~/issues/comments").field("#"), "30")
	link := f.get("~/issues/comments?per_page=500").header.Get("Link")
	next := regexp.MustCompile(`<([^>]*/repositories/\d+/[^>]*)>; rel="next"`).FindStringSubmatch(link)[1]
	equal(t, f.get(next).field("[#,0.body]"), `[50,"100"]`)

	f.Server.Before(func(Request) { f.Delete(first) })
	equal(t, f.get(next).field("0.body"), "101")
	f.Server.Before(nil)
	f.Server.Set(func(sw *Switches) { sw.MaxRows = 100 })
	f.expect(http.StatusUnprocessableEntity, "GET "+next, "")
}

func TestReadLag(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	edited := f.Comment(writer, 1, "old")
	deleted := f.Comment(writer, 1, "doomed")
	f.clock.Advance(time.Minute)
	f.Server.Set(func(sw *Switches) { sw.ReadLag = 30 * time.Second })
	f.Edit(writer, edited, "new")
	f.Delete(deleted)
	late := f.expect(http.StatusCreated, "POST ~/issues/1/comments", `{"body":"late"}`)
	f.expect(http.StatusCreated, "POST "+late.field("reactions.url"), `{"content":"eyes"}`)
	f.OpenIssue(owner, "late")

	f.clock.Advance(29 * time.Second)
	equal(t, f.get("~/issues/comments").field("#.body"), `["old","doomed"]`)
	f.expect(http.StatusNotFound, "GET ~/issues/2", "")
	equal(t, f.graph(`query($id:ID!){node(id:$id){id}}`, object{"id": late.field("node_id")}).field("errors.0.type"),
		"NOT_FOUND")
	f.clock.Advance(time.Second)
	equal(t, f.get("~/issues/comments").field("[#.body,1.updated_at,1.reactions.eyes]"),
		`[["new","late"],"2026-12-01T10:01:00Z",1]`)
	f.get("~/issues/2")
}

func TestIndexStaysSmallAndWholeUnderLag(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	f.Server.Set(func(sw *Switches) { sw.ReadLag = 5 * time.Second })
	for i := range 1000 {
		f.clock.Advance(time.Second)
		f.Comment(writer, 1, "x")
		equal(t, f.get("~/issues").field("#.comments"), fmt.Sprintf("[%d]", max(i-4, 0)))
	}
	if n := len(f.repo.itemFeed.entries); n > 100 {
		t.Errorf("one issue has %d entries in the index", n)
	}
}

func TestPendingReview(t *testing.T) {
	f := newFixture(t)
	f.OpenPull(writer, "t", "topic")
	top := f.InlineComment(reviewer, 1, "top")
	equal(t, f.Comment(writer, 1, "same id").ID, top.ID)
	submit := f.DraftComment(owner, 1, "draft")
	equal(t, f.get("~/pulls/comments").field("#.body"), `["top"]`)
	f.Server.Set(func(sw *Switches) { sw.DraftsInFeed = true })
	equal(t, f.get("~/pulls/comments").field("#")+f.asUser(writer).get("~/pulls/comments").field("#"), "21")
	replies := fmt.Sprintf("POST ~/pulls/1/comments/%d/replies", top.ID)
	f.expect(http.StatusUnprocessableEntity, replies, `{"body":"reply"}`)

	f.clock.Advance(10 * time.Minute)
	submit()
	equal(t, f.asUser(writer).get("~/pulls/comments?since=2026-12-01T10:05:00Z").field("0.[body,created_at,updated_at]"),
		`["draft","2026-12-01T10:00:00Z","2026-12-01T10:10:00Z"]`)
	reply := f.expect(http.StatusCreated, replies, `{"body":"reply"}`)
	equal(t, reply.field("in_reply_to_id"), fmt.Sprint(top.ID))
	equal(t, f.get("~/pulls/1/reviews").field("2.[state,body,id]"), `["COMMENTED","",`+reply.field("pull_request_review_id")+`]`)
	f.expect(http.StatusUnprocessableEntity, "POST ~/pulls/1/comments/"+reply.field("id")+"/replies", `{"body":"nested"}`)
	equal(t, f.Bodies(1), []string{"top", "same id", "draft", "reply"})
}

func TestReactionsAndLocks(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	ref := f.Comment(writer, 1, "a")
	react := fmt.Sprintf("POST ~/issues/comments/%d/reactions", ref.ID)
	before := f.get("~/issues/comments")
	f.clock.Advance(time.Minute)
	f.expect(http.StatusCreated, react, `{"content":"eyes"}`)
	f.expect(http.StatusOK, react, `{"content":"eyes"}`)
	f.asUser(reader).expect(http.StatusCreated, react, `{"content":"eyes"}`)
	equal(t, f.Eyes(ref), []forgetest.User{owner, reader})
	after := f.expect(http.StatusOK, "GET ~/issues/comments", "", "If-None-Match", before.header.Get("ETag"))
	equal(t, after.field("0.updated_at"), before.field("0.updated_at"))

	f.Lock(1)
	f.asUser(writer).expect(http.StatusForbidden, react, `{"content":"eyes"}`)
	f.asUser(reader).expect(http.StatusForbidden, "POST ~/issues/1/comments", `{"body":"b"}`)
	f.asUser(writer).expect(http.StatusCreated, "POST ~/issues/1/comments", `{"body":"`+strings.Repeat("a", maxBody)+`"}`)
	f.expect(http.StatusUnprocessableEntity, "POST ~/issues/1/comments", `{"body":"`+strings.Repeat("あ", maxBody/3+1)+`"}`)
}

func TestLabels(t *testing.T) {
	f := newFixture(t)
	f.OpenIssue(owner, "t")
	const add = `{"labels":["agent/blocked"]}`
	f.SetRole(reader, Triage)
	f.asUser(reader).expect(http.StatusForbidden, "POST ~/issues/1/labels", add)
	equal(t, f.expect(http.StatusOK, "POST ~/issues/1/labels", add).field("0.color"), "ededed")
	equal(t, f.get("~/issues?labels=other").body, "[]")
	f.expect(http.StatusNotFound, "DELETE ~/issues/1/labels/agent%252Fblocked", "")
	f.expect(http.StatusOK, "DELETE ~/issues/1/labels/agent%2Fblocked", "")
	equal(t, f.expect(http.StatusNotFound, "DELETE ~/issues/1/labels/agent%2Fblocked", "").field("message"),
		"Label does not exist")
	f.asUser(reader).expect(http.StatusOK, "POST ~/issues/1/labels", add)
	equal(t, f.Labels(1), []string{"agent/blocked"})
}

func TestMoves(t *testing.T) {
	f := newFixture(t)
	f.Comment(writer, f.OpenIssue(owner, "leaves"), "goes along")
	f.DeleteItem(f.OpenIssue(owner, "deleted"))
	f.Transfer(1, f.Server.NewRepo("other"))
	equal(t, f.get(f.expect(http.StatusMovedPermanently, "GET ~/issues/1/comments", "").header.Get("Location")).field("#.body"),
		`["goes along"]`)
	f.expect(http.StatusGone, "GET ~/issues/2", "")
	equal(t, f.get("~/issues/comments").body, "[]")

	f.OpenIssue(owner, "stays")
	f.Rename("renamed")
	equal(t, f.get(f.expect(http.StatusMovedPermanently, "GET ~", "").header.Get("Location")).field("full_name"),
		"user1/renamed")
	to := f.expect(http.StatusTemporaryRedirect, "POST ~/issues/3/comments", `{"body":"b"}`).header.Get("Location")
	contains(t, f.expect(http.StatusCreated, "POST "+to, `{"body":"b"}`).field("html_url"),
		"/user1/renamed/issues/3#issuecomment-")
	f.DeleteRepo()
	f.expect(http.StatusNotFound, "GET ~", "")
}

func TestRefsAndContents(t *testing.T) {
	f := newFixture(t)
	sha := f.Commit("feature/x", "docs/a.md", "text")
	equal(t, f.get("~/commits/feature%2Fx").field("sha")+f.get("~/commits/"+sha[:8]).field("sha"), sha+sha)
	equal(t, f.get("~/contents/docs?ref=feature/x").field("#.path"), `["docs/a.md"]`)
	f.expect(http.StatusNotFound, "GET ~/contents/docs", "")
	f.expect(http.StatusUnprocessableEntity, "GET ~/commits/absent", "")

	f.OpenPull(writer, "ours", "topic")
	f.OpenForkPull(reader, "theirs", "topic")
	f.OpenPull(writer, "other", "other")
	equal(t, f.get("~/pulls?head=user4:topic").field("#.number"), "[2]")
	equal(t, f.get("~/pulls?head=topic").field("#.number"), "[3,2,1]")
}
