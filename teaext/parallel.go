package teaext

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// mapParallel calls read for every input, a few at a time, and returns the results in
// the same order. After a failure it starts no more.
func mapParallel[In, Out any](inputs []In, read func(In) (Out, error)) ([]Out, error) {
	// This context only signals a failure. Each read has the caller's own.
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(maxInFlight)

	results := make([]Out, len(inputs))
	for i, input := range inputs {
		group.Go(func() error {
			err := failed.Err()
			if err == nil {
				results[i], err = read(input)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}
