package teaext

import (
	"cmp"
	"context"

	"gh-monitor/cycle/forge"
)

var _ forge.ReviewLister = (*client)(nil)

// summariesRead is the result of reading one pull request's summaries.
type summariesRead struct {
	summaries []forge.Comment
	err       error
}

// ReviewSummaries returns the texts of the published reviews of each pull request. It costs a request
// for each pull request, and a second for one that has a summary.
func (c *client) ReviewSummaries(ctx context.Context, repo forge.Repo, numbers []int) (map[int][]forge.Comment, error) {
	if len(numbers) == 0 {
		return map[int][]forge.Comment{}, nil
	}

	reads, err := readPinned(ctx, c, repo, func(name forge.Repo) ([]summariesRead, error) {
		return mapParallel(numbers, func(number int) (summariesRead, error) {
			summaries, err := c.summariesOf(ctx, name, number)
			// A server that answers with a failure may yet show the other pull requests.
			if forge.StatusOf(err) != 0 && !forge.Is(err, forge.LoginNeeded, forge.RateLimited) {
				return summariesRead{err: err}, nil
			}
			return summariesRead{summaries: summaries}, err
		})
	})

	summaries := map[int][]forge.Comment{}
	for i, read := range reads {
		if read.err == nil {
			summaries[numbers[i]] = read.summaries
		}
		err = cmp.Or(err, read.err)
	}
	return summaries, err
}

// summariesOf returns the present texts of one pull request's reviews.
func (c *client) summariesOf(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	reviews, err := c.listReviews(ctx, repo, number)
	if forge.Is(err, forge.NotFound) {
		// It is gone, unless access to the whole repository was lost.
		_, err = c.lookUpName(ctx, repo)
		return nil, err
	}
	texts := reviewTexts(number, reviews)
	if err != nil || len(texts) == 0 {
		return nil, err
	}

	events, err := c.readTimeline(ctx, repo, number)
	if err != nil {
		return nil, err
	}

	for i, text := range texts {
		// The review's own time is the best there is without the timeline, but a dismissal moves it.
		texts[i].CreatedAt = text.UpdatedAt
		if row, shown := events[text.ID]; shown {
			texts[i].CreatedAt = row.CreatedAt.UTC()
			texts[i].UpdatedAt = row.UpdatedAt.UTC()
			texts[i].Edited = row.UpdatedAt.After(row.CreatedAt)
		}
	}
	return sortOldestFirst(events.withEdits(texts)), nil
}
