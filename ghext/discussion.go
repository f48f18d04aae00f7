package ghext

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

const commentFields = "id fullDatabaseId url body createdAt lastEditedAt authorAssociation author " + actorFields +
	" reactionGroups { content viewerHasReacted }"

var (
	commentsField = connectionField{
		parentType: "PullRequest",
		field:      "comments",
		nodes:      commentFields + " isMinimized updatedAt",
	}
	repliesField = connectionField{
		parentType: "PullRequestReviewThread",
		field:      "comments",
		nodes:      commentsField.nodes + " state diffHunk",
	}
	threadsField = connectionField{
		parentType: "PullRequest",
		field:      "reviewThreads",
		nodes:      "id isResolved path line originalLine " + repliesField.first(20),
	}
)

func (s schema) reviewsField() connectionField {
	nodes := commentFields + " state updatedAt: submittedAt" + s.optional(minimizedReviews, "isMinimized")
	return connectionField{parentType: "PullRequest", field: "reviews", args: submittedStates, nodes: nodes}
}

// discussionFields returns the fields that hold a pull request's comments, reviews and review threads.
func (s schema) discussionFields() string {
	return strings.Join([]string{
		s.stampFields(),
		"lastComment: comments(last: 1) { nodes { id } }",
		firstCommentsFields,
		commentsField.backwards("last: 100"),
		s.reviewsField().first(100),
		// Each possible thread costs a hundredth of a point, hence their shorter page.
		threadsField.first(50),
	}, "\n")
}

// discussionNode is a pull request as discussionFields asks for it.
type discussionNode struct {
	stampNode
	LastComment, FirstComments connection[revision]
	Comments, Reviews          connection[commentNode]
}

type threadNode struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int
	Comments           connection[commentNode]
}

// commentNode is a comment of any kind.
type commentNode struct {
	ID, URL, Body, State, DiffHunk     string
	FullDatabaseID                     json.Number
	AuthorAssociation                  string
	Author                             *actor
	IsMinimized                        bool
	CreatedAt, UpdatedAt, LastEditedAt time.Time
	ReactionGroups                     []reactionGroup
}

// unpublished reports whether the comment is a draft, or a null in its list.
func (c commentNode) unpublished() bool { return c.ID == "" || c.State == "PENDING" }

// databaseID returns the comment's id in REST, or zero.
func (c commentNode) databaseID() int64 {
	id, _ := c.FullDatabaseID.Int64()
	return id
}

func (c commentNode) toComment(number int, kind forge.Kind) forge.Comment {
	out := forge.Comment{
		Ref:       forge.Ref{Number: number, Kind: kind, ID: c.databaseID(), URL: c.URL},
		NodeID:    c.ID,
		Author:    c.Author.name(),
		Bot:       c.Author.isBot(),
		Outsider:  c.Author.isOutsider(c.AuthorAssociation),
		Body:      c.Body,
		Edited:    !c.LastEditedAt.IsZero(),
		Minimized: c.IsMinimized,
		CreatedAt: c.CreatedAt.UTC(),
		UpdatedAt: slices.MaxFunc([]time.Time{c.CreatedAt, c.UpdatedAt, c.LastEditedAt}, time.Time.Compare).UTC(),
	}
	// Counting reactions would take a connection for each comment. Only this login's own matters, and
	// that is free.
	if slices.Contains(c.ReactionGroups, ownEyes) {
		out.Eyes = 1
	}
	return out
}

// addDiscussions reads the discussion of each pull request whose stamp has changed, or whose query has
// Recheck set.
func (a *adapter) addDiscussions(ctx context.Context, server schema, pulls []pendingSnapshot) {
	add := func(p pendingSnapshot, read pullResult[discussionNode]) {
		_, known := splitStamp(p.query.Stamp)
		if err := a.addDiscussion(ctx, server, p.pull, read, known); err != nil {
			p.fail(err)
		}
	}

	var unread []pendingSnapshot
	for _, p := range pulls {
		digest, _ := splitStamp(p.query.Stamp)
		mayHaveChanged := p.query.Recheck || p.node.stamp() != digest
		wanted := *p.err == nil && !p.query.StateOnly && mayHaveChanged
		switch {
		case wanted && p.node.discussion != nil:
			add(p, pullResult[discussionNode]{node: p.node.discussion})
		case wanted:
			unread = append(unread, p)
		}
	}

	queries := forge.MapSlice(unread, pendingSnapshot.queryByID)
	for i, read := range readPulls[discussionNode](ctx, a, queries, server.discussionFields(), discussionBatchSize) {
		add(unread[i], read)
	}
}

