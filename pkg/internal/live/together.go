package live

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// sideBySide stays well inside ECS's burst of 100 reads.
const sideBySide = 16

// Each runs read for every item, side by side, and returns the first error. A panic becomes
// an error too: on another goroutine it would end the process before it could answer.
func Each[T any](ctx context.Context, items []T, read func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	for i, item := range items {
		group.Go(func() (err error) {
			defer Recover(&err)
			return read(ctx, i, item)
		})
	}
	return group.Wait()
}

// Together is Each for reads of different kinds.
func Together(ctx context.Context, reads ...func(context.Context) error) error {
	return Each(ctx, reads, func(ctx context.Context, _ int, read func(context.Context) error) error { return read(ctx) })
}

// Recover turns a panic into an error. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error, please report it as a bug in Headcount: panic: %v", cause)
	}
}
