// Package resource is the Lambda behind Custom::DesiredCount and Custom::DesiredCountHandoff.
// A request is observed through AWS, decided by the rules in package count, and answered:
// always, and never with a guess.
package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/resource/observe"
	"github.com/headcount/headcount/pkg/schema"
)

// Options configures a Handler.
type Options struct {
	// AWS configures the clients. StartupError, if loading it failed, becomes the answer
	// to every request but Delete.
	AWS          aws.Config
	StartupError error
	// ReadOnly forbids both writes to ECS, the rollback guard's and the handoff's.
	ReadOnly bool
	// StateMachine is the ARN of the state machine that carries a handoff's wait. Without one,
	// the function waits by itself, and so for 15 minutes at most.
	StateMachine string
	// SealingKey is the ARN of the secret under which a wait is sealed for the state machine.
	SealingKey string
	// Log gets a record for each decision, write and minute of a wait. The default discards them.
	Log *slog.Logger
	// Uploader sends the answers. The default is http.DefaultClient.
	Uploader *http.Client
	// Clock paces the retries, the guard and the handoff. The default is the wall clock.
	Clock clock.Clock
}

// Handler answers CloudFormation's requests. It implements lambda.Handler.
type Handler struct {
	options Options
	aws     *awsclient.Client
}

// New returns a Handler.
func New(options Options) *Handler {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Uploader = cmp.Or(options.Uploader, http.DefaultClient)
	return &Handler{options, awsclient.New(options.AWS)}
}

// Invoke answers one request, or makes one check of a wait for the state machine. It returns
// an error only if no answer could be delivered, so that it is invoked again.
func (h *Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ctx = clock.With(ctx, h.options.Clock)
	execution, isExecution := parseExecution(payload)
	if isExecution {
		return h.serveExecution(ctx, execution)
	}
	r, err := parseRequest(payload)
	if err != nil {
		return nil, err
	}
	h.prepare(ctx, r)
	return nil, h.serveRequest(ctx, r)
}

func (h *Handler) prepare(ctx context.Context, r *request) {
	r.budget = newBudget(ctx, r.timeout())
	r.log = h.options.Log.With("stack", r.StackID, "resource", r.LogicalResourceID, "requestId", r.RequestID)
}

func (h *Handler) serveRequest(ctx context.Context, r *request) error {
	result := h.decideInTime(ctx, r)
	if result.wait != nil {
		var isPassedOn bool
		result, isPassedOn = h.await(ctx, r, result.wait)
		if isPassedOn {
			return nil
		}
	}
	if err := h.answer(ctx, r, result); err != nil {
		return err
	}

	// Neither of these can fail the request: the answer is in, and an error would make Lambda send it again.
	var afterwards []func()
	if result.guard != nil {
		afterwards = append(afterwards, func() { result.guard.run(ctx) })
	}
	if r.holdsRefreshValue() {
		afterwards = append(afterwards, func() { h.renewRefresh(ctx, r) })
	}
	clock.SideBySide(ctx, afterwards...)
	return nil
}

func (h *Handler) answer(ctx context.Context, r *request, result outcome) error {
	response := newResponse(r, result)
	logDecision(r, result, response)
	err := h.upload(ctx, r, response)
	if err != nil {
		r.log.Error("undelivered", "error", err.Error())
	}
	return err
}

// decideInTime returns by the deadline whatever decide does, be it a panic or a hang.
func (h *Handler) decideInTime(ctx context.Context, r *request) outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan outcome, 1)
	left := r.budget.toDecide(ctx)
	go func() {
		var result outcome
		defer func() { done <- result }()
		defer awsclient.Recover(&result.err)
		result = h.decide(ctx, r)
	}()
	for ; left > 0; left = r.budget.toDecide(ctx) {
		select {
		case result := <-done:
			return result
		case <-time.After(left):
		}
	}
	cancel()
	select {
	case result := <-done:
		return result
	case <-time.After(r.budget.grace()):
		return outcome{err: errors.New("a call hung past the deadline; deploy again")}
	}
}

func (h *Handler) decide(ctx context.Context, r *request) outcome {
	switch {
	case r.RequestType == cfn.RequestDelete:
		return outcome{}
	case r.fault != nil:
		return outcome{err: r.fault}
	case h.options.StartupError != nil:
		return outcome{err: fmt.Errorf("the provider could not start: %w; check its function's environment", h.options.StartupError)}
	case r.ResourceType == schema.HandoffType:
		return h.handOff(ctx, r)
	}
	return h.desiredCount(ctx, r)
}

func (h *Handler) reader(r *request) *observe.AWS {
	return observe.NewAWS(h.aws, r.budget.deciding, r.log, r.StackID)
}
