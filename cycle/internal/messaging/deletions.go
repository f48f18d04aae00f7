package messaging

import (
	"context"
	"errors"
	"fmt"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
)

// maxDeletionChecks limits the threads that one poll reads to look for deleted messages. The others wait for the
// next poll.
const maxDeletionChecks = 20

// checkForDeletions records which messages on the given items have been deleted, and returns the items that
// it could check. It first asks the forge about all requests and claims at once, and reads a thread only if
// one of its messages is not confirmed to exist.
func (m *Messenger) checkForDeletions(ctx context.Context, numbers []int) (checked map[int]bool, err error) {
	var comments []forge.Comment
	for _, number := range numbers {
		for _, message := range m.view().Thread(number).Messages {
			if !message.Deleted && (message.Type.Asks() || message.Role == agentmsg.Claim) {
				comments = append(comments, forge.Comment{
					Ref:       message.Ref,
					CreatedAt: message.Posted,
					UpdatedAt: message.Updated,
				})
			}
		}
	}

	var found map[string]bool
	if finder, ok := m.fetcher.client.Bus.(forge.CommentFinder); ok {
		found, err = finder.FindComments(ctx, m.fetcher.repo, comments)
		if err != nil {
			return nil, err
		}
	}

	unconfirmed := map[int]bool{}
	for _, c := range comments {
		if !found[c.Key()] {
			unconfirmed[c.Number] = true
		}
	}

	checked = map[int]bool{}
	threadsRead := 0
	for _, number := range numbers {
		if unconfirmed[number] {
			if threadsRead == maxDeletionChecks {
				continue
			}
			threadsRead++
			if readErr := m.refreshOrWithdraw(ctx, number); readErr != nil {
				err = errors.Join(err, fmt.Errorf("#%d: %w", number, readErr))
				continue
			}
		}
		checked[number] = true
	}
	return checked, err
}

// refreshOrWithdraw reads a thread again. If the item is gone, it treats all of its messages as deleted. The
// caller has just read the repository, so "not found" cannot mean that access was lost.
func (m *Messenger) refreshOrWithdraw(ctx context.Context, number int) error {
	_, err := m.refreshThread(ctx, target{number: number})
	if !forge.Is(err, forge.NotFound) {
		return err
	}
	transfer, _ := errors.AsType[*forge.Transferred](err)
	return m.update(ctx, func(tx *store.Tx) {
		recordDeletions(tx, m.self, number, map[string]bool{}, transfer)
		updateOutcomes(tx, m.self, number)
	})
}
