package bbext_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

const marker = "<!-- gh-monitor key=abc by=builder -->\n"

func bodies(comments []forge.Comment) []string {
	return forge.MapSlice(comments, func(c forge.Comment) string { return c.Body })
}

func TestMarkerRendersAsNothing(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	render := func(markdown string) string {
		var html strings.Builder
		must(t, goldmark.Convert([]byte(markdown), &html))
		return html.String()
	}
	for i, prose := range []string{"Fixed.", "(not a title)", `"nor this"`, "    code", "===", ""} {
		_, err := f.post(marker+prose, nil)
		must(t, err)
		assertEqual(t, "rendered", render(f.Bodies(f.pr)[i]), render(prose))
		assertEqual(t, "read back", f.snapshot().Talk.Comments[i].Body, marker+prose)
	}
}

func TestAnyBodyComesBackExactly(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		marker, "<!-- gh-monitor ", " -->", " -->\n", "[//]: #gh-monitor/", "[//]: #gh-monitor/a\n\n", "\n", "\r\n", "%zz", "+",
	}))
	forgetest.SeedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "pieces"), "")
		if strings.TrimSpace(body) == "" {
			t.Skip()
		}
		f.client = f.Client(owner, forgetest.NewEnv(f.clock))
		if posted, err := f.post(body, nil); err != nil || posted.Body != body {
			t.Fatalf("posted %q, got %q, %v", body, posted.Body, err)
		}
	})
}

func TestPostIsOneAttempt(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Fail(bbtest.Fault{Method: "POST", Status: 555, AfterEffect: true})
	_, err := f.post(marker+"Done.", nil)
	assertError(t, err, forge.Unavailable)
	assertEqual(t, "thread", bodies(f.snapshot().Talk.Comments), []string{marker + "Done."})
}

func TestReplyGoesToTheThreadOrElseTheConversation(t *testing.T) {
	withAndWithoutQuirks(t, "RepliesRepeatInline", func(t *testing.T, f *fixture) {
		root := f.InlineComment(reviewer, f.pr, "Off by one?")
		reply, err := f.post("Fixed.", &root)
		must(t, err)
		assertEqual(t, "kind", reply.Kind, forge.Inline)
		assertEqual(t, "as listed", f.snapshot().Talk.Comments[1], reply)
		f.Delete(root)
		reply, err = f.post("Still fixed.", &root)
		must(t, err)
		assertEqual(t, "kind without a parent", reply.Kind, forge.Conversation)
	})
}

func TestThreadsAndStamp(t *testing.T) {
	withAndWithoutQuirks(t, "NullResolution RepliesRepeatInline DeletedVanish PendingHidden EverythingUpdates", func(t *testing.T, f *fixture) {
		first := f.InlineComment(reviewer, f.pr, "one")
		reply := f.InlineReply(writer, first, "reply")
		nested := f.InlineReply(writer, reply, "nested")
		f.Delete(f.InlineComment(reviewer, f.pr, "deleted"))
		submit := f.DraftComment(reviewer, f.pr, "draft")
		f.Comment(bbtest.Robot, f.pr, "general")
		talk := f.snapshot().Talk
		type summary struct {
			Body string
			Kind forge.Kind
			Bot  bool
		}
		summarize := func(c forge.Comment) summary { return summary{Body: c.Body, Kind: c.Kind, Bot: c.Bot} }
		assertEqual(t, "comments", forge.MapSlice(talk.Comments, summarize), []summary{
			{Body: "one", Kind: forge.Inline},
			{Body: "reply", Kind: forge.Inline},
			{Body: "nested", Kind: forge.Inline},
			{Body: "general", Kind: forge.Conversation, Bot: true},
		})
		assertEqual(t, "threads", talk.Threads, []forge.ReviewThread{{
			ID: fmt.Sprint(first.ID), Path: "retry.txt", Line: 1, Code: "line 1",
			First: first.Key(), Replies: []string{reply.Key(), nested.Key()},
		}})

		since := func() *forge.Discussion {
			result := f.client.Pulls.Snapshots(t.Context(), []forge.PullQuery{{Repo: f.Repo(), Number: f.pr, Stamp: talk.Stamp}})[0]
			must(t, result.Err)
			return result.Pull.Talk
		}
		assertEqual(t, "unchanged talk", since(), nil)
		for _, step := range []struct {
			change   func()
			resolved []bool
		}{
			{func() { f.ResolveThread(first) }, []bool{true}},
			{submit, []bool{true, false}},
			{func() { f.ReopenThread(first) }, []bool{false, false}},
		} {
			step.change()
			if talk = since(); talk == nil {
				t.Fatal("the stamp hid a change")
			}
			assertEqual(t, "resolved", forge.MapSlice(talk.Threads, func(x forge.ReviewThread) bool { return x.Resolved }), step.resolved)
		}
	})
}

func TestDeletionBetweenPagesHidesNothing(t *testing.T) {
	withAndWithoutQuirks(t, "DeletedVanish NextSurvivesFields", func(t *testing.T, f *fixture) {
		doomed := f.Comment(writer, f.pr, "doomed")
		var want []string
		for i := range 230 {
			want = append(want, fmt.Sprint(i))
			f.Comment(writer, f.pr, want[i])
		}
		var once sync.Once
		f.BeforeRequest(func(e bbtest.Exchange) {
			if strings.Contains(e.URI, "ctx=") {
				once.Do(func() { f.Delete(doomed) })
			}
		})
		got := bodies(f.snapshot().Talk.Comments)
		assertEqual(t, "comments", slices.DeleteFunc(got, func(body string) bool { return body == "doomed" }), want)
	})
}
