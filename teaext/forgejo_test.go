package teaext_test

import (
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	recordedPage   = "https://forge.example.invalid/user1/r"
	recordedLabel  = "agent/awaiting-reply"
	recordedHead   = "5974341e5b6595e0816b3a2c56df2c49e37d982c"
	recordedStatus = "GET /commits/" + recordedHead + "/status"
)

// routeCase is a use of the adapter, and the routes of routes.json that it must ask for.
type routeCase struct {
	routes []string
	run    func(t *testing.T, s *stub, recording []exchange)
}

var routeCases = map[string]routeCase{
	"repository": {[]string{"GET "}, readsRepository},
	"items":      {[]string{"GET /issues/1", "GET /issues"}, readsItems},
	"feed":       {[]string{"GET /issues/comments"}, readsCommentFeed},
	"thread":     {[]string{"GET /issues/2/comments", "GET /pulls/2/reviews", "GET /pulls/2/reviews/1/comments"}, readsThread},
	"post":       {[]string{"POST /issues/1/comments"}, postsComment},
	"reactions":  {[]string{"GET /issues/comments/5/reactions", "POST /issues/comments/2/reactions"}, usesReactions},
	"labels": {
		[]string{"GET /labels", "POST /issues/1/labels", "GET /issues/2/labels", "DELETE /issues/2/labels/1"}, usesLabels,
	},
	"label created twice": {
		[]string{"GET /labels", "POST /labels", "DELETE /labels/1", "POST /issues/1/labels"}, withdrawsTwinLabel,
	},
	"exists":   {[]string{"GET /git/commits/feat", "GET /contents/feat"}, findsDeliverables},
	"webhooks": {[]string{"POST /hooks", "GET /hooks", "DELETE /hooks/1"}, managesWebhooks},
	"pull":     {[]string{"GET /pulls", "GET /pulls/1", "GET /branches/main", recordedStatus}, readsPull},
}

func TestForgejoRoutes(t *testing.T) {
	t.Parallel()
	var used []string
	for name, tc := range routeCases {
		used = append(used, tc.routes...)
		t.Run(name, func(t *testing.T) { tc.run(t, newStub(t), pick(t, "routes", tc.routes...)) })
	}
	for _, e := range recorded(t, "routes") {
		if !slices.Contains(used, e.route()) {
			t.Errorf("no case uses %s", e.route())
		}
	}
}

func readsRepository(t *testing.T, s *stub, recording []exchange) {
	s.ServeMux = http.NewServeMux() // without the stub's own repository
	s.expect(recording...)
	info := must(s.client().Account.Resolve(t.Context(), stubRepo))(t)
	assertEqual(t, "name", info.Repo, forge.Repo{Host: stubRepo.Host, Owner: "user1", Name: "r"})
	assertEqual(t, "id", info.ID, "1")
}

func readsItems(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	assertEqual(t, "issue", must(s.client().Threads.Item(t.Context(), stubRepo, 1))(t), forge.Item{
		Number: 1, Open: true, Title: "work", Author: "user1", URL: recordedPage + "/issues/1",
		CreatedAt: time.Date(2026, 12, 25, 15, 20, 42, 0, time.UTC), UpdatedAt: time.Date(2026, 12, 25, 15, 20, 53, 0, time.UTC),
	})
	assertEqual(t, "open items", must(s.client().Bus.OpenItems(t.Context(), stubRepo, 0))(t), []forge.Item{{
		Number: 1, Pull: true, Open: true, Title: "t", Author: "user2", URL: recordedPage + "/pulls/1",
		CreatedAt: time.Date(2026, 12, 25, 15, 19, 9, 0, time.UTC), UpdatedAt: time.Date(2026, 12, 25, 15, 19, 12, 0, time.UTC),
	}})
}

func readsCommentFeed(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	posted := time.Date(2026, 12, 25, 15, 20, 53, 0, time.UTC)
	assertEqual(t, "comments", must(s.client().Bus.Comments(t.Context(), stubRepo, forge.Cursor{}))(t).Rows, []forge.Comment{{
		Ref:    forge.Ref{Number: 1, Kind: forge.Conversation, ID: 2, URL: recordedPage + "/issues/1#issuecomment-2"},
		Author: "user3", Body: "<!-- agent-msg\nfrom: reviewer\nto: o\ntype: request\n-->\nping", CreatedAt: posted, UpdatedAt: posted,
	}})
}

// readsThread joins a list of reviews and a review's comments that come from different runs.
func readsThread(t *testing.T, s *stub, recording []exchange) {
	s.expect(edited(t, recording, `"id":3,"user"`, `"id":1,"user"`, `"comments_count":0`, `"comments_count":1`)...)
	comments := must(s.client().Threads.Thread(t.Context(), stubRepo, forge.Item{Number: 2, Pull: true}))(t)
	assertEqual(t, "keys", keysOf(comments), []string{"c3", "c8"})
	assertEqual(t, "lines", linesOf(comments), []forge.CodeLine{{Path: "feat", Line: 1, Code: "from the branch"}, {}})
}

func postsComment(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	draft := forge.Draft{Number: 1, Body: gjson.GetBytes(recording[0].Request.Body, "body").Str}
	posted := must(s.client().Threads.Post(t.Context(), stubRepo, draft))(t)
	want := forge.Ref{Number: 1, Kind: forge.Conversation, ID: 6, URL: recordedPage + "/issues/1#issuecomment-6"}
	assertEqual(t, "comment", posted.Ref, want)
}

