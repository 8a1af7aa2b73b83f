package resource

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/internal/clock"
	"github.com/headcount/headcount/pkg/internal/live"
)

const (
	// CloudFormation throttles far sooner than ECS, so the guard asks it less often, and does not wait long for it.
	stackInterval  = 5 * time.Second
	firstTimeout   = time.Second
	longestTimeout = 8 * time.Second
	// watchLength is how long after the service's rollback began its write may still come to light.
	watchLength = 60 * time.Second
)

// progress follows a service's rollback in CloudFormation, to tell the guard when it may leave.
type progress struct {
	aws      *live.Client
	request  *request
	resource live.Resource // the service's, as it was before its rollback began

	started time.Time
	asked   time.Time
	answers int
	timeout time.Duration

	began    time.Time // when the service's rollback began; zero until CloudFormation says
	ended    time.Time // and when it ended
	fell     time.Time // when the guard saw a fall, which stands in for began while CloudFormation does not answer
	overtook bool      // another deploy has started
	disowned bool      // the stack's logical id no longer stands for the service
}

func (p *progress) start(ctx context.Context) {
	p.started = clock.Now(ctx)
	p.asked = p.started
	p.timeout = firstTimeout
}

// ask makes one call, if one is due. Its questions take turns.
func (p *progress) ask(ctx context.Context) {
	now := clock.Now(ctx)
	if now.Sub(p.asked) < stackInterval {
		return
	}
	p.asked = now
	questions := []func(context.Context) error{p.askAboutService, p.askAboutStack}
	if p.began.IsZero() {
		questions = append(questions, p.askAboutRequest)
	}
	if err := p.put(ctx, questions[p.answers%len(questions)]); err == nil {
		p.answers++
	}
}

// lookForNextDeploy asks out of turn, about a fall that came too late to be surely the rollback's.
func (p *progress) lookForNextDeploy(ctx context.Context) {
	if clock.Now(ctx).Sub(p.started) > stackInterval {
		_ = p.put(ctx, p.askAboutStack) // with no answer, the request's licence stands
	}
}

// put asks one question. A CloudFormation that is too slow for it gets longer the next time.
func (p *progress) put(ctx context.Context, question func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	err := question(ctx)
	if ctx.Err() != nil {
		p.timeout = min(2*p.timeout, longestTimeout)
	}
	return err
}

func (p *progress) askAboutService(ctx context.Context) error {
	resource, err := p.aws.Resource(ctx, p.request.StackID, p.resource.LogicalID)
	if err != nil {
		return err
	}
	p.disowned = resource.PhysicalID != p.resource.PhysicalID
	hasBegun := resource.Status != p.resource.Status || !resource.Updated.Equal(p.resource.Updated)
	if !hasBegun {
		p.fell = time.Time{} // so that was not the rollback's doing
	}
	if hasBegun && p.began.IsZero() {
		p.began = later(resource.Updated, p.started)
	}
	if hasBegun && !strings.HasSuffix(resource.Status, "_IN_PROGRESS") {
		p.ended = later(resource.Updated, p.started)
	}
	return nil
}

func (p *progress) askAboutStack(ctx context.Context) error {
	stack, err := p.aws.Stack(ctx, p.request.StackID)
	if err != nil {
		return err
	}
	p.overtook = stack.Deploying()
	if p.began.IsZero() && stack.Status != "UPDATE_ROLLBACK_IN_PROGRESS" {
		p.began = clock.Now(ctx) // at the latest
	}
	return nil
}

// askAboutRequest finds out whether this is a second delivery of an earlier request. The
// service's rollback may then be over already, or be waiting for this very Lambda slot.
func (p *progress) askAboutRequest(ctx context.Context) error {
	own, err := p.aws.Resource(ctx, p.request.StackID, p.request.LogicalResourceID)
	if err != nil {
		return err
	}
	tookThisAnswer := own.Status == "UPDATE_COMPLETE" && !own.Updated.Before(p.request.budget.start)
	if !tookThisAnswer {
		p.began = p.started
	}
	return nil
}

func (p *progress) noteFall(ctx context.Context) {
	if p.fell.IsZero() {
		p.fell = clock.Now(ctx)
	}
}

// isOver reports whether a fall from now on cannot be this rollback's.
func (p *progress) isOver(ctx context.Context) bool {
	if p.disowned || p.overtook {
		return true
	}
	hasPassed := func(d time.Duration, since time.Time) bool {
		return !since.IsZero() && clock.Now(ctx).Sub(since) >= d
	}
	return hasPassed(live.StaleReads, p.ended) || hasPassed(watchLength, cmp.Or(p.began, p.fell))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
