package ghtest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// notResolved returns GraphQL's error for an object that does not exist, or that the caller cannot see.
func notResolved(format string, a ...any) graphError {
	return graphError{Type: "NOT_FOUND", Message: "Could not resolve to " + fmt.Sprintf(format, a...)}
}

// queryRoot returns the top-level fields of a query.
func (q *query) queryRoot() node {
	return newNode("Query", object{
		"__type": resolver(introspect),
		// The viewer is a User even for an App, and keeps the [bot] that an author loses.
		"viewer":    newNode("User", q.accountFields(q.actor)),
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
	})
}

func (q *query) rateLimit(args) any {
	if q.server.switches.Unlimited {
		return nil
	}
	left := q.server.quotaOf(q.actor, GraphQL)
	return newNode("RateLimit", object{
		"cost":      q.cost,
		"nodeCount": q.nodeCount,
		"limit":     left.limit,
		"used":      left.used,
		"remaining": left.remaining(),
		"resetAt":   timestamp(left.reset),
	})
}

// A rollup and a ref are not stored: their ids name the commit or repository that has them.
const rollupPrefix, refPrefix = "SCR_", "REF_"

// nodeByID returns the node that a GraphQL id names, or an error if the caller cannot see one.
func (q *query) nodeByID(id string) any {
	unprefixed := strings.TrimPrefix(strings.TrimPrefix(id, rollupPrefix), refPrefix)
	parentID, branch, _ := strings.Cut(unprefixed, ":")
	if parentID != id {
		switch parent := q.server.nodes[parentID].entity.(type) {
		case *commit:
			if q.canSee(parent.repo) {
				return q.rollup(parent)
			}
		case *repo:
			if q.canSee(parent) {
				return q.refNode(parent, branch)
			}
		}
	}

	entry, found := q.server.nodes[id]
	if found && (entry.repo == nil || q.canSee(entry.repo)) {
		if value := entry.entity.node(q); value != nil {
			return value
		}
	}
	return notResolved("a node with the global id of '%s'", id)
}

// viewerPermission returns the caller's role as GraphQL names it. It is null for an App.
func (q *query) viewerPermission(r *repo) any {
	if q.actor.isBot() {
		return nil
	}
	names := map[Role]string{Read: "READ", Triage: "TRIAGE", Write: "WRITE", Admin: "ADMIN"}
	return orNull(names[r.role(q.actor)])
}

func (q *query) accountFields(a *account) object {
	return object{"id": a.nodeID, "databaseId": a.id, "login": a.login, "name": nil, "url": q.profileURL(a)}
}

func (a *account) node(q *query) any {
	if a.deleted {
		return nil
	}
	fields := q.accountFields(a)
	fields["login"] = strings.TrimSuffix(a.login, botSuffix)
	return newNode(ifElse(a.isBot(), "Bot", "User"), fields)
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

	isPull := func(it *item) bool { return it.pull != nil }
	isIssue := func(it *item) bool { return it.pull == nil }
	return newNode("Repository", object{
		"id":                 r.nodeID,
		"databaseId":         r.id,
		"name":               r.name,
		"nameWithOwner":      r.fullName(),
		"owner":              r.owner,
		"url":                q.repoWebURL(r),
		"isPrivate":          r.private,
		"isArchived":         r.archived,
		"isFork":             r.fork,
		"hasIssuesEnabled":   true,
		"parent":             nil,
		"description":        nil,
		"hasWikiEnabled":     false,
		"sshUrl":             "git@" + q.site.host + ":" + r.fullName() + ".git",
		"mergeCommitAllowed": true,
		"rebaseMergeAllowed": true,
		"squashMergeAllowed": true,
		"viewerPermission":   q.viewerPermission(r),
		"defaultBranchRef":   resolver(func(args) any { return q.refNode(r, defaultBranch) }),
		"ref": resolver(func(a args) any {
			return q.refNode(r, strings.TrimPrefix(a.text("qualifiedName"), "refs/heads/"))
		}),
		"object":             resolver(func(a args) any { return r.gitObject(a.text("expression") + a.text("oid")) }),
		"issue":              numbered("an Issue", isIssue),
		"pullRequest":        numbered("a PullRequest", isPull),
		"issueOrPullRequest": numbered("an issue or pull request", func(*item) bool { return true }),
		"issues":             connectionField("Issue", func(a args) []*item { return q.selectItems(r, a, isIssue) }),
		"pullRequests": connectionField("PullRequest", func(a args) []*item {
			return q.selectItems(r, a, func(it *item) bool {
				return isPull(it) &&
					a.allows("headRefName", it.pull.branch) &&
					a.allows("baseRefName", it.pull.baseBranch)
			})
		}),
	})
}

// gitObject returns the commit that REF names, or the file or directory that REF:PATH names.
func (r *repo) gitObject(expression string) any {
	ref, path, hasPath := strings.Cut(expression, ":")
	commit := r.resolveRef(ref)
	if commit == nil || !hasPath {
		return commit
	}
	if text, found := commit.files[path]; found {
		return newNode("Blob", object{"oid": hashOf(text), "text": text})
	}
	if len(commit.listDir(strings.Trim(path, "/"))) > 0 {
		return newNode("Tree", object{"oid": hashOf(commit.sha + path)})
	}
	return nil
}

// selectItems returns the items that include accepts and that the field's arguments select, in the order asked for.
func (q *query) selectItems(r *repo, a args, include func(*item) bool) []*item {
	filterBy := a.input("filterBy")
	since, _ := time.Parse(time.RFC3339, filterBy.text("since"))
	rows := r.itemFeed.list(since, q.asOf, func(it *item) bool {
		state := it.state.asOf(q.asOf)
		hasWantedLabel := a["labels"] == nil || slices.ContainsFunc(a.texts("labels"), state.hasLabel)
		return q.itemVisible(it) && include(it) && hasWantedLabel &&
			a.allows("states", state.graphQLState()) &&
			filterBy.allows("createdBy", it.author.login) &&
			filterBy["assignee"] == nil // no item has an assignee
	})

	order := a.input("orderBy")
	return sortRows(rows, order.text("field") == "UPDATED_AT", order.text("direction") == "DESC")
}