func usesReactions(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	bus := s.client().Bus
	assertEqual(t, "a list that is null", must(bus.(forge.MarkLister).MarkedBy(t.Context(), stubRepo, forge.Ref{ID: 5}))(t), nil)
	noError(t, bus.Mark(t.Context(), stubRepo, forge.Ref{ID: 2}))
}

func usesLabels(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	noError(t, s.client().Bus.AddLabel(t.Context(), stubRepo, 1, recordedLabel))
	noError(t, s.client().Bus.RemoveLabel(t.Context(), stubRepo, 2, recordedLabel))
}

// withdrawsTwinLabel has another agent create the label first, so that this one's gets the id 2.
func withdrawsTwinLabel(t *testing.T, s *stub, recording []exchange) {
	listed, created, deleted, attached := recording[0], recording[1:2], recording[2], recording[3]
	none := listed
	none.Reply.Headers, none.Reply.Body = nil, []byte("[]")
	deleted.Request.Path = recordedRoot + "/labels/2"
	s.expect(none, edited(t, created, `"id":1`, `"id":2`)[0], listed, deleted, attached)
	noError(t, s.client().Bus.AddLabel(t.Context(), stubRepo, 1, recordedLabel))
}

func findsDeliverables(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	assertEqual(t, "branch", must(s.client().Bus.Exists(t.Context(), stubRepo, "feat", ""))(t), true)
	assertEqual(t, "file", must(s.client().Bus.Exists(t.Context(), stubRepo, "feat", "feat"))(t), true)
}

func managesWebhooks(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	hooks := s.client().Hooks
	want := forge.Hook{ID: "1", URL: "https://forge.example.invalid/", Active: true}
	assertEqual(t, "added", must(hooks.AddHook(t.Context(), stubRepo, want.URL, "SCRUBBED"))(t), want)
	assertEqual(t, "listed", must(hooks.Hooks(t.Context(), stubRepo))(t), []forge.Hook{want})
	noError(t, hooks.RemoveHook(t.Context(), stubRepo, want.ID))
}

func readsPull(t *testing.T, s *stub, recording []exchange) {
	s.expect(recording...)
	s.expect(recorded(t, "review-line-is-blamed-line")...)
	assertEqual(t, "the branch's pull request", must(s.client().Pulls.PullForBranch(t.Context(), stubRepo, "", "feat"))(t), 1)

	pull := s.pullState(1)
	assertEqual(t, "head", pull.Head, recordedHead)
	assertEqual(t, "mergeability", pull.Merge, forge.MergeClean)
	assertEqual(t, "checks that are null", pull.Checks, nil)
	assertEqual(t, "why checks cannot be read", pull.ChecksUnavailable, "")
	assertEqual(t, "readiness", readinessOf(pull), allowedWith())
}

func TestForgejoDraftIsNeverMergeable(t *testing.T) {
	s := newStub(t)
	s.replay(edited(t, pullWithWarning(t), `"draft":false`, `"draft":true`, `"mergeable":true`, `"mergeable":false`)...)
	assertEqual(t, "mergeability", s.pullState(1).Merge, forge.MergeUnknown)
}

// managesWebhooks shows that the adapter sends the recorded request, to which Forgejo answers with the events that it took.
func TestForgejoHookHasEveryRecordedDeliveryAndNoStatuses(t *testing.T) {
	t.Parallel()
	var hook struct{ Events []string }
	noError(t, json.Unmarshal(pick(t, "routes", "POST /hooks")[0].Reply.Body, &hook))
	deliveries := must(os.ReadFile("testdata/forgejo/webhook-deliveries.json"))(t)

	kinds := gjson.GetBytes(deliveries, "deliveries.#.headers.X-Forgejo-Event-Type").Array()
	assertEqual(t, "kinds of delivery", len(kinds), 3)
	for _, kind := range kinds {
		assertEqual(t, "the hook has "+kind.Str, slices.Contains(hook.Events, kind.Str), true)
	}
	assertEqual(t, "the hook has status", slices.Contains(hook.Events, "status"), false)
}

func TestForgejoErrors(t *testing.T) {
	s := newStub(t)
	s.expect(pick(t, "errors", "GET /issues/99/comments", "GET /pulls/99", "GET /hooks")...)
	s.Handle("GET "+stubRoot+"/issues/1", pick(t, "errors", "GET /actions/nothing")[0])
	c := s.client()

	_, err := c.Threads.Thread(t.Context(), stubRepo, forge.Item{Number: 99})
	assertError(t, err, forge.NotFound, "IsErrIssueNotExist")
	err = c.Pulls.Snapshots(t.Context(), []forge.PullQuery{{Repo: stubRepo, Number: 99}})[0].Err
	assertError(t, err, forge.NotFound, "The target couldn't be found;")
	_, err = c.Hooks.Hooks(t.Context(), stubRepo)
	assertError(t, err, forge.Forbidden, "needs admin rights")

	// A route that is missing says nothing about the item.
	_, err = c.Threads.Item(t.Context(), stubRepo, 1)
	assertError(t, err, forge.Unavailable, "did not come from its API")
}
