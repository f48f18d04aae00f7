package ghext

import (
	"context"
	"fmt"
	"slices"

	"gh-monitor/cycle/forge"
)

// submitted leaves out the review that this login is still drafting.
const submitted = ", states: [COMMENTED, APPROVED, CHANGES_REQUESTED, DISMISSED]"

var (
	verdictsEdge = edge{
		on: "PullRequest", field: "latestOpinionatedReviews",
		nodes: "id state url authorCanPushToRepository author " + actorFields,
	}
	threadStatesEdge = edge{on: "PullRequest", field: "reviewThreads", nodes: "id isResolved"}

	// signFields change whenever something is said, edited or deleted, and hold no text.
	signFields = `id updatedAt totalCommentsCount
lastComment: comments(last: 1) { totalCount nodes { id updatedAt lastEditedAt } }
lastEdited: comments(first: 1, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { id updatedAt lastEditedAt } }
lastReview: reviews(last: 1` + submitted + `) { totalCount nodes { id updatedAt lastEditedAt } }
` + verdictsEdge.first(100)

	stampFields = signFields + "\n" + threadStatesEdge.first(100)
)

// stampNode is the part of a pull request that both the sweep and the read of
// its talk ask for. Each makes the stamp from its own answer, so a talk that
// lags behind the sweep has another stamp and is read again.
type stampNode struct {
	ID, UpdatedAt                       string
	TotalCommentsCount                  int
	LastComment, LastEdited, LastReview tip
	LatestOpinionatedReviews            connection[verdictNode]
	ReviewThreads                       connection[threadNode]
}

// tip is the length of a list, and the entry at one end.
type tip struct {
	TotalCount int
	Nodes      []struct{ ID, UpdatedAt, LastEditedAt string }
}

// within reports whether the entry is among the comments.
func (t tip) within(comments []commentNode) bool {
	return len(t.Nodes) == 0 || t.Nodes[0].ID == "" ||
		slices.ContainsFunc(comments, func(c commentNode) bool { return c.ID == t.Nodes[0].ID })
}

type verdictNode struct {
	ID, State, URL            string
	AuthorCanPushToRepository bool
	Author                    *actor
}

func (n *stampNode) finish(ctx context.Context, a *adapter, threads edge) error {
	if err := n.LatestOpinionatedReviews.finish(ctx, a, verdictsEdge, n.ID); err != nil {
		return err
	}
	return n.ReviewThreads.finish(ctx, a, threads, n.ID)
}

func (n *stampNode) stamp() string {
	parts := []string{fmt.Sprint(n.UpdatedAt, n.TotalCommentsCount, n.LastComment, n.LastEdited, n.LastReview)}
	for _, review := range n.verdicts() {
		parts = append(parts, fmt.Sprint(review.ID, review.Approved))
	}
	// Resolving a thread moves nothing else, and a count would hide one resolved beside one opened.
	for _, thread := range n.ReviewThreads.Nodes {
		parts = append(parts, fmt.Sprint(thread.ID, thread.IsResolved))
	}
	slices.Sort(parts)
	return forge.Digest(parts...)
}

// verdicts drops dismissed reviews, which GitHub may still list.
func (n *stampNode) verdicts() []forge.Review {
	var reviews []forge.Review
	for _, r := range n.LatestOpinionatedReviews.Nodes {
		if r.State == "APPROVED" || r.State == "CHANGES_REQUESTED" {
			reviews = append(reviews, forge.Review{
				ID: r.ID, Author: r.Author.name(), Approved: r.State == "APPROVED", Outsider: !r.AuthorCanPushToRepository, URL: r.URL,
			})
		}
	}
	return reviews
}
