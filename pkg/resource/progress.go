package resource

import (
	"context"
	"time"

	"github.com/headcount/headcount/pkg/internal/clock"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/observe"
)

const (
	// CloudFormation throttles far sooner than ECS, so the guard asks it less often, and never waits for it.
	stackInterval = 5 * time.Second
	stackTimeout  = time.Second
	// watchLength is how long after the service's rollback began its write may still come to light.
	watchLength = 60 * time.Second
)

// progress follows a service's rollback in CloudFormation, to tell the guard when it may leave.
type progress struct {
	aws      *observe.AWS
	resource live.Resource // the service's, as it was before its rollback began

	started  time.Time
	asked    time.Time
	overAt   time.Time // zero until the service's rollback is known to have begun
	disowned bool      // the stack's logical id no longer stands for the service
}

func (p *progress) start(ctx context.Context) {
	p.started = clock.Now(ctx)
	p.asked = p.started
}

// ask brings the progress up to date, if that is due and CloudFormation answers at once.
func (p *progress) ask(ctx context.Context) {
	now := clock.Now(ctx)
	if now.Sub(p.asked) < stackInterval {
		return
	}
	p.asked = now
	ctx, cancel := context.WithTimeout(ctx, stackTimeout)
	defer cancel()
	stack, resource, err := p.aws.StackAndResource(ctx, p.resource.LogicalID)
	if err != nil {
		return
	}
	p.disowned = resource.PhysicalID != p.resource.PhysicalID
	hasBegun := resource.Status != p.resource.Status || !resource.Updated.Equal(p.resource.Updated)
	switch {
	case p.disowned, stack.Deploying():
		p.overAt = now // what happens to the count from here on is another deploy's doing
	case p.overAt.IsZero() && hasBegun && resource.Updated.After(p.started):
		p.overAt = resource.Updated.Add(watchLength)
	case p.overAt.IsZero() && (hasBegun || !stack.RollingBack()):
		p.overAt = p.started.Add(watchLength)
	}
}

func (p *progress) isOver(ctx context.Context) bool {
	return !p.overAt.IsZero() && !clock.Now(ctx).Before(p.overAt)
}
