package resource

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/schema"
)

const (
	renewalLimit = 30 * time.Second
	renewalPause = time.Second
)

// holdsRefreshValue reports whether the request's Refresh comes from the refresh parameter.
func (r *request) holdsRefreshValue() bool {
	return r.RequestType != cfn.RequestDelete && strings.Contains(r.Settings.Refresh, schema.RefreshMark)
}

// renewRefresh makes sure that the stack's next deploy reads another value, and so updates the resource.
func (h *Handler) renewRefresh(ctx context.Context, r *request) {
	now := clock.Now(ctx)
	limit := min(renewalLimit, r.budget.afterAnswerEnd().Sub(now))
	patience := awsclient.NewPatience(now, limit, limit)
	for {
		err := renewOnce(ctx, h.aws.With(patience), r.Settings.Refresh)
		if err == nil {
			return
		}
		if !awsclient.Transient(err) || !patience.Wait(ctx, renewalPause) {
			r.log.Error("refresh", "error", err.Error())
			return
		}
	}
}

// renewOnce reads before it writes, since of a deploy's many requests one success is enough.
func renewOnce(ctx context.Context, aws *awsclient.Client, used string) (err error) {
	defer awsclient.Recover(&err)
	current, err := aws.SSMValue(ctx, schema.RefreshParameter)
	if err != nil {
		return err
	}
	if !strings.Contains(used, current) {
		return nil
	}
	return aws.Once().SetSSMValue(ctx, schema.RefreshParameter, schema.RefreshMark+rand.Text())
}
