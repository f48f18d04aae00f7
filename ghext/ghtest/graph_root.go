package ghtest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func notResolved(format string, a ...any) graphError {
	return graphError{Type: "NOT_FOUND", Message: "Could not resolve to " + fmt.Sprintf(format, a...)}
}

func (q *query) queryRoot() node {
	return node{"Query", object{
		"__type": resolver(introspect),
		// The viewer is a User even for an App, and keeps the [bot] that an author loses.
		"viewer":    node{"User", q.accountFields(q.actor)},
		"rateLimit": resolver(q.rateLimit),
		"node":      resolver(func(a args) any { return q.nodeByID(a.text("id")) }),
		"nodes":     resolver(func(a args) any { return mapSlice(a.texts("ids"), q.nodeByID) }),
		"repository": resolver(func(a args) any {
			name := a.text("owner") + "/" + a.text("name")
			if r := q.server.repos[strings.ToLower(name)]; q.canSee(r) {
				return r
			}
			return notResolved("a Repository with the name '%s'.", name)
		}),
	}}
}

func (q *query) rateLimit(args) any {
	if q.server.switches.Unlimited {
		return nil
	}
	left := q.server.quotaOf(q.actor, GraphQL)
	return node{"RateLimit", object{
		"cost": q.cost, "nodeCount": q.nodeCount, "limit": left.limit, "used": left.used, "remaining": left.remaining(), "resetAt": timestamp(left.reset),
	}}
}

// A rollup and a ref are not stored: their ids name the commit or repository that has them.
const rollupPrefix, refPrefix = "SCR_", "REF_"

func (q *query) nodeByID(id string) any {
	holder, branch, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(id, rollupPrefix), refPrefix), ":")
	switch entity := q.server.nodes[holder].entity.(type) {
	case *commit:
		if holder != id && q.canSee(entity.repo) {
			return q.rollup(entity)
		}
	case *repo:
		if holder != id && q.canSee(entity) {
			return q.refNode(entity, branch)
		}
	}
	if at, found := q.server.nodes[id]; found && (at.repo == nil || q.canSee(at.repo)) {
		if value := at.entity.node(q); value != nil {
			return value
		}
	}
	return notResolved("a node with the global id of '%s'", id)
}

func (q *query) accountFields(a *account) object {
	return object{"id": a.nodeID, "databaseId": a.id, "login": a.login, "name": nil, "url": q.profileURL(a)}
}

func (a *account) node(q *query) any {
	if a.deleted {
		return nil
	}
	return node{ifElse(a.isBot(), "Bot", "User"), q.accountFields(a).with(object{"login": strings.TrimSuffix(a.login, botSuffix)})}
}

func (r *repo) node(q *query) any {
	numbered := func(what string, fits func(*item) bool) resolver {
		return func(a args) any {
			number, _ := a.integer("number")
			if it := r.item(number); it != nil && q.itemVisible(it) && fits(it) {
				return it
			}
			return notResolved("%s with the number of %d.", what, number)
		}
	}
	isPull, isIssue := func(it *item) bool { return it.pull != nil }, func(it *item) bool { return it.pull == nil }
	return node{"Repository", object{
		"id": r.nodeID, "databaseId": r.id, "name": r.name, "nameWithOwner": r.fullName(), "owner": r.owner, "url": q.repoWebURL(r),
		"isPrivate": r.private, "isArchived": r.archived, "isFork": r.fork, "hasIssuesEnabled": true, "parent": nil,
		"description": nil, "hasWikiEnabled": false, "sshUrl": "git@" + q.site.host + ":" + r.fullName() + ".git",
		"mergeCommitAllowed": true, "rebaseMergeAllowed": true, "squashMergeAllowed": true,
		"viewerPermission":   orNull(ifElse(q.actor.isBot(), "", []string{"", "READ", "TRIAGE", "WRITE", "ADMIN"}[r.role(q.actor)])),
		"defaultBranchRef":   resolver(func(args) any { return q.refNode(r, defaultBranch) }),
		"ref":                resolver(func(a args) any { return q.refNode(r, strings.TrimPrefix(a.text("qualifiedName"), "refs/heads/")) }),
		"object":             resolver(func(a args) any { return r.gitObject(a.text("expression") + a.text("oid")) }),
		"issue":              numbered("an Issue", isIssue),
		"pullRequest":        numbered("a PullRequest", isPull),
		"issueOrPullRequest": numbered("an issue or pull request", func(*item) bool { return true }),
		"issues":             connectionField("Issue", func(a args) []*item { return q.selectItems(r, a, isIssue) }),
		"pullRequests": connectionField("PullRequest", func(a args) []*item {
			return q.selectItems(r, a, func(it *item) bool {
				return isPull(it) && a.allows("headRefName", it.pull.branch) && a.allows("baseRefName", it.pull.baseBranch)
			})
		}),
	}}
}

// gitObject takes REF or REF:PATH.
func (r *repo) gitObject(expression string) any {
	ref, path, hasPath := strings.Cut(expression, ":")
	k := r.resolveRef(ref)
	if k == nil || !hasPath {
		return k
	}
	if text, found := k.files[path]; found {
		return node{"Blob", object{"oid": hashOf(text), "text": text}}
	}
	if len(k.listDir(strings.Trim(path, "/"))) > 0 {
		return node{"Tree", object{"oid": hashOf(k.sha + path)}}
	}
	return nil
}

func (q *query) selectItems(r *repo, a args, fits func(*item) bool) []*item {
	filterBy, order := a.input("filterBy"), a.input("orderBy")
	since, _ := time.Parse(time.RFC3339, filterBy.text("since"))
	rows := r.itemFeed.list(since, q.asOf, func(it *item) bool {
		state := it.state.asOf(q.asOf)
		return q.itemVisible(it) && fits(it) && a.allows("states", state.graphQLState()) && filterBy.allows("createdBy", it.author.login) &&
			filterBy["assignee"] == nil && (a["labels"] == nil || slices.ContainsFunc(a.texts("labels"), state.hasLabel))
	})
	return sortRows(rows, order.text("field") == "UPDATED_AT", order.text("direction") == "DESC")
}
