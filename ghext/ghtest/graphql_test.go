package ghtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"

	"gh-monitor/cycle/forge/forgetest"
)

// pullsQuery has five connections for each pull request, and an optional sixth under each thread.
const pullsQuery = `query($ids: [ID!]!, $bodies: Boolean = false) {
  rateLimit { cost nodeCount }
  nodes(ids: $ids) { ... on PullRequest {
    number state isDraft headRefOid mergeable mergeStateStatus reviewDecision isInMergeQueue totalCommentsCount
    latestOpinionatedReviews(first: 100) { nodes { state author { __typename login } commit { oid } } }
    reviewThreads(first: 100) { nodes { isResolved comments(first: 1) @include(if: $bodies) { nodes { body } } } }
    commits(last: 1) { nodes { commit {
      checkSuites(first: 100) { nodes { ...Suite } }
      statusCheckRollup { contexts(first: 100) { nodes { ... on CheckRun { name } ... on StatusContext { context } } } }
    } } }
  } }
}
fragment Suite on CheckSuite { status app { slug } workflowRun { runNumber workflow { name } } }`

func openPulls(f fixture, n int) (ids []string) {
	for i := range n {
		ids = append(ids, f.repo.item(f.OpenPull(writer, "t", fmt.Sprint("b", i))).nodeID)
	}
	return ids
}

func TestCostAndBatches(t *testing.T) {
	f := newFixture(t)
	ids := openPulls(f, 25)
	equal(t, f.graph(pullsQuery, object{"ids": ids}).field("data.rateLimit.cost"), "1")
	equal(t, f.graph(pullsQuery, object{"ids": ids, "bodies": true}).field("data.rateLimit.cost"), "26")
	equal(t, f.Server.Charged(GraphQL), 27)

	f.DeleteItem(2)
	equal(t, f.graph(pullsQuery, object{"ids": ids[:3]}).field("[data.nodes.#.number,errors.0.type,errors.0.path]"),
		`[[1,3],"NOT_FOUND",["nodes",1]]`)
	f.Server.Set(func(sw *Switches) { sw.MaxBatch = 2 })
	f.expect(http.StatusBadGateway, "POST /graphql", graphBody(pullsQuery, object{"ids": ids[2:5]}))
	f.Server.Set(func(sw *Switches) { sw.PartialBatch = true })
	equal(t, f.graph(pullsQuery, object{"ids": ids[2:5]}).field("[data.nodes.#.number,errors.0.type]"),
		`[[3,4],"RESOURCE_LIMITS_EXCEEDED"]`)
}

func TestOnlyWhatWasAsked(t *testing.T) {
	f := newFixture(t)
	f.OpenPull(writer, "title", "topic")
	got := f.pull(`n: number title @skip(if: true) author { login } ... on Comment { author { __typename } } ... on Closable { closed }`)
	equal(t, got.body, `{"author":{"__typename":"User","login":"user2"},"closed":false,"n":1}`)
}

func TestRefusedQueries(t *testing.T) {
	f := newFixture(t)
	issues := func(selection string) string { return `{repository(owner:"user1",name:"r"){` + selection + `}}` }
	for query, want := range map[string]string{
		issues(`issues(first:101){nodes{id}}`):                   "EXCESSIVE_PAGINATION",
		issues(`issues(last:0){nodes{id}}`):                      "EXCESSIVE_PAGINATION",
		issues(`issues{nodes{id}}`):                              "MISSING_PAGINATION_BOUNDARIES",
		`{nodes(ids:[` + strings.Repeat(`"x" `, 101) + `]){id}}`: "ARGUMENT_LIMIT",
		issues(`issues(first:100){nodes{comments(first:100){nodes{reactions(first:100){nodes{id}}}}}}`): "MAX_NODE_LIMIT_EXCEEDED",
		`query($id:ID!){node(id:$id){id}}`: "invalid value",
		`{viewer{`:                         "Parse error",
	} {
		res := f.graph(query, nil)
		contains(t, res.field("errors"), want)
		equal(t, res.field("data"), "")
	}
}

