package awsclient

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"

	"github.com/headcount/headcount/pkg/clock"
)

const (
	firstPause            = 100 * time.Millisecond
	longestFaultPause     = 3 * time.Second
	longestThrottledPause = 8 * time.Second
)

var iamPrefixes = map[string]string{
	"CloudFormation":           "cloudformation",
	"ECS":                      "ecs",
	"Application Auto Scaling": "application-autoscaling",
	"SSM":                      "ssm",
	"SFN":                      "states",
	"Secrets Manager":          "secretsmanager",
	"S3":                       "s3",
}

// retrier takes the SDK's word on what is worth retrying, and does its own waiting. The SDK's
// counts attempts, sleeps only on the wall clock, and at a deadline forgets what AWS had said.
type retrier struct {
	patience *Patience // nil gives each call the usual one
	pauses   *atomic.Uint64
}

func (r retrier) install(stack *middleware.Stack) error {
	call := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		var out middleware.InitializeOutput
		var metadata middleware.Metadata
		action := iamPrefixes[awsmiddleware.GetServiceID(ctx)] + ":" + stack.ID()
		err := r.repeat(ctx, action, func() (err error) {
			out, metadata, err = next.HandleInitialize(ctx, in)
			return err
		})
		return out, metadata, err
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("RetryWithPatience", call), middleware.After)
}

func (r retrier) repeat(ctx context.Context, action string, try func() error) error {
	patience := r.patience
	if patience == nil {
		patience = NewPatience(clock.Now(ctx), usualThrottling, usualFaults)
	}
	var cause error
	for attempt := 1; ; attempt++ {
		err := try()
		if err == nil {
			patience.noteAnswer(clock.Now(ctx))
			return nil
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if ctx.Err() != nil {
			return lateError(action, cause)
		}
		if !isRetryable(err) {
			return finalError(action, err)
		}
		longest := longestFaultPause
		if isThrottling(err) {
			patience.noteAnswer(clock.Now(ctx))
			longest = longestThrottledPause
		}
		if !patience.Wait(ctx, r.pause(ctx, attempt, longest)) {
			return lateError(action, cause)
		}
	}
}

// pause keeps its jitter at the cap, so that a stack's many requests do not retry in step.
// It is seeded by the time, so that a run in a model's time can be repeated.
func (r retrier) pause(ctx context.Context, attempt int, longest time.Duration) time.Duration {
	random := rand.New(rand.NewPCG(uint64(clock.Now(ctx).UnixNano()), r.pauses.Add(1)))
	ceiling := min(firstPause<<min(attempt, 10), longest)
	return time.Duration(random.Int64N(int64(ceiling)))
}

func isRetryable(err error) bool {
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}

func isThrottling(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary
}
