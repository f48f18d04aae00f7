package watching

import (
	"context"
	"fmt"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// postponeFirstSnapshot accepts a watch although the quota for pull requests is used up, provided that the
// rest of the API shows its subject. The watch is marked Late, so that its first read reports what happened
// in between.
func postponeFirstSnapshot(
	ctx context.Context, a *agent.Agent, client *forge.Client, w watch.Watch, limit error,
) (first firstRead, err error) {
	outline, err := forge.OutlineInstead(ctx, client.Pulls, forge.PullQuery{Repo: w.Repo, Number: w.Number}, limit)
	if err != nil {
		return first, explainMissingPull(ctx, client, w.Subject(), err)
	}
	if !w.Late {
		w.Since, w.Late = a.Now(), true
	}
	w.Since = onForgeClock(w.Since, a.Now(), outline.Now)

	cause := forge.Failure("", limit).Detail
	until := forge.RetryAt(limit).UTC().Format(time.RFC3339)
	note := fmt.Sprintf("%s, so #%d is first read at %s; comments and reviews from now on are reported then",
		cause, w.Number, until)
	first.notes = []string{note}
	first.postponedBy = limit
	first.apply = func(tx *store.Tx) applyResult {
		tx.Watches.Put(w.ID, w)
		return applyResult{}
	}
	return first, nil
}
