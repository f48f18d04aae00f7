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
	commentsEdge = edge{on: "PullRequest", field: "comments", nodes: commentFields + " updatedAt"}
	reviewsEdge  = edge{on: "PullRequest", field: "reviews", args: submitted, nodes: commentFields + " state updatedAt: submittedAt"}
	repliesEdge  = edge{on: "PullRequestReviewThread", field: "comments", nodes: commentFields + " state updatedAt"}
	threadsEdge  = edge{on: "PullRequest", field: "reviewThreads", nodes: "id isResolved path line originalLine " + repliesEdge.first(20)}

	// Each possible thread costs a hundredth of a point, hence their shorter page.
	talkFields = strings.Join([]string{signFields, commentsEdge.first(100), reviewsEdge.first(100), threadsEdge.first(50)}, "\n")
)

type talkNode struct {
	stampNode
	Comments, Reviews connection[commentNode]
}

type threadNode struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int
	Comments           connection[commentNode]
}

// commentNode is a comment of any kind.
type commentNode struct {
	ID, URL, Body, State               string
	FullDatabaseID                     json.Number
	AuthorAssociation                  string
	Author                             *actor
	CreatedAt, UpdatedAt, LastEditedAt time.Time
	ReactionGroups                     []reactionGroup
}

func (c commentNode) unpublished() bool { return c.ID == "" || c.State == "PENDING" }

func (c commentNode) comment(number int, kind forge.Kind) forge.Comment {
	id, _ := c.FullDatabaseID.Int64()
	out := forge.Comment{
		Ref:       forge.Ref{Number: number, Kind: kind, ID: id, URL: c.URL},
		NodeID:    c.ID,
		Author:    c.Author.name(),
		Bot:       c.Author.bot(),
		Outsider:  c.Author.outsider(c.AuthorAssociation),
		Body:      c.Body,
		Edited:    !c.LastEditedAt.IsZero(),
		CreatedAt: c.CreatedAt.UTC(),
		UpdatedAt: slices.MaxFunc([]time.Time{c.CreatedAt, c.UpdatedAt, c.LastEditedAt}, time.Time.Compare).UTC(),
	}
	// Counting reactions takes a connection for each comment. This login's own is
	// the one that matters, and is free.
	if slices.Contains(c.ReactionGroups, ownEyes) {
		out.Eyes = 1
	}
	return out
}

// addTalk also replaces the reviews, so that the stamp stands for both.
func (a *adapter) addTalk(ctx context.Context, pull *forge.Pull, read pullRead[talkNode]) error {
	if err := read.check(nil); err != nil {
		return err
	}
	n := read.node
	if err := n.finish(ctx, a, threadsEdge); err != nil {
		return err
	}
	if err := n.Comments.finish(ctx, a, commentsEdge, n.ID); err != nil {
		return err
	}
	if err := n.Reviews.finish(ctx, a, reviewsEdge, n.ID); err != nil {
		return err
	}
	for i := range n.ReviewThreads.Nodes {
		thread := &n.ReviewThreads.Nodes[i]
		if err := thread.Comments.finish(ctx, a, repliesEdge, thread.ID); err != nil {
			return err
		}
	}
	pull.Talk, pull.Reviews = n.talk(pull.Number), n.verdicts()
	return nil
}

func (n *talkNode) talk(number int) *forge.Talk {
	talk := &forge.Talk{Stamp: n.stamp()}
	if !n.LastComment.within(n.Comments.Nodes) || !n.LastReview.within(n.Reviews.Nodes) {
		// A later page lagged behind the first. No sweep has this stamp.
		talk.Stamp = forge.Digest(talk.Stamp, "short")
	}
	for _, c := range n.Comments.Nodes {
		if !c.unpublished() {
			talk.Comments = append(talk.Comments, c.comment(number, forge.Conversation))
		}
	}
	for _, c := range n.Reviews.Nodes {
		// GitHub wraps every inline reply in a review without text.
		if !c.unpublished() && strings.TrimSpace(c.Body) != "" {
			talk.Comments = append(talk.Comments, c.comment(number, forge.ReviewBody))
		}
	}
	for _, thread := range n.ReviewThreads.Nodes {
		published := slices.DeleteFunc(slices.Clone(thread.Comments.Nodes), commentNode.unpublished)
		if len(published) == 0 {
			continue
		}
		first := published[0].comment(number, forge.Inline)
		var keys []string
		for _, c := range published {
			comment := c.comment(number, forge.Inline)
			comment.Place = strconv.FormatInt(first.ID, 10)
			talk.Comments, keys = append(talk.Comments, comment), append(keys, comment.Key())
		}
		// An outdated thread has only its original line.
		talk.Threads = append(talk.Threads, forge.ReviewThread{
			ID: thread.ID, Resolved: thread.IsResolved, Path: thread.Path, Line: cmp.Or(thread.Line, thread.OriginalLine),
			First: keys[0], Replies: keys[1:],
		})
	}
	slices.SortFunc(talk.Comments, oldestFirst)
	return talk
}
