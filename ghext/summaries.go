package ghext

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

var (
	_ forge.ReviewLister = (*adapter)(nil)
	_ forge.ReviewTagger = (*adapter)(nil)
)

// summariesField asks for the submitted reviews. It dates a review by its submission, since its
// createdAt is when drafting began.
var summariesField = connectionField{
	parentType: "PullRequest",
	field:      "reviews",
	args:       submittedStates,
	nodes:      commentFields + " state updatedAt: submittedAt",
}

type summariesNode struct {
	ID      string
	Reviews connection[commentNode]
}

// ReviewSummaries returns the texts of the submitted reviews of each pull request. It costs one query,
// and one point, for each batch of pull requests. Without GraphQL it costs a request for each pull
// request.
func (a *adapter) ReviewSummaries(
	ctx context.Context, repo forge.Repo, numbers []int,
) (map[int][]forge.Comment, error) {
	queries := forge.MapSlice(numbers, func(number int) forge.PullQuery {
		return forge.PullQuery{Repo: repo, Number: number}
	})
	reads := readPulls[summariesNode](ctx, a, queries, "id "+summariesField.first(100), stateBatchSize)

	summaries := map[int][]forge.Comment{}
	var firstErr error
	for i, read := range reads {
		found, err := a.summariesOf(ctx, numbers[i], read)
		if graphQLUnavailable(err) && !restIsDown(firstErr) {
			found, err = a.summariesByREST(ctx, repo, numbers[i])
		}
		if err == nil {
			summaries[numbers[i]] = found
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return summaries, firstErr
}

// restIsDown reports whether an error is a reason not to ask REST about more pull requests.
func restIsDown(err error) bool {
	return forge.TimedOut(err) || forge.Is(err, forge.LoginNeeded, forge.Forbidden, forge.RateLimited)
}

// SummariesSince returns a pull request's review summaries, or no rows if they have not changed since
// tag. It asks the REST API whether the reviews have changed, since GraphQL has no ETags.
func (a *adapter) SummariesSince(
	ctx context.Context, repo forge.Repo, number int, tag string,
) (forge.Batch[forge.Comment], error) {
	listed, r, err := fetch[[]restReview](ctx, a, repo, request{
		action: "list the " + reviewsNoun(number) + " of " + repo.Path(),
		path:   pagePath(reviewsPath(number), 1),
		etag:   tag,
	})
	switch {
	case forge.Is(err, forge.NotFound):
		// Go on, since GraphQL tells a missing pull request from a missing repository.
	case err != nil:
		return forge.Batch[forge.Comment]{}, err
	case r.notModified():
		return forge.Batch[forge.Comment]{Tag: tag}, nil
	}

	// An ETag covers one page, so that of a full one says nothing of the next.
	complete := err == nil && len(listed) < pageSize
	listed = slices.DeleteFunc(listed, func(review restReview) bool {
		return review.pending() || strings.TrimSpace(review.Body) == ""
	})
	var batch forge.Batch[forge.Comment]
	if len(listed) > 0 || !complete {
		found, err := a.ReviewSummaries(ctx, repo, []int{number})
		if err != nil {
			return batch, err
		}
		batch.Rows = found[number]
	}

	// GraphQL may lag behind the ETag, which would then stand for a summary that was never read.
	unread := func(review restReview) bool {
		return !slices.ContainsFunc(batch.Rows, func(c forge.Comment) bool {
			return c.ID == review.ID && c.Body == review.Body
		})
	}
	if complete && !slices.ContainsFunc(listed, unread) {
		batch.Tag = r.header.Get("ETag")
	}
	return batch, nil
}

// summariesOf reads the rest of one pull request's reviews, and returns those that have a text.
func (a *adapter) summariesOf(
	ctx context.Context, number int, read pullResult[summariesNode],
) ([]forge.Comment, error) {
	err := read.validate(nil)
	if forge.Is(err, forge.NotFound) && read.repoID != 0 {
		return nil, nil // the repository answered, and lacks the pull request
	}
	if err != nil {
		return nil, err
	}

	reviews := &read.node.Reviews
	if err := reviews.readRemaining(ctx, a, summariesField, read.node.ID); err != nil {
		return nil, err
	}

	var summaries []forge.Comment
	for _, review := range reviews.Nodes {
		if review.isSummary() {
			review.CreatedAt = review.UpdatedAt
			summaries = append(summaries, review.toComment(number, forge.ReviewBody))
		}
	}
	slices.SortFunc(summaries, forge.OldestFirst)
	return summaries, nil
}

// isSummary reports whether a review is submitted and has a text. GitHub wraps every
// inline reply in a review without one.
func (c commentNode) isSummary() bool { return !c.unpublished() && strings.TrimSpace(c.Body) != "" }
