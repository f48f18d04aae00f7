package ghext

import (
	"context"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// maxCommentDelay is far longer than a new comment can take to appear in a read.
const maxCommentDelay = time.Hour

// conversationCursor records how much of a pull request's conversation the caller has been given, so
// that the next read can stop there. It travels in Talk.Stamp. The zero value means that the caller has
// nothing.
type conversationCursor struct {
	// Newest is the highest id of a comment, and Created that comment's time in Unix seconds.
	Newest  int64 `json:"newest,omitempty"`
	Created int64 `json:"created,omitempty"`
	// Count is how many comments there were. A later read that counts as many up
	// to Newest concludes that none has appeared late among them.
	Count int `json:"count,omitempty"`
	// Updated is when any comment had last been updated, in Unix seconds.
	Updated int64 `json:"updated,omitempty"`
	// Recheck is set after a read whose pages may not have agreed with each other.
	Recheck bool `json:"recheck,omitempty"`
}

// splitStamp returns the two parts of a Talk.Stamp. The cursor is zero if the stamp is only a digest.
func splitStamp(stamp string) (digest string, cursor conversationCursor) {
	digest, rest, _ := strings.Cut(stamp, " ")
	return digest, parseTag[conversationCursor](rest)
}

// joinStamp builds a Talk.Stamp.
func joinStamp(digest string, cursor conversationCursor) string {
	if cursor == (conversationCursor{}) {
		return digest
	}
	return digest + " " + formatTag(cursor)
}

// conversation is the end of a pull request's conversation, as far back as it has been read.
type conversation struct {
	comments []commentNode // oldest first
	total    int           // the number of comments in the whole conversation, when its last page was read
	pages    int           // the number of pages read
	complete bool          // the read reached the first comment

	updates updateList
	// edited holds the older comments, from before those above, that have been edited or minimized.
	edited []commentNode
	// editsStale is set if one of those came in an older version than updates lists, or not at all.
	editsStale bool
}

// cursor returns the cursor of a caller that has been given all of this conversation.
func (c *conversation) cursor() conversationCursor {
	var cursor conversationCursor
	for _, comment := range c.comments {
		if id := comment.databaseID(); id > cursor.Newest {
			cursor = conversationCursor{Newest: id, Created: comment.CreatedAt.Unix(), Count: c.total}
		}
	}
	if len(c.updates.entries) > 0 {
		cursor.Updated = max(c.updates.entries[0].UpdatedAt.Unix(), 0)
	}
	return cursor
}

// extraOlderComments returns how many more comments there are up to the cursor than when it was made. A
// comment that appeared late raises the number, and a deletion lowers it.
func (c *conversation) extraOlderComments(known conversationCursor) int {
	older := c.total
	for _, comment := range c.comments {
		if comment.databaseID() > known.Newest {
			older--
		}
	}
	return older - known.Count
}

// reaches reports whether the read has gone back far enough: a caller with that cursor has every older comment.
func (c *conversation) reaches(known conversationCursor) bool {
	if len(c.comments) == 0 || c.comments[0].databaseID() > known.Newest {
		return false
	}
	countAgrees := !known.Recheck && c.extraOlderComments(known) == 0
	tooOldToShowLate := c.comments[0].CreatedAt.Before(time.Unix(known.Created, 0).Add(-maxCommentDelay))
	return countAgrees || tooOldToShowLate
}

// needsRecheck reports whether an earlier page may have lacked a comment that the
// last page counted. It is never true twice in a row, because the count may
// include comments that this login cannot see.
func (c *conversation) needsRecheck(known conversationCursor) bool {
	switch {
	case c.pages == 1 || known.Recheck:
		return false
	case c.complete:
		return len(c.comments) < c.total
	}
	return c.extraOlderComments(known) > 0
}

// readConversation reads all that a caller with the cursor known lacks: the end of the
// conversation, and the earlier comments that have changed.
func (a *adapter) readConversation(
	ctx context.Context, n *discussionNode, known conversationCursor,
) (*conversation, error) {
	c := &conversation{total: n.RecentComments.TotalCount}
	c.updates.since = time.Unix(max(known.Updated, known.Created), 0)
	c.updates.add(&n.RecentComments)

	if err := a.readBackTo(ctx, n, known, c); err != nil {
		return nil, err
	}
	if c.complete {
		return c, nil
	}
	if err := a.readRemainingUpdates(ctx, n.ID, &c.updates); err != nil {
		return nil, err
	}
	return c, a.addEdited(ctx, c, n.FirstComments.Nodes)
}

// readBackTo reads backwards from the last page, which n holds, until it reaches known. New comments
// also fill the list of updates, so the same requests read further in that list.
func (a *adapter) readBackTo(ctx context.Context, n *discussionNode, known conversationCursor, c *conversation) error {
	// add takes a page, and returns the cursor of the one to read next, or "" to stop.
	add := func(page *connection[commentNode]) string {
		published := slices.DeleteFunc(slices.Clone(page.Nodes), commentNode.unpublished)
		c.comments = slices.Concat(published, c.comments)
		c.pages++
		c.complete = !page.PageInfo.HasPreviousPage
		if c.complete || c.reaches(known) {
			return ""
		}
		return page.PageInfo.StartCursor
	}

	before := add(&n.Comments)
	if before == "" {
		return nil
	}
	if known.Newest == 0 {
		c.updates.next = "" // The whole conversation will be read, so the updates are not needed.
	}

	_, err := forge.Collect(a.env, "comments", before, func(before string) ([]commentNode, string, error) {
		pages, err := a.readCommentPages(ctx, n.ID, before, c.updates.next)
		if err != nil {
			return nil, "", err
		}
		if pages.RecentComments != nil {
			c.updates.add(pages.RecentComments)
		}
		return pages.Comments.Nodes, add(pages.Comments), nil
	})
	return err
}

// commentPages holds a page of the conversation and one of its updates. Each is nil
// unless it was asked for.
type commentPages struct {
	Comments       *connection[commentNode]
	RecentComments *connection[revision]
}

// readCommentPages reads the page of a pull request's conversation before one cursor,
// and the page of its updates after another. Either cursor may be empty.
func (a *adapter) readCommentPages(ctx context.Context, pullID, before, after string) (commentPages, error) {
	const action = "read earlier comments"
	params := "$id: ID!"
	vars := variables{"id": pullID}
	var fields string
	if before != "" {
		params += ", $before: String"
		fields += commentsField.backwards("last: 100, before: $before") + " "
		vars["before"] = before
	}
	if after != "" {
		params += ", $after: String"
		fields += recentComments("first: 100, after: $after") + " "
		vars["after"] = after
	}

	text := "query Earlier(" + params + ") { node(id: $id) { ... on PullRequest { " + fields + "} } }"
	got, err := queryData[struct{ Node commentPages }](ctx, a, action, text, vars, deniesOptionalField)
	if err != nil && !forge.Is(err, forge.NotFound) {
		return commentPages{}, err
	}

	pages := got.Node
	commentsStuck := before != "" && !pages.Comments.advancedBefore(before)
	updatesStuck := after != "" && !pages.RecentComments.advancedAfter(after)
	if commentsStuck || updatesStuck {
		return commentPages{}, incompleteListError(action)
	}
	return pages, nil
}
