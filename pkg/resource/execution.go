package resource

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
)

// This file runs a wait: in the provider's state machine, or else in the function.

// startLimit is how long the function tries to start the state machine before it waits by itself.
const startLimit = 30 * time.Second

var errUpgraded = errors.New("the provider was upgraded during the wait for the new service's tasks; deploy again")

// execution is one run of the state machine, as it invokes the function. The name comes from
// Step Functions. The state may come from anyone who can start an execution.
type execution struct {
	Name  string
	State state
}

// state is an execution's input, and each of the function's replies, which the state machine gives back to it.
type state struct {
	WaitsFor *subject `json:",omitempty"`
	Sealed   []byte   `json:",omitempty"`
	Done     bool
	Pause    int      // the seconds before the next check
	Failure  *failure `json:",omitempty"`
	// Unsealed is set only in a wait that was started before an upgrade from a release with no seal.
	Unsealed *cfn.Event `json:"Request,omitempty"`
}

// subject tells an operator what an execution waits for. The function never reads it.
type subject struct {
	Stack    string
	Resource string
	Service  awsclient.Address
	Until    time.Time
}

// failure is what the state machine adds when it cannot go on.
type failure struct{ Error string }

// parseExecution also reads the event that EventBridge sends for an execution that has ended badly.
func parseExecution(payload []byte) (e execution, isExecution bool) {
	var given struct {
		Execution *execution
		Request   *cfn.Event // from an execution that began under a release with no seal
		Name      string     `json:"name"`
		Input     string     `json:"input"`
		Status    string     `json:"status"`
	}
	err := json.Unmarshal(payload, &given)
	switch {
	case err != nil:
		return execution{}, false
	case given.Execution != nil:
		return *given.Execution, true
	case given.Request != nil:
		return execution{State: state{Unsealed: given.Request}}, true
	case given.Input == "":
		return execution{}, false
	}
	e.Name = given.Name
	err = json.Unmarshal([]byte(given.Input), &e.State)
	e.State.Failure = &failure{Error: given.Status}
	return e, err == nil
}

// await returns the outcome of a wait, unless it has passed the wait on to the state machine.
func (h *Handler) await(ctx context.Context, r *request, w *wait) (result outcome, isPassedOn bool) {
	result, isOver := w.check(ctx, h.aws, r)
	if isOver {
		return result, false
	}
	if h.options.StateMachine != "" {
		err := h.startExecution(ctx, r, w)
		if err == nil {
			return outcome{}, true
		}
		r.log.Error("wait", "error", err.Error())
	}

	if end := r.budget.afterAnswerEnd().Add(-waitReserve); end.Before(w.End) {
		w.End = end
		w.Longer = "see the provider's log and stack for why no state machine took over the wait"
	}
	for !isOver {
		if err := clock.Sleep(ctx, w.pause(clock.Now(ctx))); err != nil {
			return result.failed(fmt.Errorf("the wait was cut short: %w; deploy again", err)), false
		}
		result, isOver = w.check(ctx, h.aws, r)
	}
	r.budget = newBudget(ctx, r.timeout()) // the answer gets time of its own
	return result, false
}

// startExecution names the execution after the request, so that a repeated one joins its wait.
func (h *Handler) startExecution(ctx context.Context, r *request, w *wait) error {
	key, err := h.readKey(ctx)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%.40s-%.16x", r.LogicalResourceID, sha256.Sum256([]byte(r.RequestID+r.ResponseURL)))
	p := pending{Request: r.Event, Wait: w}
	p.Request.ResourceProperties = nil
	p.Request.OldResourceProperties = nil
	input, err := nextState(ctx, key, name, p)
	if err != nil {
		return err
	}
	now := clock.Now(ctx)
	limit := min(startLimit, w.End.Sub(now))
	return h.aws.With(awsclient.NewPatience(now, limit, limit)).StartExecution(ctx, h.options.StateMachine, name, string(input))
}

func nextState(ctx context.Context, key sealingKey, execution string, p pending) ([]byte, error) {
	sealed, err := key.seal(execution, p)
	if err != nil {
		return nil, err
	}
	return json.Marshal(state{
		WaitsFor: &subject{Stack: p.Request.StackID, Resource: p.Request.LogicalResourceID, Service: p.Wait.Seen.Service, Until: p.Wait.End},
		Sealed:   sealed,
		Pause:    seconds(p.Wait.pause(clock.Now(ctx))),
	})
}

// serveExecution makes one check, and answers CloudFormation if that ends the wait.
func (h *Handler) serveExecution(ctx context.Context, e execution) ([]byte, error) {
	if e.State.Unsealed != nil {
		return h.endExecution(ctx, h.resume(ctx, *e.State.Unsealed), outcome{err: errUpgraded})
	}
	key, err := h.readKey(ctx)
	if err != nil {
		return h.skipCheck(e, err)
	}
	p, err := key.open(e.Name, e.State.Sealed)
	if err != nil {
		h.options.Log.Error("wait", "execution", e.Name, "error", err.Error())
		return nil, err
	}

	r := h.resume(ctx, p.Request)
	if cause := whyEnded(e, p.Wait, clock.Now(ctx)); cause != "" {
		err := fmt.Errorf("the provider's state machine ended the wait (%s)%s; "+
			"see its execution for the cause, and deploy again", cause, p.Wait.consequence())
		return h.endExecution(ctx, r, outcome{seen: p.Wait.Seen, err: err})
	}
	result, isOver := p.Wait.check(ctx, h.aws, r)
	if isOver {
		return h.endExecution(ctx, r, result)
	}
	return nextState(ctx, key, e.Name, p)
}

// whyEnded says why a wait gets no further check, or returns "". A check may raise the service,
// so there is none after CloudFormation has stopped waiting, as when an old execution is redriven.
func whyEnded(e execution, w *wait, now time.Time) string {
	switch {
	case e.State.Failure != nil:
		return e.State.Failure.Error
	case now.After(w.End.Add(waitReserve)):
		return "its check came too late"
	}
	return ""
}

// skipCheck keeps the execution going while the key cannot be read, since nothing else can answer.
func (h *Handler) skipCheck(e execution, cause error) ([]byte, error) {
	h.options.Log.Error("wait", "execution", e.Name, "error", cause.Error())
	if e.State.Failure != nil {
		return nil, cause // no check follows, but an error is retried
	}
	e.State.Pause = seconds(firstCheckPause)
	return json.Marshal(e.State)
}

func (h *Handler) resume(ctx context.Context, event cfn.Event) *request {
	r := &request{Event: event}
	r.IsUpdate = event.RequestType == cfn.RequestUpdate
	h.prepare(ctx, r)
	return r
}

func (h *Handler) endExecution(ctx context.Context, r *request, result outcome) ([]byte, error) {
	if err := h.answer(ctx, r, result); err != nil {
		return nil, err
	}
	return json.Marshal(state{Done: true})
}

func seconds(d time.Duration) int { return int(d / time.Second) }
