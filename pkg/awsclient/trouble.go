package awsclient

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
)

// Watch returns a configuration for New, and a function that gives the first of its calls that
// was denied or never answered, or nil. That includes a call whose caller did without it.
func Watch(config aws.Config) (watched aws.Config, trouble func() error) {
	var first atomic.Pointer[Error]
	note := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		failed, isCall := errors.AsType[*Error](err)
		isAbandoned := errors.Is(ctx.Err(), context.Canceled) // for another's failure, which is the one to tell
		if isCall && !isAbandoned && (failed.Denied || failed.Transient) {
			first.CompareAndSwap(nil, failed)
		}
		return out, metadata, err
	}
	config.APIOptions = append(slices.Clip(config.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Watch", note), middleware.Before)
	})
	return config, func() error {
		if failed := first.Load(); failed != nil {
			return failed
		}
		return nil
	}
}
