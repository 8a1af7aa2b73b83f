package resource

import (
	"context"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
)

const (
	faultLimit    = 60 * time.Second // from a lasting fault other than throttling to the answer
	uploadReserve = 10 * time.Second
	lambdaReserve = 10 * time.Second
	lambdaLimit   = 15 * time.Minute
)

// budget shares out a request's time.
type budget struct {
	start     time.Time
	lambdaEnd time.Time           // when Lambda ends the invocation
	reserve   time.Duration       // kept back for the upload, and for the time the request spent on its way
	deciding  *awsclient.Patience // for the calls before the answer
}

func newBudget(ctx context.Context, serviceTimeout time.Duration) budget {
	toLambdaEnd := lambdaLimit
	deadline, limited := ctx.Deadline()
	if limited {
		toLambdaEnd = time.Until(deadline)
	}
	toAnswer := min(toLambdaEnd, serviceTimeout)
	now := clock.Now(ctx)
	reserve := min(uploadReserve, toAnswer/3)
	return budget{
		start:     now,
		lambdaEnd: now.Add(toLambdaEnd),
		reserve:   reserve,
		deciding:  awsclient.NewPatience(now, toAnswer-reserve, faultLimit-reserve),
	}
}

// grace is how long a call may take to notice its deadline.
func (b budget) grace() time.Duration { return b.reserve / 10 }

// toDecide is the time left for deciding. It grows again whenever AWS answers.
func (b budget) toDecide(ctx context.Context) time.Duration {
	return b.deciding.Deadline().Sub(clock.Now(ctx))
}

// uploadEnd is when to stop trying to deliver the answer, and have Lambda run the request again.
func (b budget) uploadEnd() time.Time {
	return b.deciding.Deadline().Add(b.reserve - b.grace())
}

// afterAnswerEnd is when the guard and the renewal must stop, to have time to say so.
func (b budget) afterAnswerEnd() time.Time { return b.lambdaEnd.Add(-lambdaReserve) }
