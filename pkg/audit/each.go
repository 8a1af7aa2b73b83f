package audit

import (
	"context"

	"github.com/headcount/headcount/pkg/awsclient"
)

type outcome[T any] struct {
	value T
	err   error
}

// each reads every key side by side, and calls done after each. One failure stops no other read.
func each[K, T any](ctx context.Context, keys []K, done func(), read func(context.Context, K) (T, error)) []outcome[T] {
	outcomes := make([]outcome[T], len(keys))
	guarded := func(key K) (value T, err error) {
		defer awsclient.Recover(&err)
		if err := ctx.Err(); err != nil {
			return value, err
		}
		return read(ctx, key)
	}
	_ = awsclient.Each(ctx, keys, func(_ context.Context, i int, key K) error { // the errors are in the outcomes
		outcomes[i].value, outcomes[i].err = guarded(key)
		done()
		return nil
	})
	return outcomes
}
