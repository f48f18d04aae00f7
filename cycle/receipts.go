package cycle

import (
	"context"
	"errors"

	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/watch"
)

// RecordReceipts records what the agent has posted with other tools, so that its own comments and reviews are
// not reported to it. It makes no request. It writes nothing unless the agent follows a pull request that a
// receipt may be for, or someone is opted in as a person.
func (e *Engine) RecordReceipts(ctx context.Context, receipts []watch.Receipt) error {
	if len(receipts) == 0 {
		return nil
	}
	a, err := e.open()
	if err != nil {
		return err
	}
	return errors.Join(watching.RecordReceipts(ctx, a, receipts), messaging.RecordReceipts(ctx, a, receipts))
}
