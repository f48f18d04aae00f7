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
	s := newScene(t)
	s.fill(s.OpenIssue(owner, "Work"), 200, 1)
	rows := s.comments()
	equal(t, "Verify", s.cost(func() {
		verified, err := s.Bus.Verify(s.ctx, s.repo, rows)
		s.ok(err)
		equal(t, "verified", len(verified), 200)
	}), [2]int{2, 2})
	equal(t, "Marked with no 👀 at all", s.cost(func() {
		_, err := s.Bus.Marked(s.ctx, s.repo, rows)
		s.ok(err)
	}), [2]int{})
}

func TestVerifyNamesEveryEditorOfTheTextItReturns(t *testing.T) {
	s := newScene(t)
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
		s.ok(err)
		equal(t, "authorship", got, want)
	}
}

func TestADraftSubmittedLaterIsNewAndUnedited(t *testing.T) {
	s := newScene(t)
	submit := s.DraftComment(reviewer, s.OpenPull(owner, "Work", "work"), "drafted")
	s.clock.Advance(10 * time.Minute)
	at := forge.Cursor{Since: s.clock.Now().Add(-time.Minute)}
	equal(t, "rows while drafted", len(advance(s, &at, s.Bus.InlineComments)), 0)
	submit()
	rows := advance(s, &at, s.Bus.InlineComments)
	if len(rows) != 1 || rows[0].Edited || !rows[0].UpdatedAt.Equal(s.clock.Now()) {
		t.Errorf("rows = %+v", rows)
	}
}

func TestAReplyGoesToItsThreadOrElseToTheConversation(t *testing.T) {
	s := newScene(t)
	number := s.OpenPull(owner, "Work", "work")
	s.InlineReply(owner, s.InlineComment(reviewer, number, "first"), "second")
	to := s.pull(number).Talk.Comments[1].Ref
	for _, want := range []forge.Kind{forge.Inline, forge.Conversation} {
		posted, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "answer", ReplyTo: &to})
		s.ok(err)
		equal(t, "kind", posted.Kind, want)
		s.DraftComment(writer, number, "pending")
	}
}

func TestAPostWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	for _, fault := range []ghtest.Fault{{}, {Status: 502}, {HTML: true}} {
		s := newScene(t)
		number := s.OpenPull(owner, "Work", "work")
		to := s.InlineComment(reviewer, number, "first")
		fault.Method, fault.LoseReply = http.MethodPost, true
		s.Server.Fail(fault)
		_, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "answer", ReplyTo: &to})
		s.fails(err, forge.Unavailable, "")
		equal(t, "bodies", s.Bodies(number), []string{"first", "answer"})
	}
}

func TestABodyAtTheLimitIsPostedAndAHugeOneRefused(t *testing.T) {
	s := newScene(t)
	draft := forge.Draft{Number: s.OpenIssue(owner, "Work"), Body: strings.Repeat("👀", s.Can.MaxBody)}
	_, err := s.Threads.Post(s.ctx, s.repo, draft)
	s.ok(err)
	draft.Body += "!"
	_, err = s.Threads.Post(s.ctx, s.repo, draft)
	s.fails(err, forge.Refused, "too long")
}

func TestARenameIsRemembered(t *testing.T) {
	s := newScene(t)
	number := s.OpenIssue(owner, "Work")
	r := newReading(s)
	s.Rename("renamed")
	s.Comment(owner, number, "message")
	r.cycle()
	r.cycle()
	equal(t, "messages", len(r.seen), 1)
	equal(t, "an idle cycle", s.cost(r.cycle), [2]int{3, 0})
}

func TestARememberedPlaceThatIsGoneIsDropped(t *testing.T) {
	s := newScene(t)
	s.Rename("renamed")
	s.comments()
	s.DeleteRepo()
	successor := s.Server.NewRepo(s.repo.Name)
	successor.Comment(owner, successor.OpenIssue(owner, "Work"), "message")
	equal(t, "rows", len(s.comments()), 1)
	equal(t, "requests", s.cost(func() { s.comments() })[0], 1)
}

func TestATransferredIssueIsNotARename(t *testing.T) {
	for _, renamed := range []bool{false, true} {
		s := newScene(t)
		other := s.Server.NewRepo("other")
		number := s.OpenIssue(owner, "Leaves")
		s.Comment(owner, s.OpenIssue(owner, "Stays"), "message")
		equal(t, "the new number", s.Transfer(number, other), number)
		if renamed {
			s.Rename("renamed")
		}
		_, err := s.Threads.Item(s.ctx, s.repo, number)
		s.fails(err, forge.NotFound, "transferred")
		_, err = s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "astray"})
		s.fails(err, forge.NotFound, "transferred")
		s.fails(s.Bus.AddLabel(s.ctx, s.repo, number, "agent/blocked"), forge.NotFound, "transferred")
		equal(t, "writes to the other repository", len(other.Bodies(number))+len(other.Labels(number)), 0)
		equal(t, "rows", len(s.comments()), 1)
	}
}

func TestWhatIsDeletedOrArchivedIsToldApart(t *testing.T) {
	s := newScene(t)
	deleted, kept := s.OpenIssue(owner, "Deleted"), s.OpenIssue(owner, "Kept")
	s.DeleteItem(deleted)
	_, err := s.Threads.Item(s.ctx, s.repo, deleted)
	s.fails(err, forge.NotFound, "410")
	s.fails(s.Bus.RemoveLabel(s.ctx, s.repo, 99, "agent/blocked"), forge.NotFound, "404")
	s.Archive()
	_, err = s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: kept, Body: "late"})
	s.fails(err, forge.Forbidden, "archived")
}