func TestCursorsSurviveDeletion(t *testing.T) {
	f := newFixture(t)
	f.OpenPull(writer, "t", "topic")
	first := f.Comment(writer, 1, "a")
	second := f.Comment(writer, 1, "b")
	f.Comment(writer, 1, "c")
	f.Comment(writer, 1, "d")
	const selection = `{pageInfo{hasNextPage endCursor} nodes{body}}`
	one := f.pull(`comments(first:2)` + selection)
	equal(t, one.field("comments.[nodes.#.body,pageInfo.hasNextPage]"), `[["a","b"],true]`)
	f.Delete(first)
	f.Delete(second)
	two := f.pull(`comments(first:2,after:"` + one.field("comments.pageInfo.endCursor") + `")` + selection)
	equal(t, two.field("comments.[nodes.#.body,pageInfo.hasNextPage]"), `[["c","d"],false]`)
	equal(t, f.pull(`comments(last:1)`+selection).field("comments.nodes.#.body"), `["d"]`)
}

func TestEditHistory(t *testing.T) {
	f := newFixture(t)
	f.OpenPull(writer, "t", "topic")
	ref := f.Comment(writer, 1, "a")
	const selection = `comments(first:1){nodes{body editor{login} userContentEdits(first:9){nodes{editor{login}}}}}`
	equal(t, f.pull(selection).field("comments.nodes.0"), `{"body":"a","editor":null,"userContentEdits":{"nodes":[]}}`)
	f.Edit(reviewer, ref, "b")
	f.Edit(writer, ref, "c")
	equal(t, f.pull(selection).field("comments.nodes.0.[editor.login,userContentEdits.nodes.#.editor.login]"),
		`["user2",["user2","user3","user2"]]`)
	f.asUser(reader).expect(http.StatusForbidden, fmt.Sprintf("PATCH ~/issues/comments/%d", ref.ID), `{"body":"d"}`)
}

func TestUnmodelledFieldIsAProblem(t *testing.T) {
	f := newFixture(t)
	f.graph(`{viewer{bio}}`, nil)
	equal(t, f.Server.TakeProblems(), []string{"the GitHub stand-in does not model User.bio"})
}

func TestSchemaChecksCanFail(t *testing.T) {
	forgetest.File(t, schemaVariable)
	f := newFixture(t)
	contains(t, f.graph(`{viewer{nickname}}`, nil).field("errors.0.message"), "nickname")
	f.OpenPull(writer, "t", "topic")
	f.SetStatus(1, "deploy", "splendid", "")
	f.pull(`statusCheckRollup{contexts(first:1){nodes{...on StatusContext{state}}}}`)
	contains(t, strings.Join(f.Server.TakeProblems(), ""), "is no StatusState!")
}

// TestEveryFieldFitsSchema follows every modelled field from every stored object.
func TestEveryFieldFitsSchema(t *testing.T) {
	forgetest.File(t, schemaVariable)
	schema, err := loadSchema()
	if err != nil {
		t.Fatal(err)
	}

	f := newFixture(t)
	populateRepo(f)
	f.Edit(owner, f.Comment(writer, 1, "a"), "b")
	seen := map[string]bool{}
	f.act(owner, func(c *call) {
		c.token = c.actor.token
		q := &query{call: c, schema: schema, pullsRead: map[*item]bool{}, mergeStates: map[*item]mergeState{}}
		for _, at := range c.server.nodes {
			walkFields(q, at.entity.node(q), nil, nil, seen)
		}
	})

	for _, typeName := range strings.Fields("Bot Label CheckAnnotation CheckStep UserContentEdit Reaction BranchProtectionRule PullRequestParameters CheckRunStateCount") {
		if !seen[typeName] {
			t.Errorf("the walk never reached a %s", typeName)
		}
	}
}

// walkFields resolves every field below a value. It stops at other stored objects, which are walked separately.
func walkFields(q *query, value any, want *ast.Type, path []any, seen map[string]bool) {
	switch v := value.(type) {
	case resolver:
		walkFields(q, v(args{"pullRequestNumber": int64(1), "number": int64(1)}), want, path, seen)
	case *label:
		walkFields(q, v.node(q), want, path, seen)
	case []*label:
		for _, label := range v {
			walkFields(q, label, want.Elem, path, seen)
		}
	case []node:
		for _, n := range v {
			walkFields(q, n, want.Elem, path, seen)
		}
	case node:
		q.checkResult(v, want, path)
		seen[v.typeName] = true
		for name, field := range v.fields {
			if fieldType := q.typeOf(v, &ast.Field{Name: name}); fieldType != nil {
				walkFields(q, field, fieldType, []any{v.typeName, name}, seen)
			}
		}
	default:
		q.completeValue(value, &ast.Field{}, want, path)
	}
}
