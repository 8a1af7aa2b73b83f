// Package clock is the time in which Headcount waits: the wall clock, unless the context
// carries that of a model of AWS.
package clock

import (
	"context"
	"sync"
	"time"
)

// Clock tells the time, and lets it pass.
type Clock interface {
	Now() time.Time
	Sleep(d time.Duration)
	// SideBySide is how a model of AWS knows of every task that runs in its time.
	SideBySide(tasks ...func())
}

type key struct{}

// With returns a context in which c tells the time. A nil c is the wall clock.
func With(ctx context.Context, c Clock) context.Context {
	return context.WithValue(ctx, key{}, c)
}

// Now returns the time.
func Now(ctx context.Context) time.Time {
	if c, ok := ctx.Value(key{}).(Clock); ok {
		return c.Now()
	}
	return time.Now()
}

// Sleep waits, and returns an error if the context has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if c, ok := ctx.Value(key{}).(Clock); ok {
		c.Sleep(d)
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SideBySide runs tasks at the same time, and returns when all have ended.
func SideBySide(ctx context.Context, tasks ...func()) {
	if c, ok := ctx.Value(key{}).(Clock); ok {
		c.SideBySide(tasks...)
		return
	}
	var group sync.WaitGroup
	for _, task := range tasks {
		group.Go(task)
	}
	group.Wait()
}
