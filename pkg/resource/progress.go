package resource

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/resource/observe"
)

const (
	// CloudFormation throttles far sooner than ECS, so the guard asks it less often.
	stackInterval    = 5 * time.Second
	stackReadTimeout = 8 * time.Second
	// urgentTimeout is the most that a restore waits for CloudFormation.
	urgentTimeout = 500 * time.Millisecond
	// watchLength is how long after a service's rollback begins ECS may first show the count that it set.
	watchLength = 60 * time.Second
)

// progress follows a service's rollback in CloudFormation, so that the guard knows when to stop watching the count.
type progress struct {
	aws      *awsclient.Client
	request  *request
	resource awsclient.Resource // the service's, as it was before its rollback began
	started  time.Time

	mutex sync.Mutex
	state rollbackState
}

// rollbackState is what CloudFormation has shown of a service's rollback.
type rollbackState struct {
	began time.Time // zero until it is known
	ended time.Time
	// countFell is when the guard saw the count fall. It stands in for began while CloudFormation does not answer.
	countFell         time.Time
	nextDeployStarted bool
	leftStack         bool // the logical id now stands for another service
}

// isOver reports whether the rollback can no longer lower the count.
func (s rollbackState) isOver(now time.Time) bool {
	if s.leftStack || s.nextDeployStarted {
		return true
	}
	hasPassed := func(d time.Duration, since time.Time) bool {
		return !since.IsZero() && now.Sub(since) >= d
	}
	return hasPassed(count.StaleReads, s.ended) || hasPassed(watchLength, cmp.Or(s.began, s.countFell))
}

func (p *progress) start(ctx context.Context) { p.started = clock.Now(ctx) }

func (p *progress) latest() rollbackState {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.state
}

// follow makes one read in each interval, until the context ends. A read that fails is repeated.
func (p *progress) follow(ctx context.Context) error {
	turn := 0
	for sleep(ctx, stackInterval) {
		reads := []func(context.Context) error{p.readService, p.readStack}
		if p.latest().began.IsZero() {
			reads = append(reads, p.readCustomResource)
		}
		isAnswered := p.try(ctx, reads[turn%len(reads)], stackReadTimeout)
		if isAnswered {
			turn++
		}
	}
	return nil
}

// sleep returns false if the context ends first. It takes short steps, since the sandbox's clock notices that only between them.
func sleep(ctx context.Context, pause time.Duration) bool {
	for range pause / pollInterval {
		if err := clock.Sleep(ctx, pollInterval); err != nil {
			return false
		}
	}
	return true
}

// lookForNextDeploy reads the stack at once, when the count has fallen so late that a new deploy may have lowered it.
// If that read fails, the guard assumes that the rollback did.
func (p *progress) lookForNextDeploy(ctx context.Context) {
	if clock.Now(ctx).Sub(p.started) > stackInterval {
		p.try(ctx, p.readStack, urgentTimeout)
	}
}

// try makes one read, and reports whether it succeeded.
func (p *progress) try(ctx context.Context, read func(context.Context) error, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := read(ctx)
	observe.Skipped(p.request.log, err)
	return err == nil
}

func (p *progress) readService(ctx context.Context) error {
	resource, err := p.aws.Resource(ctx, p.request.StackID, p.resource.LogicalID)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.state.leftStack = resource.PhysicalID != p.resource.PhysicalID
	hasBegun := resource.Status != p.resource.Status || !resource.Updated.Equal(p.resource.Updated)
	if !hasBegun {
		p.state.countFell = time.Time{} // the rollback has not begun, so something else lowered the count
		return nil
	}
	p.state.began = cmp.Or(p.state.began, later(resource.Updated, p.started))
	if !strings.HasSuffix(resource.Status, "_IN_PROGRESS") {
		p.state.ended = later(resource.Updated, p.started)
	}
	return nil
}

func (p *progress) readStack(ctx context.Context) error {
	stack, err := p.aws.Stack(ctx, p.request.StackID)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.state.nextDeployStarted = stack.Deploying()
	if stack.Status != "UPDATE_ROLLBACK_IN_PROGRESS" {
		p.state.began = cmp.Or(p.state.began, clock.Now(ctx)) // at the latest
	}
	return nil
}

// readCustomResource finds out whether CloudFormation sent this request twice, and acted on the other answer. The
// service's rollback may then be over, or be waiting for the Lambda concurrency that this invocation holds.
func (p *progress) readCustomResource(ctx context.Context) error {
	own, err := p.aws.Resource(ctx, p.request.StackID, p.request.LogicalResourceID)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	tookThisAnswer := own.Status == "UPDATE_COMPLETE" && !own.Updated.Before(p.request.budget.start)
	if !tookThisAnswer {
		p.state.began = p.started
	}
	return nil
}

func (p *progress) noteFall(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.state.countFell = cmp.Or(p.state.countFell, clock.Now(ctx))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
