package sandbox

import (
	"context"
	"slices"
	"time"
)

// Upload is the Action of a custom resource's answer.
const Upload = "upload"

// Call is a request that reached the sandbox.
type Call struct {
	Action string // as IAM names it, or Upload
	Body   string
	At     time.Time
}

// Fault is a way for a call to go wrong.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	Throttle
	ServerError
	Deny
	Hang // until the caller gives up
)

var errThrottled = &apiError{400, "ThrottlingException", "Rate exceeded"}

// Inject has choose pick the fault of each call from now on. nil ends the faults. It may be
// called side by side, and may sleep to model latency.
func (s *Sandbox) Inject(choose func(Call) Fault) {
	defer s.lock()()
	s.faults = choose
}

// TakeCalls returns the calls since it was last asked.
func (s *Sandbox) TakeCalls() (calls []Call) {
	defer s.lock()()
	calls, s.calls = slices.Clip(s.calls), nil
	return calls
}

func (s *Sandbox) admit(ctx context.Context, call Call) *apiError {
	unlock := s.lock()
	call.At = s.Now()
	s.calls = append(s.calls, call)
	choose := s.faults
	if unlock(); choose == nil {
		return nil
	}
	switch choose(call) {
	case Throttle:
		return errThrottled
	case ServerError:
		return &apiError{503, "ServiceUnavailable", "Service unavailable"}
	case Deny:
		return &apiError{403, "AccessDeniedException", "not authorized"}
	case Hang:
		<-ctx.Done()
		return &apiError{504, "GatewayTimeout", ""}
	}
	return nil
}
