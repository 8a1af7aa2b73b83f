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

	"github.com/headcount/headcount/pkg/report"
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

	var findings []report.Finding
	err := errors.Join(malformed, h.StartupError)
	if err == nil {
		findings, err = h.judgeInTime(ctx, r, log)
	}
	var answer response
	reason, isExempt := errors.AsType[exemption](err)
	level := slog.LevelInfo
	switch {
	case isExempt:
		answer = passed(string(reason))
	case err != nil:
		answer = passed("nothing was checked: " + err.Error())
		level = slog.LevelError // which sets off the alarm
	default:
		answer = verdict(findings, r)
	}
	log.Log(ctx, level, "verdict", "status", answer.HookStatus, "message", answer.Message)
	answer.ClientRequestToken = r.ClientRequestToken
	return json.Marshal(answer)
}

type outcome struct {
	findings []report.Finding
	err      error
}

// judgeInTime returns in time even if a read hangs.
func (h Handler) judgeInTime(ctx context.Context, r request, log *slog.Logger) ([]report.Finding, error) {
	if !r.isJudged() {
		return nil, exemption("only an update or a change set can reset a count")
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	done := make(chan outcome, 1)
	go func() {
		var result outcome
		result.findings, result.err = h.judge(ctx, r, log)
		done <- result
	}()
	select {
	case result := <-done:
		return result.findings, result.err
	case <-time.After(timeLimit + grace):
		return nil, errors.New("time ran out")
	}
}