// addDiscussion reads the remaining pages of a discussion, and sets pull.Talk. It also replaces the
// reviews, so that the stamp covers both. It may leave out the part of the conversation up to known.
func (a *adapter) addDiscussion(
	ctx context.Context, server schema, pull *forge.Pull, read pullResult[discussionNode], known conversationCursor,
) error {
	if err := read.validate(nil); err != nil {
		return err
	}

	n := read.node
	if err := n.readRemaining(ctx, a, threadsField); err != nil {
		return err
	}

	conv, err := a.readConversation(ctx, n, known)
	if err != nil {
		return err
	}
	if err := n.Reviews.readRemaining(ctx, a, server.reviewsField(), n.ID); err != nil {
		return err
	}

	for i := range n.ReviewThreads.Nodes {
		thread := &n.ReviewThreads.Nodes[i]
		if err := thread.Comments.readRemaining(ctx, a, repliesField, thread.ID); err != nil {
			return err
		}
	}

	pull.Reviews = n.verdicts()
	pull.Talk = n.toDiscussion(pull.Number, conv)
	pull.Talk.Stamp = n.discussionStamp(conv, known)
	pull.Talk.Provisional = n.mayChangeUnnoticed(pull.Now)
	return nil
}

// mayChangeUnnoticed reports whether the pull request has inline comments and changed in the second of the read.
// An edit of one shows only in the pull request's updatedAt, which a further change in that second leaves as it is.
func (n *discussionNode) mayChangeUnnoticed(now time.Time) bool {
	updated, err := time.Parse(time.RFC3339, n.UpdatedAt)
	return err == nil && len(n.ReviewThreads.Nodes) > 0 && !updated.Before(now.Truncate(time.Second))
}

// discussionStamp returns the stamp of a discussion that has been read. If one page lagged behind
// another, the stamp is one that no poll will match and the cursor stays where it was, so that the
// discussion is read again.
func (n *discussionNode) discussionStamp(conv *conversation, known conversationCursor) string {
	unmatched := forge.Digest(n.stamp(), "short")
	reviews := forge.MapSlice(n.RecentReviews.Nodes, func(r reviewNode) revision { return r.revision })
	hasLastComment := containsLast(conv.comments, n.LastComment.Nodes)
	hasLastReview := containsLast(n.Reviews.Nodes, reviews)
	if conv.editsStale || !hasLastComment || !hasLastReview {
		return joinStamp(unmatched, known)
	}
	if conv.needsRecheck(known) {
		known.Recheck = true
		return joinStamp(unmatched, known)
	}
	return joinStamp(n.stamp(), conv.cursor())
}

// containsLast reports whether the last entry of a list is among the comments.
func containsLast(comments []commentNode, list []revision) bool {
	if len(list) == 0 {
		return true
	}
	id := list[len(list)-1].ID
	return id == "" || slices.ContainsFunc(comments, func(c commentNode) bool { return c.ID == id })
}

// toDiscussion converts the conversation, the review summaries and the review threads. The comments are
// sorted oldest first.
func (n *discussionNode) toDiscussion(number int, conv *conversation) *forge.Discussion {
	discussion := &forge.Discussion{}
	if !conv.complete && len(conv.comments) > 0 {
		discussion.CompleteFrom = conv.comments[0].databaseID()
	}

	for _, c := range slices.Concat(conv.edited, conv.comments) {
		discussion.Comments = append(discussion.Comments, c.toComment(number, forge.Conversation))
	}

	for _, c := range n.Reviews.Nodes {
		if c.isSummary() {
			discussion.Comments = append(discussion.Comments, c.toComment(number, forge.ReviewBody))
		}
	}

	for _, thread := range n.ReviewThreads.Nodes {
		published := slices.DeleteFunc(slices.Clone(thread.Comments.Nodes), commentNode.unpublished)
		if len(published) == 0 {
			continue
		}
		first := published[0].toComment(number, forge.Inline)
		// An outdated thread has only its original line.
		on := codeLine(thread.Path, cmp.Or(thread.Line, thread.OriginalLine), published[0].DiffHunk)
		var keys []string
		for _, c := range published {
			comment := c.toComment(number, forge.Inline)
			comment.Place = strconv.FormatInt(first.ID, 10)
			comment.On = on
			discussion.Comments = append(discussion.Comments, comment)
			keys = append(keys, comment.Key())
		}
		discussion.Threads = append(discussion.Threads, forge.ReviewThread{
			ID:       thread.ID,
			Resolved: thread.IsResolved,
			Path:     on.Path,
			Line:     on.Line,
			Code:     on.Code,
			First:    keys[0],
			Replies:  keys[1:],
		})
	}
	slices.SortFunc(discussion.Comments, forge.OldestFirst)
	return discussion
}
