package teaext_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

func keysOf(comments []forge.Comment) (keys []string) {
	for _, c := range comments {
		keys = append(keys, c.Key())
	}
	return keys
}

func linesOf(comments []forge.Comment) (lines []forge.CodeLine) {
	for _, c := range comments {
		lines = append(lines, c.On)
	}
	return lines
}

func TestForgejoCommentIsOnTheLineThatTheReviewerSaw(t *testing.T) {
	s := newStub(t)
	s.replay(recorded(t, "review-line-is-blamed-line")...)
	s.replay(pick(t, "routes", "GET /issues", "GET /pulls/1", "GET /branches/main", recordedStatus)...)
	s.list("/issues/1/comments")
	s.list("/issues/1/timeline")
	want := []forge.CodeLine{
		{Path: "a.txt", Line: 8, Code: "new 5"},
		{Path: "a.txt", Line: 15, Code: "line 15"},
		{Path: "a.txt", Line: 1, Code: "top1"},
	}

	var threads []forge.CodeLine
	for _, thread := range snapshot(t, s.client(), stubRepo, 1).Talk.Threads {
		threads = append(threads, forge.CodeLine{Path: thread.Path, Line: thread.Line, Code: thread.Code})
	}
	assertEqual(t, "threads", threads, want)
	assertEqual(t, "feed", linesOf(must(s.client().Bus.InlineComments(t.Context(), stubRepo, forge.Cursor{}))(t).Rows), want)
}

// replyTo answers an inline comment of pull request 1 with the text of a recorded request.
func (s *stub) replyTo(id int64, like exchange) forge.Comment {
	s.t.Helper()
	draft := forge.Draft{
		Number: 1, Body: gjson.GetBytes(like.Request.Body, "body").Str, ReplyTo: &forge.Ref{Kind: forge.Inline, ID: id},
	}
	return must(s.client().Threads.Post(s.t.Context(), stubRepo, draft))(s.t)
}

func TestForgejoReplyOnARemovedLineGoesToTheConversation(t *testing.T) {
	s := newStub(t)
	s.replay(recorded(t, "reply-on-removed-line")...)
	s.replay(pick(t, "review-line-is-blamed-line", "GET /pulls/1/reviews")...)
	s.list("/issues/1/comments")
	comments := must(s.client().Threads.Thread(t.Context(), stubRepo, forge.Item{Number: 1, Pull: true}))(t)
	assertEqual(t, "lines", linesOf(comments), []forge.CodeLine{
		{Path: "a.txt", Line: 20, Code: "line 20"},
		{Path: "a.txt", Line: 25}, // the reply that went astray, which has no hunk
	})

	inConversation := pick(t, "routes", "POST /issues/1/comments")[0]
	s.expect(inConversation)
	assertEqual(t, "kind", s.replyTo(3, inConversation).Kind, forge.Conversation)
}

func TestForgejoReplyOnAShiftedLineIsSentWithItsPosition(t *testing.T) {
	s := newStub(t)
	s.replay(edited(t, recorded(t, "review-line-is-blamed-line"), `"stale":false`, `"stale":true`)...)
	inThread := pick(t, "reply-on-removed-line", "POST /pulls/1/reviews/1/comments")[0]
	inThread.Request.Body = []byte(strings.Replace(string(inThread.Request.Body), `"old_position": 25`, `"new_position": 5`, 1))
	s.expect(inThread)

	posted := s.replyTo(3, inThread)
	assertEqual(t, "kind", posted.Kind, forge.Inline)
	assertEqual(t, "key", posted.Key(), "c5")
}

func TestForgejoReplyAvoidsAnotherThreadWithItsPosition(t *testing.T) {
	s := newStub(t)
	s.replay(edited(t, recorded(t, "review-line-is-blamed-line"), `"position":1,`, `"position":5,`)...)
	inConversation := pick(t, "routes", "POST /issues/1/comments")[0]
	s.expect(inConversation)
	assertEqual(t, "kind", s.replyTo(5, inConversation).Kind, forge.Conversation)
}

func TestCommentsOnEveryKindOfLine(t *testing.T) {
	w, c := newRepo(t)
	w.AssumeGitea("a comment is stored with its line in the diff, so a reply can join one on a removed line")
	var lines []string
	for n := range 20 {
		lines = append(lines, fmt.Sprint("line ", n+1))
	}
	w.AddFile("a.txt", strings.Join(lines, "\n")) // with no newline at its end
	changed := slices.Concat([]string{"top 1", "top 2"}, lines[:19], []string{"new 20", "new 21"})
	w.API(owner, http.MethodPut, "contents/a.txt", map[string]string{
		"new_branch": "work", "sha": w.API(owner, http.MethodGet, "contents/a.txt", nil).Get("sha").Str,
		"content": base64.StdEncoding.EncodeToString([]byte(strings.Join(changed, "\n"))),
	})
	pull := w.API(writer, http.MethodPost, "pulls", map[string]string{"title": "change", "head": "work", "base": "main"})
	number := int(pull.Get("number").Int())
	w.AwaitMergeable(number)

	cases := map[string]struct {
		side string
		want forge.CodeLine
	}{
		"removed":                   {"old", forge.CodeLine{Path: "a.txt", Line: 20, Code: "line 20"}},
		"last of a hunk":            {"new", forge.CodeLine{Path: "a.txt", Line: 5, Code: "line 3"}},
		"just below a hunk":         {"new", forge.CodeLine{Path: "a.txt", Line: 6}},
		"after the missing newline": {"new", forge.CodeLine{Path: "a.txt", Line: 23, Code: "new 21"}},
	}
	var drafts []map[string]any
	for body, tc := range cases {
		drafts = append(drafts, map[string]any{"path": "a.txt", "body": body, tc.side + "_position": tc.want.Line})
	}
	review := map[string]any{"event": "COMMENT", "comments": drafts}
	w.API(reviewer, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", number), review)

	comments := must(c.Threads.Thread(t.Context(), w.Repo(), forge.Item{Number: number, Pull: true}))(t)
	assertEqual(t, "comments", len(comments), len(cases))
	for _, comment := range comments {
		assertEqual(t, comment.Body, comment.On, cases[comment.Body].want)
		if comment.Body == "removed" {
			draft := forge.Draft{Number: number, Body: "it was unused", ReplyTo: &comment.Ref}
			assertEqual(t, "the reply's thread", must(c.Threads.Post(t.Context(), w.Repo(), draft))(t).Place, comment.Place)
		}
	}
}
