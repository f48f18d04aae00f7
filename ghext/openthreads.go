package ghext

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

var _ forge.OpenThreadLister = (*adapter)(nil)

const (
	// openItemsPage is how many issues, and how many pull requests, one query reads with their comments.
	openItemsPage = 25
	// earlierRounds is how many more queries go to the conversations that are longer than a page.
	earlierRounds = 2
)

const openCommentFields = "id fullDatabaseId url body createdAt lastEditedAt authorAssociation author " + actorFields

var (
	openCommentsField = connectionField{field: "comments", nodes: openCommentFields}
	openReviewsField  = connectionField{
		field: "reviews",
		args:  submittedStates,
		nodes: openCommentFields + " state updatedAt: submittedAt",
	}
	openRepliesField = connectionField{field: "comments", nodes: openCommentFields + " state updatedAt"}
	// Each possible thread costs a hundredth of a point, hence their shorter page.
	openReviewThreadsField = connectionField{field: "reviewThreads", nodes: openRepliesField.backwards("last: 30")}

	openIssueFields = "id number title closed url body createdAt updatedAt lastEditedAt " +
		"authorAssociation author " + actorFields + " " + openCommentsField.backwards("last: 100")
	openPullFields = openIssueFields + " " + openReviewsField.backwards("last: 100") +
		" " + openReviewThreadsField.backwards("last: 50")
)

// openItemNode is an issue or a pull request with the end of each of its lists of comments.
type openItemNode struct {
	commentNode       // the description
	Number            int
	Title             string
	Closed            bool
	Comments, Reviews connection[commentNode]
	ReviewThreads     connection[threadNode]

	isPull bool
}

// openItemList is some of a repository's issues or pull requests, as far as they have been read.
type openItemList struct {
	alias, filter string
	isPull        bool

	nodes []openItemNode
	total int
	after string
	done  bool
}

// selection returns the GraphQL selection of the list's next page.
func (l *openItemList) selection(size int) string {
	field, nodeFields := "issues", openIssueFields
	if l.isPull {
		field, nodeFields = "pullRequests", openPullFields
	}
	const format = "%[1]s: %[2]s(first: %[3]d, after: $%[1]s, %[4]s, orderBy: {field: UPDATED_AT, direction: DESC}) " +
		"{ totalCount pageInfo { hasNextPage endCursor } nodes { %[5]s } }"
	return fmt.Sprintf(format, l.alias, field, size, l.filter, nodeFields)
}

// add appends the next page. The list is done at its end, or once it has limit items.
func (l *openItemList) add(page *connection[openItemNode], limit int) {
	for _, node := range page.Nodes {
		node.isPull = l.isPull
		isRepeat := slices.ContainsFunc(l.nodes, func(other openItemNode) bool { return other.Number == node.Number })
		if node.Number != 0 && !isRepeat {
			l.nodes = append(l.nodes, node)
		}
	}
	l.total = page.TotalCount
	l.after = page.nextCursor()
	l.done = l.after == "" || len(l.nodes) >= limit
}

// OpenThreads reads the open items, and the closed ones that have q.Label, with their comments. It
// costs a query for each 25 issues and 25 pull requests, and at most two more for long conversations.
func (a *adapter) OpenThreads(
	ctx context.Context, repo forge.Repo, q forge.OpenThreadsQuery,
) (forge.OpenThreads, error) {
	var nodes []openItemNode
	var total int
	err := a.queryByName(ctx, repo, func(name forge.Repo) (repoID int64, err error) {
		lists := []*openItemList{
			{alias: "issues", filter: "states: [OPEN]"},
			{alias: "pulls", filter: "states: [OPEN]", isPull: true},
			{alias: "closedIssues", filter: fmt.Sprintf("states: [CLOSED], labels: [%q]", q.Label)},
			{
				alias:  "closedPulls",
				filter: fmt.Sprintf("states: [CLOSED, MERGED], labels: [%q]", q.Label),
				isPull: true,
			},
		}
		repoID, err = a.readOpenItems(ctx, name, q.Limit, slices.Clone(lists))
		nodes, total = nil, 0 // queryByName may call this twice.
		for _, list := range lists {
			nodes = append(nodes, list.nodes...)
			total += list.total
		}
		return repoID, err
	})
	if err != nil {
		return forge.OpenThreads{}, err
	}

	slices.SortFunc(nodes, func(x, y openItemNode) int {
		return cmp.Or(y.UpdatedAt.Compare(x.UpdatedAt), y.Number-x.Number)
	})
	nodes = nodes[:min(len(nodes), q.Limit)]
	for range earlierRounds {
		// A conversation that cannot be read further is marked Partial, which says enough.
		if err := a.addEarlierComments(ctx, nodes); err != nil {
			break
		}
	}

	threads := forge.MapSlice(nodes, openItemNode.toThread)
	if q.CheckAccess {
		if err := a.flagOutsidersIn(ctx, repo, threads); err != nil {
			return forge.OpenThreads{}, err
		}
	}
	// The total also counts an item that moved up past the cursor while the pages were read.
	return forge.OpenThreads{Threads: threads, Omitted: max(total-len(nodes), 0)}, ctx.Err()
}

