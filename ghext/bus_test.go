package ghext_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

func TestVerifyTakesOneRequestForAHundred(t *testing.T) {
	s := newFixture(t)
	s.addComments(s.OpenIssue(owner, "Work"), 200, 1)
	rows := s.comments()
	assertEqual(t, "Verify", s.cost(func() {
		verified, err := s.Bus.Verify(s.ctx, s.repo, rows)
		s.must(err)
		assertEqual(t, "verified", len(verified), 200)
	}), usage{Requests: 2, Charged: 2})
	assertEqual(t, "Marked with no 👀 at all", s.cost(func() {
		_, err := s.Bus.Marked(s.ctx, s.repo, rows)
		s.must(err)
	}), usage{})
}

func TestVerifyNamesEveryEditorOfTheTextItReturns(t *testing.T) {
	s := newFixture(t)
	number := s.OpenIssue(owner, "Work")
	once, buried, gone := s.Comment(writer, number, "a"), s.Comment(writer, number, "b"), s.Comment(writer, number, "c")
	rows := s.comments()
	s.Edit("helper[bot]", once, "rewritten")
	s.Edit(owner, buried, "rewritten")
	for range 110 {
		s.Edit(writer, buried, "touched up")
	}
	s.Delete(gone)
	want := map[string]forge.Authorship{
		once.Key():   {Body: "rewritten", Edited: true, Editors: []string{"helper[bot]"}},
		buried.Key(): {Body: "touched up", Edited: true, Editors: []string{"user1", "user2"}},
	}
	for _, asked := range [][]forge.Comment{rows, {{Ref: once}, {Ref: buried}, {Ref: gone}}} {
		got, err := s.Bus.Verify(s.ctx, s.repo, asked)
		s.must(err)
		assertEqual(t, "authorship", got, want)
	}
}

func TestADraftSubmittedLaterIsNewAndUnedited(t *testing.T) {
	s := newFixture(t)
	submit := s.DraftComment(reviewer, s.OpenPull(owner, "Work", "work"), "drafted")
	s.clock.Advance(10 * time.Minute)
	at := forge.Cursor{Since: s.clock.Now().Add(-time.Minute)}
	assertEqual(t, "rows while drafted", len(advance(s, &at, s.Bus.InlineComments)), 0)
	submit()
	rows := advance(s, &at, s.Bus.InlineComments)
	if len(rows) != 1 || rows[0].Edited || !rows[0].UpdatedAt.Equal(s.clock.Now()) {
		t.Errorf("rows = %+v", rows)
	}
}

func TestAReplyGoesToItsThreadOrElseToTheConversation(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.InlineReply(owner, s.InlineComment(reviewer, number, "first"), "second")
	to := s.pull(number).Talk.Comments[1].Ref
	for _, want := range []forge.Kind{forge.Inline, forge.Conversation} {
		posted, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "answer", ReplyTo: &to})
		s.must(err)
		assertEqual(t, "kind", posted.Kind, want)
		s.DraftComment(writer, number, "pending")
	}
}

func TestAPostWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	for _, fault := range []ghtest.Fault{{}, {Status: 502}, {HTML: true}} {
		s := newFixture(t)
		number := s.OpenPull(owner, "Work", "work")
		to := s.InlineComment(reviewer, number, "first")
		fault.Method, fault.LoseReply = http.MethodPost, true
		s.Server.Fail(fault)
		_, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "answer", ReplyTo: &to})
		s.assertError(err, forge.Unavailable, "")
		assertEqual(t, "bodies", s.Bodies(number), []string{"first", "answer"})
	}
}

func TestABodyAtTheLimitIsPostedAndAHugeOneRefused(t *testing.T) {
	s := newFixture(t)
	draft := forge.Draft{Number: s.OpenIssue(owner, "Work"), Body: strings.Repeat("👀", s.Can.MaxBody)}
	_, err := s.Threads.Post(s.ctx, s.repo, draft)
	s.must(err)
	draft.Body += "!"
	_, err = s.Threads.Post(s.ctx, s.repo, draft)
	s.assertError(err, forge.Refused, "too long")
}

func TestARenameIsRemembered(t *testing.T) {
	s := newFixture(t)
	number := s.OpenIssue(owner, "Work")
	r := newFeedReader(s)
	s.Rename("renamed")
	s.Comment(owner, number, "message")
	r.cycle()
	r.cycle()
	assertEqual(t, "messages", len(r.seen), 1)
	assertEqual(t, "an idle cycle", s.cost(r.cycle), usage{Requests: 3, Charged: 0})
}

func TestARememberedPlaceThatIsGoneIsDropped(t *testing.T) {
	s := newFixture(t)
	s.Rename("renamed")
	s.comments()
	s.DeleteRepo()
	successor := s.Server.NewRepo(s.repo.Name)
	successor.Comment(owner, successor.OpenIssue(owner, "Work"), "message")
	assertEqual(t, "rows", len(s.comments()), 1)
	assertEqual(t, "requests", s.cost(func() { s.comments() }).Requests, 1)
}

func TestATransferredIssueIsNotARename(t *testing.T) {
	for _, renamed := range []bool{false, true} {
		s := newFixture(t)
		other := s.Server.NewRepo("other")
		number := s.OpenIssue(owner, "Leaves")
		s.Comment(owner, s.OpenIssue(owner, "Stays"), "message")
		assertEqual(t, "the new number", s.Transfer(number, other), number)
		if renamed {
			s.Rename("renamed")
		}
		_, err := s.Threads.Item(s.ctx, s.repo, number)
		s.assertError(err, forge.NotFound, "transferred")
		_, err = s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "astray"})
		s.assertError(err, forge.NotFound, "transferred")
		s.assertError(s.Bus.AddLabel(s.ctx, s.repo, number, "agent/blocked"), forge.NotFound, "transferred")
		assertEqual(t, "writes to the other repository", len(other.Bodies(number))+len(other.Labels(number)), 0)
		assertEqual(t, "rows", len(s.comments()), 1)
	}
}

func TestWhatIsDeletedOrArchivedIsToldApart(t *testing.T) {
	s := newFixture(t)
	deleted, kept := s.OpenIssue(owner, "Deleted"), s.OpenIssue(owner, "Kept")
	s.DeleteItem(deleted)
	_, err := s.Threads.Item(s.ctx, s.repo, deleted)
	s.assertError(err, forge.NotFound, "410")
	s.assertError(s.Bus.RemoveLabel(s.ctx, s.repo, 99, "agent/blocked"), forge.NotFound, "404")
	s.Archive()
	_, err = s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: kept, Body: "late"})
	s.assertError(err, forge.Forbidden, "archived")
}
