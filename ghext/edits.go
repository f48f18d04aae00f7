package ghext

import (
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// firstCommentsFields asks for the start of a long conversation, where a bot keeps the comment that it
// rewrites. It is a safeguard in case an edit does not bring that comment among the recently updated
// ones.
const firstCommentsFields = "firstComments: comments(first: 100) { nodes { " + revisionFields + " isMinimized } }"

// updateList lists the comments of a conversation without their text, most recently updated first, as
// far as it has been read.
type updateList struct {
	entries []revision
	// since is the time of the last update that the caller already has.
	since time.Time
	// next is the cursor of a page that may hold later updates than that, or empty.
	next string
}

// add appends a page, and decides whether the next one is needed.
func (l *updateList) add(page *connection[revision]) {
	l.entries = append(l.entries, page.Nodes...)
	l.next = ""
	if len(page.Nodes) > 0 && page.Nodes[len(page.Nodes)-1].UpdatedAt.After(l.since) {
		l.next = page.nextCursor()
	}
}

// readRemainingUpdates reads the rest of the list, back to list.since.
func (a *adapter) readRemainingUpdates(ctx context.Context, pullID string, list *updateList) error {
	if list.next == "" {
		return nil
	}
	_, err := forge.Collect(a.env, "edits", list.next, func(after string) ([]revision, string, error) {
		pages, err := a.readCommentPages(ctx, pullID, "", after)
		if err != nil {
			return nil, "", err
		}
		list.add(pages.RecentComments)
		return pages.RecentComments.Nodes, list.next, nil
	})
	return err
}

// addEdited fetches the older comments, from before the pages read, that are minimized or may have been
// edited since the caller's last read. first lists the start of the conversation.
func (a *adapter) addEdited(ctx context.Context, c *conversation, first []revision) error {
	read := map[string]bool{}
	for _, comment := range c.comments {
		read[comment.ID] = true
	}

	var wanted []revision
	for _, entry := range slices.Concat(c.updates.entries, first) {
		edited := entry.LastEditedAt.After(c.updates.since.Add(-maxCommentDelay))
		if (edited || entry.IsMinimized) && !read[entry.ID] {
			read[entry.ID] = true
			wanted = append(wanted, entry)
		}
	}

	for batch := range slices.Chunk(wanted, pageSize) {
		comments, err := a.commentsByID(ctx, forge.MapSlice(batch, func(r revision) string { return r.ID }))
		if err != nil {
			return err
		}
		for i, comment := range comments {
			if comment.unpublished() || comment.LastEditedAt.Before(batch[i].LastEditedAt) {
				c.editsStale = true
			}
			if !comment.unpublished() {
				c.edited = append(c.edited, comment)
			}
		}
	}
	return nil
}

// commentsByID reads conversation comments, in order. One that is gone is the zero value.
func (a *adapter) commentsByID(ctx context.Context, ids []string) ([]commentNode, error) {
	const action = "read edited comments"
	text := "query Edited($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { " + commentsField.nodes + " } } }"
	vars := variables{"ids": ids}
	got, err := queryData[struct{ Nodes []commentNode }](ctx, a, action, text, vars, graphQLError.notFound)
	if err == nil && len(got.Nodes) != len(ids) {
		return nil, incompleteListError(action)
	}
	return got.Nodes, err
}
