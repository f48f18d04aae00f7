package teaext

import (
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// reviewRounds is how many times a step makes maxInFlight requests side by side. Two
// are enough to list a pull request's reviews and then read a few of them.
const reviewRounds = 2

// InlineComments lists the review comments that changed. The API has no feed of them, so it reads the
// reviews of each pull request that changed. A review or a reply updates its pull request. An edit does
// not, and is seen only if something else has updated it.
func (c *client) InlineComments(
	ctx context.Context, repo forge.Repo, from forge.Cursor,
) (forge.Batch[forge.Comment], error) {
	recent := c.takeRecent(repo, inlineFeed)
	changed, reuse := recent.changedSince(from.Since)

	var state *resumeState
	comments, err := readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) ([]forge.Comment, bool, error) {
		state = parseResumeState(from.Resume)
		justChecked := false
		switch {
		case reuse && from.Resume == "":
			*state = resumeState{Began: changed.began, Listed: true, Reviews: reviewsOfPulls(changed.rows)}
			justChecked = recent.verifiedName(target)
		case len(state.Reviews) == 0:
			// Asking for pull requests alone would be a 404 where they are switched off.
			issues, err := c.nextIssues(ctx, changedIssues(target.name, from), from.Stepwise, state)
			if err != nil {
				return nil, false, err
			}
			state.Reviews = reviewsOfPulls(issues)
			justChecked = target.ownsAll(issues...)
		}

		comments, err := c.nextReviews(ctx, target.name, from.Stepwise, state)
		comments = slices.DeleteFunc(comments, func(c forge.Comment) bool {
			return c.UpdatedAt.Unix() < from.Since.Unix()
		})
		return comments, justChecked && len(comments) == 0, err
	})
	if err != nil {
		return forge.Batch[forge.Comment]{}, err
	}
	return stepBatch(c, inlineFeed, state, sortOldestFirst(comments))
}

// reviewFetch is one request to make: for the comments of a review or, if Review is
// zero, for the list of a pull request's reviews.
type reviewFetch struct {
	Pull   int   `json:"pull"`
	Review int64 `json:"review,omitzero"`
	// Updated is the review's time, in Unix seconds.
	Updated int64 `json:"updated,omitzero"`
}

// reviewsOfPulls returns a reviewFetch for the list of reviews of each pull request among the issues.
func reviewsOfPulls(issues []issue) []reviewFetch {
	var reads []reviewFetch
	for _, i := range issues {
		if i.Pull != nil {
			reads = append(reads, reviewFetch{Pull: i.Number})
		}
	}
	return reads
}

// reviewResult is what a reviewFetch found: comments, or further requests to make.
type reviewResult struct {
	comments []forge.Comment
	further  []reviewFetch
}

// nextReviews makes the requests in state.Reviews and those that follow from them: a
// step's worth if stepwise is set, and otherwise all.
func (c *client) nextReviews(
	ctx context.Context, repo forge.Repo, stepwise bool, state *resumeState,
) ([]forge.Comment, error) {
	var comments []forge.Comment
	for round := 0; len(state.Reviews) > 0; round++ {
		count := len(state.Reviews)
		if stepwise {
			if round == reviewRounds {
				break
			}
			count = min(count, maxInFlight)
		}
		results, err := mapParallel(state.Reviews[:count], func(read reviewFetch) (reviewResult, error) {
			return c.readReview(ctx, repo, read)
		})
		if err != nil {
			return nil, err
		}

		// Finishing these pull requests before starting others keeps the resume state small.
		var further []reviewFetch
		for _, result := range results {
			comments = append(comments, result.comments...)
			further = append(further, result.further...)
		}
		state.Reviews = slices.Concat(further, state.Reviews[count:])
	}
	return comments, nil
}

// readReview makes the request that a reviewFetch describes.
func (c *client) readReview(ctx context.Context, repo forge.Repo, read reviewFetch) (reviewResult, error) {
	var result reviewResult
	var err error
	if read.Review == 0 {
		result.further, err = c.reviewsToRead(ctx, repo, read.Pull)
	} else {
		r := review{UpdatedAt: time.Unix(read.Updated, 0)}
		r.comments, err = c.reviewComments(ctx, repo, read.Pull, read.Review)
		result.comments = inlineComments(read.Pull, []review{r})
	}
	if forge.Is(err, forge.NotFound) {
		// It was deleted since it was listed, unless access to the whole repository was lost.
		_, err = c.lookUpName(ctx, repo)
	}
	return result, err
}

// reviewsToRead lists the reviews of a pull request that have published comments.
func (c *client) reviewsToRead(ctx context.Context, repo forge.Repo, number int) ([]reviewFetch, error) {
	reviews, err := c.listReviews(ctx, repo, number)
	var reads []reviewFetch
	for _, r := range reviews {
		if r.hasComments() {
			reads = append(reads, reviewFetch{Pull: number, Review: r.ID, Updated: r.UpdatedAt.Unix()})
		}
	}
	return reads, err
}
