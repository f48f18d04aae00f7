package ghext

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"gh-monitor/cycle/forge"
)

var checksField = connectionField{
	parentType: "StatusCheckRollup",
	field:      "contexts",
	nodes: `__typename
... on CheckRun { databaseId name status conclusion startedAt completedAt detailsUrl url checkSuite { id } }
... on StatusContext { context state description createdAt targetUrl }`,
}

func (s schema) suitesField() connectionField {
	return connectionField{
		parentType: "Commit",
		field:      "checkSuites",
		nodes: `id status conclusion createdAt updatedAt app { slug }
workflowRun { event runNumber url workflow { id name }` + s.optional(runAttempts, "runAttempt") + `}`,
	}
}

// commitFields returns the fields that hold a commit's checks. It leaves out the rollup's own state,
// which counts superseded runs.
func (s schema) commitFields() string {
	return "id oid " + s.suitesField().first(100) + " statusCheckRollup { id " + checksField.first(100) + " }"
}

type commitNode struct {
	ID, Oid           string
	CheckSuites       connection[suiteNode]
	StatusCheckRollup struct {
		ID       string
		Contexts connection[checkNode]
	}
}

// deniesField reports whether the error denies access to one of the fields, or to something below it.
func (f graphQLError) deniesField(fields ...string) bool {
	isListed := func(element string) bool { return slices.Contains(fields, element) }
	return f.forbidden() && slices.ContainsFunc(f.pathElements(), isListed)
}

// deniesOptionalField reports whether the error denies a field that a snapshot can do without.
func deniesOptionalField(f graphQLError) bool {
	return f.deniesField("app", "workflowRun", "baseRef", "timelineItems", "reviewRequests")
}

// deniesChecks reports whether the error denies the checks themselves.
func deniesChecks(f graphQLError) bool {
	return f.deniesField("commits") && !deniesOptionalField(f)
}

func deniesChecksOrOptionalField(f graphQLError) bool {
	return deniesOptionalField(f) || deniesChecks(f)
}

// checksHidden is the ChecksUnavailable text for a token that may not read check runs.
const checksHidden = "this token cannot read check runs (fine-grained tokens cannot on a private repository); " +
	"use `gh auth login` or a classic token"

// addChecks fills in a pull request's checks, or ChecksUnavailable if this token cannot read them.
func (a *adapter) addChecks(
	ctx context.Context, server schema, pull *forge.Pull, repo forge.Repo, read pullResult[pullNode],
) error {
	n := read.node
	if slices.ContainsFunc(read.errors, deniesChecks) {
		pull.ChecksUnavailable = checksHidden
		return nil
	}

	commit, err := a.headCommit(ctx, server, n)
	someHidden := slices.ContainsFunc(commit.StatusCheckRollup.Contexts.Nodes, checkNode.hidden)
	if forge.Is(err, forge.Forbidden) || someHidden {
		pull.ChecksUnavailable = checksHidden
		return nil
	}
	if err != nil {
		return err
	}

	suites := commit.CheckSuites.Nodes
	contexts := commit.StatusCheckRollup.Contexts.Nodes
	pull.Checks, pull.Missing = effectiveChecks(suites, contexts, n.BaseRef.rules().checks, pull.Now)
	if commit.Oid == "" {
		pull.Allowed = false // GitHub does not show the head yet, so its checks are unknown.
	}

	mayNeedApproval := n.IsCrossRepository || n.Author.isBot()
	ciStarted := slices.ContainsFunc(suites, suiteNode.isPullRequestRun)
	if mayNeedApproval && pull.State == forge.PullOpen && !ciStarted {
		held, err := a.heldRuns(ctx, repo, pull)
		pull.Checks = append(pull.Checks, held...)
		return ignoreNoAccess(err)
	}
	return nil
}

// headCommit returns the head commit with all its suites and checks, or the zero value if GitHub does
// not show it yet. The last commit that a pull request lists is not its head just after a push, or if
// it has very many commits. The head then takes a query of its own.
func (a *adapter) headCommit(ctx context.Context, server schema, n *pullNode) (commitNode, error) {
	var commit commitNode
	if len(n.Commits.Nodes) > 0 {
		commit = n.Commits.Nodes[0].Commit
	}
	if commit.Oid != n.HeadRefOid {
		var err error
		commit, err = a.queryHead(ctx, server, n)
		if err != nil || commit.Oid != n.HeadRefOid {
			return commitNode{}, err
		}
	}
	if err := commit.CheckSuites.readRemaining(ctx, a, server.suitesField(), commit.ID); err != nil {
		return commitNode{}, err
	}
	err := commit.StatusCheckRollup.Contexts.readRemaining(ctx, a, checksField, commit.StatusCheckRollup.ID)
	return commit, err
}

// queryHead reads a pull request's head commit by its hash, with the first page of its suites and checks.
func (a *adapter) queryHead(ctx context.Context, server schema, n *pullNode) (commitNode, error) {
	type data struct{ Node struct{ Object commitNode } }
	text := "query Head($id: ID!, $oid: GitObjectID!) { node(id: $id) { ... on Repository { " +
		"object(oid: $oid) { ... on Commit { " + server.commitFields() + " } } } } }"
	vars := variables{"id": n.Repository.ID, "oid": n.HeadRefOid}
	tolerate := func(e graphQLError) bool { return deniesOptionalField(e) || e.notFound() }

	got, err := queryData[data](ctx, a, "read the head of "+n.URL, text, vars, tolerate)
	return got.Node.Object, err
}

// heldRuns returns a check for each run that waits for a maintainer's approval. The rollup never shows
// those, and the suites may not. The answer is cached with its ETag, so asking again costs no quota.
func (a *adapter) heldRuns(ctx context.Context, repo forge.Repo, pull *forge.Pull) ([]forge.Check, error) {
	type cacheEntry struct {
		Scope string `json:"Owner"` // see etagScope
		ETag  string
		Held  []forge.Check
	}
	path := pagePath("actions/runs?head_sha="+url.QueryEscape(pull.Head)+"&", 1)
	scope, err := a.etagScope(ctx, repo, path)
	if err != nil {
		return nil, err
	}

	key := "github-held-ci-" + forge.Digest(repo.Key(), strconv.Itoa(pull.Number))
	cached := forge.LoadMemo[cacheEntry](a.env.Memo, key)
	if cached.Scope != scope {
		cached = cacheEntry{}
	}

	req := request{action: "list the runs of " + itemName(repo, pull.Number), path: path, etag: cached.ETag}
	page, r, err := fetch[runPage](ctx, a, repo, req)
	if err != nil || r.notModified() {
		return cached.Held, err
	}

	var held []forge.Check
	for _, run := range page.Runs {
		if run.Conclusion == "action_required" && startsPullCI(run.Event) {
			held = append(held, forge.Check{
				Name:   run.Name,
				State:  forge.CheckHeld,
				URL:    run.URL,
				Reason: awaitsApproval,
			})
		}
	}
	forge.StoreMemo(a.env.Memo, key, cacheEntry{Scope: scope, ETag: r.header.Get("ETag"), Held: held})
	return held, nil
}
