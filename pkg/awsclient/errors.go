package awsclient

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"
)

// Error is a failed call.
type Error struct {
	Action    string // as IAM names it
	Denied    bool
	Transient bool // throttling, a server error or no answer

	subject string
	cause   error
}

// lateError is a passing fault that outlasted the caller's patience.
func lateError(action string, cause error) *Error {
	return &Error{Action: action, Transient: true, cause: cause}
}

// finalError is a fault that no retry would mend.
func finalError(action string, cause error) *Error {
	denied := hasCode(cause, "AccessDenied", "") || hasCode(cause, "AccessDeniedException", "")
	return &Error{Action: action, Denied: denied, cause: cause}
}

func (e *Error) Error() string {
	cause := e.cause.Error()
	if api, ok := errors.AsType[smithy.APIError](e.cause); ok {
		cause = api.ErrorCode() + ": " + api.ErrorMessage()
	}
	switch {
	case e.Denied:
		return fmt.Sprintf("cannot %s: %s is denied (%s)", e.subject, e.Action, cause)
	case e.Transient:
		return fmt.Sprintf("cannot %s: %s did not succeed in time (%s)", e.subject, e.Action, cause)
	}
	return fmt.Sprintf("cannot %s: %s failed (%s)", e.subject, e.Action, cause)
}

func (e *Error) Unwrap() error { return e.cause }

// IsFailedCall reports whether an error is that of a call, and not a fault that was found in AWS's answer.
func IsFailedCall(err error) bool {
	_, isCall := errors.AsType[*Error](err)
	return isCall
}

// Transient reports whether trying again may help.
func Transient(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.Transient
}

// Throttled reports whether AWS last answered that it has too many calls.
func Throttled(err error) bool { return Transient(err) && isThrottling(err) }

// Cannot says what a failed call was for, on a client made from Client.Config. It returns nil for nil.
func Cannot(err error, purpose string) error {
	return cannot(err, "%s", purpose)
}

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
