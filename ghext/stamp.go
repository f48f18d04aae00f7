package ghext

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

const (
	// submittedStates leaves out the review that this login is still drafting.
	submittedStates = ", states: [COMMENTED, APPROVED, CHANGES_REQUESTED, DISMISSED]"

	verdictFields  = "state url authorCanPushToRepository author " + actorFields
	revisionFields = "id updatedAt lastEditedAt"
)

var (
	verdictsField = connectionField{
		parentType: "PullRequest",
		field:      "latestOpinionatedReviews",
		nodes:      "id " + verdictFields,
	}
	threadStatesField = connectionField{parentType: "PullRequest", field: "reviewThreads", nodes: "id isResolved"}
)

// recentComments asks for a page of the conversation, the comment last updated first.
func recentComments(paging string) string {
	return "recentComments: comments(" + paging + ", orderBy: {field: UPDATED_AT, direction: DESC}) { " +
		"totalCount pageInfo { hasNextPage endCursor } nodes { " + revisionFields + " isMinimized } }"
}

// stampFields returns the fields that change when a comment or review is added, edited, minimized or
// deleted. They hold no text. A longer page costs no more points, so they cover many comments and
// reviews. Inline comments would take a list below a list: their edits show only in updatedAt.
func (s schema) stampFields() string {
	review := revisionFields + " " + verdictFields + s.optional(minimizedReviews, "isMinimized")
	return "id updatedAt totalCommentsCount\n" +
		recentComments("first: 100") + "\n" +
		"recentReviews: reviews(last: 50" + submittedStates + ") { totalCount nodes { " + review + " } }\n" +
		verdictsField.first(100)
}

// stampNode is the part of a pull request that both a poll and the read of its discussion ask for. Each
// computes the stamp from its own response, so a discussion that lags behind the poll has another stamp
// and is read again.
type stampNode struct {
	ID, UpdatedAt            string
	TotalCommentsCount       int
	RecentComments           connection[revision]
	RecentReviews            connection[reviewNode]
	LatestOpinionatedReviews connection[reviewNode]
	ReviewThreads            connection[threadNode]
}

// revision identifies one version of a comment or review.
type revision struct {
	ID                      string
	UpdatedAt, LastEditedAt time.Time
	IsMinimized             bool
}

func (r revision) String() string {
	return fmt.Sprint(r.ID, r.UpdatedAt.Unix(), r.LastEditedAt.Unix(), r.IsMinimized)
}

// reviewNode is a review without its text.
type reviewNode struct {
	revision
	State, URL                string
	AuthorCanPushToRepository bool
	Author                    *actor
}

// readRemaining reads the remaining pages of the reviews and of the review threads.
func (n *stampNode) readRemaining(ctx context.Context, a *adapter, threads connectionField) error {
	if err := n.LatestOpinionatedReviews.readRemaining(ctx, a, verdictsField, n.ID); err != nil {
		return err
	}
	return n.ReviewThreads.readRemaining(ctx, a, threads, n.ID)
}

// stamp returns a digest that changes whenever the pull request's discussion does.
func (n *stampNode) stamp() string {
	parts := []string{
		fmt.Sprint(n.UpdatedAt, n.TotalCommentsCount, n.RecentComments.TotalCount, n.RecentReviews.TotalCount),
	}
	for _, comment := range n.RecentComments.Nodes {
		parts = append(parts, comment.String())
	}

	for _, review := range n.RecentReviews.Nodes {
		parts = append(parts, review.String())
	}

	for _, review := range n.verdicts() {
		parts = append(parts, fmt.Sprint(review.ID, review.Approved))
	}
	// Resolving a thread changes no other field, and a count would miss one being resolved while
	// another is opened.
	for _, thread := range n.ReviewThreads.Nodes {
		parts = append(parts, fmt.Sprint(thread.ID, thread.IsResolved))
	}
	slices.Sort(parts)
	return forge.Digest(parts...)
}

// verdicts returns the current approvals and change requests. It drops dismissed reviews, which GitHub
// may still list.
func (n *stampNode) verdicts() []forge.Review {
	var reviews []forge.Review
	for _, r := range n.latestReviews() {
		if r.State != "APPROVED" && r.State != "CHANGES_REQUESTED" {
			continue
		}
		reviews = append(reviews, forge.Review{
			ID:       r.ID,
			Author:   r.Author.name(),
			Approved: r.State == "APPROVED",
			Outsider: !r.AuthorCanPushToRepository,
			URL:      r.URL,
		})
	}
	return reviews
}

// latestReviews lists each reviewer's last review that was more than a comment. The
// recent reviews supply any that GitHub's own list leaves out while the reviewer is
// asked to review again, which would otherwise look like a dismissal.
func (n *stampNode) latestReviews() []reviewNode {
	opinions := slices.Clone(n.LatestOpinionatedReviews.Nodes)
	for _, review := range slices.Backward(n.RecentReviews.Nodes) {
		if review.State == "COMMENTED" || review.Author == nil {
			continue
		}
		listed := slices.ContainsFunc(opinions, func(r reviewNode) bool {
			return r.Author.name() == review.Author.name()
		})
		if !listed {
			opinions = append(opinions, review)
		}
	}
	return opinions
}
