package messaging

import (
	"context"

	"gh-monitor/cycle/forge"
)

// summariesStep is the resume position of the last step in reading a pull request's thread. No adapter uses
// this value as a position of its own.
const summariesStep = "summaries"

// wholeThread reads an item's comments, and the summaries of its reviews where the forge lists those.
func wholeThread(ctx context.Context, client *forge.Client, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	comments, err := client.Threads.Thread(ctx, repo, item)
	if err != nil {
		return nil, err
	}
	summaries, err := summariesOf(ctx, client, repo, item)
	if err != nil {
		return nil, err
	}
	return append(comments, summaries...), nil
}

// threadStep reads one step of what wholeThread reads at once.
func (f *fetcher) threadStep(
	ctx context.Context, lister forge.StepLister, item forge.Item, resume string,
) (batch forge.Batch[forge.Comment], err error) {
	if resume == summariesStep {
		batch.Rows, err = summariesOf(ctx, f.client, f.repo, item)
		return batch, err
	}
	batch, err = lister.ThreadStep(ctx, f.repo, item, resume)
	if batch.Resume == "" && item.Pull {
		batch.Resume = summariesStep
	}
	return batch, err
}

// summariesOf reads the summaries of an item's reviews. An issue has none.
func summariesOf(ctx context.Context, client *forge.Client, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	lister, ok := client.Bus.(forge.ReviewLister)
	if !ok || !item.Pull {
		return nil, nil
	}
	found, err := lister.ReviewSummaries(ctx, repo, []int{item.Number})
	return found[item.Number], err
}
