package awsclient

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/headcount/headcount/pkg/clock"
)

// sideBySide stays well inside ECS's burst of 100 reads.
const sideBySide = 16

// Each runs read for every item, side by side, and returns the first error. A panic becomes
// an error too: on another goroutine it would end the process before it could answer.
func Each[T any](ctx context.Context, items []T, read func(ctx context.Context, i int, item T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var taken atomic.Int64
	var failure sync.Once
	var first error
	work := func() (err error) {
		defer Recover(&err)
		for {
			i := int(taken.Add(1)) - 1
			if i >= len(items) {
				return nil
			}
			if err := read(ctx, i, items[i]); err != nil {
				return err
			}
		}
	}
	worker := func() {
		if err := work(); err != nil {
			failure.Do(func() { first = err })
			cancel()
		}
	}
	clock.SideBySide(ctx, slices.Repeat([]func(){worker}, min(len(items), sideBySide))...)
	return first
}

// Together is Each for reads of different kinds.
func Together(ctx context.Context, reads ...func(context.Context) error) error {
	return Each(ctx, reads, func(ctx context.Context, _ int, read func(context.Context) error) error { return read(ctx) })
}

// Recover turns a panic into an error. It must be deferred.
func Recover(err *error) {
	cause := recover()
	if cause != nil {
		*err = fmt.Errorf("internal error, please report it as a bug in Headcount: panic: %v", cause)
	}
}