// readOpenItems reads the lists side by side, in pages that halve when GitHub gives up on one.
// It returns the id of the repository that answered.
func (a *adapter) readOpenItems(
	ctx context.Context, repo forge.Repo, limit int, lists []*openItemList,
) (repoID int64, err error) {
	size := min(openItemsPage, limit)
	for len(lists) > 0 {
		repoID, err = a.readOpenItemsPage(ctx, repo, lists, size, limit)
		switch {
		case errors.Is(err, errTooHeavy) && size > 1:
			size = (size + 1) / 2
		case err != nil:
			return repoID, err
		}
		lists = slices.DeleteFunc(lists, func(l *openItemList) bool { return l.done })
	}
	return repoID, nil
}

// readOpenItemsPage adds a page to each list in one query, and returns the id of the repository that answered.
func (a *adapter) readOpenItemsPage(
	ctx context.Context, repo forge.Repo, lists []*openItemList, size, limit int,
) (int64, error) {
	params := "$owner: String!, $name: String!"
	fields := "databaseId"
	vars := variables{"owner": repo.Owner, "name": repo.Name}
	for _, list := range lists {
		params += ", $" + list.alias + ": String"
		fields += "\n" + list.selection(size)
		if list.after != "" {
			vars[list.alias] = list.after
		}
	}

	action := "read the open items of " + repo.Path()
	text := "query OpenThreads(" + params + ") { repository(owner: $owner, name: $name) { " + fields + " } }"
	got, err := queryData[rawRepository](ctx, a, action, text, vars, nil)
	if err != nil {
		return 0, err
	}

	for _, list := range lists {
		var page *connection[openItemNode]
		err := json.Unmarshal([]byte(gjson.GetBytes(got.Repository, list.alias).Raw), &page)
		if err != nil || !page.advancedAfter(list.after) {
			return 0, incompleteListError(action)
		}
		list.add(page, limit)
	}
	return gjson.GetBytes(got.Repository, "databaseId").Int(), nil
}

// addEarlierComments reads one more page of the conversations that have one, in a single query.
func (a *adapter) addEarlierComments(ctx context.Context, nodes []openItemNode) error {
	const root = "%[1]s: node(id: $%[1]s) { ... on Issue { %[2]s } ... on PullRequest { %[2]s } }"
	var params, roots []string
	vars := variables{}
	long := map[string]*openItemNode{}
	for i, node := range nodes {
		if !node.Comments.PageInfo.HasPreviousPage || len(long) == openItemsPage {
			continue
		}
		alias := fmt.Sprint("item", i)
		long[alias] = &nodes[i]
		vars[alias] = node.ID
		vars[alias+"before"] = node.Comments.PageInfo.StartCursor
		page := openCommentsField.backwards("last: 100, before: $" + alias + "before")
		params = append(params, fmt.Sprintf("$%[1]s: ID!, $%[1]sbefore: String", alias))
		roots = append(roots, fmt.Sprintf(root, alias, page))
	}
	if len(long) == 0 {
		return nil
	}

	text := buildQuery("EarlierComments", params, roots)
	got, err := queryData[map[string]commentPages](ctx, a, "read earlier comments", text, vars, nil)
	for alias, node := range long {
		if page := got[alias].Comments; page.advancedBefore(node.Comments.PageInfo.StartCursor) {
			page.Nodes = append(page.Nodes, node.Comments.Nodes...)
			node.Comments = *page
		}
	}
	return err
}

// toThread converts the item and its comments, the description first.
func (n openItemNode) toThread() forge.OpenThread {
	item := forge.Item{
		Number:    n.Number,
		Pull:      n.isPull,
		Open:      !n.Closed,
		Title:     n.Title,
		Body:      n.Body,
		Author:    n.Author.name(),
		URL:       n.URL,
		CreatedAt: n.CreatedAt.UTC(),
		UpdatedAt: n.UpdatedAt.UTC(),
	}
	description := n.toComment(n.Number, forge.Description)
	description.Ref = item.Description().Ref

	node := discussionNode{stampNode: stampNode{ReviewThreads: n.ReviewThreads}, Reviews: n.Reviews}
	published := slices.DeleteFunc(n.Comments.Nodes, commentNode.unpublished)
	discussion := node.toDiscussion(n.Number, &conversation{comments: published})

	comments := append([]forge.Comment{description}, discussion.Comments...)
	return forge.OpenThread{Item: item, Comments: comments, Partial: n.hasUnreadComments()}
}

// hasUnreadComments reports whether any of the item's lists has an earlier page.
func (n openItemNode) hasUnreadComments() bool {
	hasEarlierReplies := func(thread threadNode) bool { return thread.Comments.PageInfo.HasPreviousPage }
	return n.Comments.PageInfo.HasPreviousPage ||
		n.Reviews.PageInfo.HasPreviousPage ||
		n.ReviewThreads.PageInfo.HasPreviousPage ||
		slices.ContainsFunc(n.ReviewThreads.Nodes, hasEarlierReplies)
}
