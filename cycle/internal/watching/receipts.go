package watching

import (
	"context"
	"slices"
	"strings"

	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// RecordReceipts adds receipts to the trackers of the watched pull requests that they may be for, and
// retracts the undelivered events that turn out to be about the agent's own posts. It writes nothing if there
// is no such pull request.
func RecordReceipts(ctx context.Context, a *agent.Agent, receipts []watch.Receipt) error {
	if len(receiptsByPull(a, a.View(), receipts)) == 0 {
		return nil
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		for key, forPull := range receiptsByPull(a, tx.View, receipts) {
			tracker, own := tx.Trackers.At(key).AddReceipts(forPull)
			unseen := func(en inbox.Entry) bool { return en.Unseen() && store.EventSubjectKey(en.Event) == key }
			for _, en := range inbox.List(tx.View, unseen) {
				var needless bool
				tracker, needless = tracker.Withdraw(en.Event, own)
				if needless {
					inbox.Retract(tx, en.Event.ID)
				}
			}
			tx.Trackers.Put(key, tracker)
		}
		return nil
	})
}

// receiptsByPull returns the receipts that may be for each watched pull request, by SubjectKey.
func receiptsByPull(a *agent.Agent, v *store.View, receipts []watch.Receipt) map[string][]watch.Receipt {
	byPull := map[string][]watch.Receipt{}
	for key, watches := range v.PullWatches() {
		pull := watches[0].Subject()
		forPull := slices.DeleteFunc(slices.Clone(receipts), func(r watch.Receipt) bool {
			r.Repo.Host = pull.Repo.Host
			otherRepo := r.Repo.Name != "" &&
				!strings.EqualFold(a.CurrentName(r.Repo).Path(), a.CurrentName(pull.Repo).Path())
			return r.Description || otherRepo || r.Number != 0 && r.Number != pull.Number
		})
		if len(forPull) > 0 {
			byPull[key] = forPull
		}
	}
	return byPull
}
