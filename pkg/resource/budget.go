package resource

import (
	"context"
	"time"
)

const (
	answerLimit   = 60 * time.Second
	uploadReserve = 10 * time.Second
	guardReserve  = 10 * time.Second
	lambdaLimit   = 15 * time.Minute
)

// Clock is the time in which the guard and the handoff wait. A model of AWS supplies its own.
type Clock interface {
	Now() time.Time
	Sleep(d time.Duration)
}

type wallClock struct{}

func (wallClock) Now() time.Time        { return time.Now() }
func (wallClock) Sleep(d time.Duration) { time.Sleep(d) }

// budget shares out a request's time.
type budget struct {
	clock  Clock
	start  time.Time
	lambda time.Duration // until Lambda ends the invocation
	answer time.Duration // until nobody waits for an answer
}

func newBudget(ctx context.Context, clock Clock, serviceTimeout *int) budget {
	b := budget{clock: clock, start: clock.Now(), lambda: lambdaLimit}
	if deadline, limited := ctx.Deadline(); limited {
		b.lambda = time.Until(deadline)
	}
	if b.answer = b.lambda; serviceTimeout != nil {
		b.answer = min(b.lambda, time.Duration(*serviceTimeout)*time.Second)
	}
	return b
}

func (b budget) elapsed() time.Duration { return b.clock.Now().Sub(b.start) }

// reserve is kept back for the upload, and for the time the request spent on its way.
func (b budget) reserve() time.Duration { return min(uploadReserve, b.answer/3) }

// grace is how long a call may take to notice its deadline.
func (b budget) grace() time.Duration { return b.reserve() / 10 }

func (b budget) toDecide() time.Duration { return min(b.answer, answerLimit) - b.reserve() }
func (b budget) toWait() time.Duration   { return b.answer - b.reserve() }
func (b budget) toGuard() time.Duration  { return b.lambda - guardReserve }

// toUpload is counted from now, as a handoff's wait may have used up the usual limit.
func (b budget) toUpload() time.Duration {
	return min(b.answer-b.elapsed(), max(answerLimit-b.elapsed(), b.reserve())) - b.grace()
}

// halfOf returns a context with half the time that ctx has left, for a read that can be done without.
func halfOf(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}
