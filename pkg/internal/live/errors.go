package live

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
)

// Error is a failed call.
type Error struct {
	Action    string // as IAM names it
	Denied    bool
	Transient bool // throttling, a server error or no answer

	subject string
	late    bool
	cause   error
}

func (e *Error) Error() string {
	cause := e.cause.Error()
	if api, ok := errors.AsType[smithy.APIError](e.cause); ok {
		cause = api.ErrorCode() + ": " + api.ErrorMessage()
	}
	switch {
	case e.Denied:
		return fmt.Sprintf("cannot %s: %s is denied (%s)", e.subject, e.Action, cause)
	case e.late:
		return fmt.Sprintf("cannot %s: %s did not succeed in time (%s)", e.subject, e.Action, cause)
	}
	return fmt.Sprintf("cannot %s: %s failed (%s)", e.subject, e.Action, cause)
}

func (e *Error) Unwrap() error { return e.cause }

// Transient reports whether trying again may help.
func Transient(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.Transient
}

// cannot says what a failed call was for. It returns nil for nil.
func cannot(err error, format string, args ...any) error {
	if failed, ok := errors.AsType[*Error](err); ok {
		failed.subject = fmt.Sprintf(format, args...)
		return failed
	}
	if err != nil {
		return fmt.Errorf("cannot %s: %w", fmt.Sprintf(format, args...), err)
	}
	return nil
}

// hasCode reports whether AWS answered with an error code, and a message that holds words.
func hasCode(err error, code, words string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && api.ErrorCode() == code && strings.Contains(api.ErrorMessage(), words)
}

var iamPrefixes = map[string]string{
	"CloudFormation": "cloudformation", "ECS": "ecs", "Application Auto Scaling": "application-autoscaling", "SSM": "ssm",
}

// explainErrors turns a call's error into an Error. When a deadline ends the retries, the SDK
// reports only the deadline, so this also keeps what the last attempt was told.
func explainErrors(stack *middleware.Stack) error {
	var lastAttempt error
	remember := middleware.FinalizeMiddlewareFunc("RememberAttempt",
		func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleFinalize(ctx, in)
			if ctx.Err() == nil {
				lastAttempt = err
			}
			return out, metadata, err
		})
	explain := middleware.InitializeMiddlewareFunc("ExplainError",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleInitialize(ctx, in)
			if err == nil {
				return out, metadata, nil
			}
			failed := &Error{Action: iamPrefixes[awsmiddleware.GetServiceID(ctx)] + ":" + stack.ID(), late: ctx.Err() != nil, cause: err}
			if failed.late && lastAttempt != nil {
				failed.cause = lastAttempt
			}
			failed.Denied = hasCode(err, "AccessDenied", "") || hasCode(err, "AccessDeniedException", "")
			failed.Transient = failed.late || retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
			return out, metadata, failed
		})
	return errors.Join(stack.Finalize.Add(remember, middleware.After), stack.Initialize.Add(explain, middleware.After))
}
