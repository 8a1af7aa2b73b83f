// Package gate is plan as a CloudFormation Lambda Hook. A gate that blocks deploys by mistake is
// soon removed, so here, and only here, trouble lets a deploy pass.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/internal/hook"
	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/plan"
)

const (
	// timeLimit leaves the answer well inside the 30 s that CloudFormation gives a hook.
	timeLimit = 23 * time.Second
	// grace is how long a call may take to notice the limit, and so to say what it was for.
	grace = time.Second
)

// Handler answers a hook's requests. It implements lambda.Handler.
type Handler struct {
	AWS          aws.Config
	StartupError error    // from loading that
	Buckets      []string // patterns of the buckets in which it may read nested templates
	Log          *slog.Logger
}

// Invoke never returns an error, since a hook that fails would stop the deploy.
func (h Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	var r request
	malformed := json.Unmarshal(payload, &r)
	log := h.Log.With("stack", r.StackID, "changeSet", r.ChangeSetID, "target", r.RequestData.TargetType, "point", r.ActionInvocationPoint)

	var result plan.Plan
	err := errors.Join(malformed, h.StartupError)
	if err == nil {
		result, err = h.planInTime(ctx, r, log)
	}
	var answer response
	exemption, isExempt := errors.AsType[hook.Exemption](err)
	level := slog.LevelInfo
	switch {
	case isExempt:
		answer = passed(exemption.Reason)
	case err != nil:
		answer = passed("nothing was checked: " + err.Error())
		level = slog.LevelError // which sets off the alarm
	default:
		answer = verdict(result, r)
	}
	log.Log(ctx, level, "verdict", "status", answer.HookStatus, "message", answer.Message)
	answer.ClientRequestToken = r.ClientRequestToken
	return json.Marshal(answer)
}

type outcome struct {
	plan plan.Plan
	err  error
}

// planInTime returns in time even if the plan hangs.
func (h Handler) planInTime(ctx context.Context, r request, log *slog.Logger) (plan.Plan, error) {
	if !r.isJudged() {
		return plan.Plan{}, hook.Exemption{Reason: "only an update or a change set can reset a count"}
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var deploy plan.Deploy
	sealed.Set(&deploy, sealed.Deploy{Hook: &hook.Deploy{
		StackID:     r.StackID,
		ChangeSetID: r.ChangeSetID,
		HasBegun:    r.RequestData.TargetType == stackTarget,
		Payload: func(ctx context.Context) (hook.Payload, error) {
			return download(ctx, h.AWS.HTTPClient, r.RequestData.Payload)
		},
		Buckets: h.Buckets,
		Log:     log,
	}})

	done := make(chan outcome, 1)
	go func() {
		var result outcome
		result.plan, result.err = plan.Run(ctx, h.AWS, deploy)
		done <- result
	}()
	select {
	case result := <-done:
		return result.plan, result.err
	case <-time.After(timeLimit + grace):
		return plan.Plan{}, errors.New("time ran out")
	}
}
