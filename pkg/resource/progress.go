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
	stackInterval   = 5 * time.Second
	questionTimeout = 8 * time.Second
	// urgentTimeout is the most that a restore waits for CloudFormation.
	urgentTimeout = 500 * time.Millisecond
	// watchLength is how long after the service's rollback began its write may still come to light.
	watchLength = 60 * time.Second
)

// progress follows a service's rollback in CloudFormation, to tell the guard when it may leave.
type progress struct {
	aws      *awsclient.Client
	request  *request
	resource awsclient.Resource // the service's, as it was before its rollback began
	started  time.Time

	mutex sync.Mutex
	heard news
}

// news is what is known of a service's rollback.
type news struct {
	began    time.Time // zero until CloudFormation says
	ended    time.Time
	fell     time.Time // when the guard saw a fall, which stands in for began while CloudFormation does not answer
	overtook bool      // another deploy has started
	disowned bool      // the stack's logical id no longer stands for the service
}

// isOver reports whether a fall from now on cannot be this rollback's.
func (n news) isOver(now time.Time) bool {
	if n.disowned || n.overtook {
		return true
	}
	hasPassed := func(d time.Duration, since time.Time) bool {
		return !since.IsZero() && now.Sub(since) >= d
	}
	return hasPassed(count.StaleReads, n.ended) || hasPassed(watchLength, cmp.Or(n.began, n.fell))
}

func (p *progress) start(ctx context.Context) { p.started = clock.Now(ctx) }

func (p *progress) latest() news {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.heard
}

// follow asks until the context ends. Its questions take turns.
func (p *progress) follow(ctx context.Context) error {
	answers := 0
	for idle(ctx, stackInterval) {
		questions := []func(context.Context) error{p.askAboutService, p.askAboutStack}
		if p.latest().began.IsZero() {
			questions = append(questions, p.askAboutRequest)
		}
		isAnswered := p.put(ctx, questions[answers%len(questions)], questionTimeout)
		if isAnswered {
			answers++
		}
	}
	return nil
}

// idle reports whether the context outlasts a pause. It sleeps in steps, as a model's clock cannot be woken.
func idle(ctx context.Context, pause time.Duration) bool {
	for range pause / pollInterval {
		if err := clock.Sleep(ctx, pollInterval); err != nil {
			return false
		}
	}
	return true
}

// lookForNextDeploy asks out of turn, about a fall that came too late to be surely the rollback's.
// With no answer, the request's licence stands.
func (p *progress) lookForNextDeploy(ctx context.Context) {
	if clock.Now(ctx).Sub(p.started) > stackInterval {
		p.put(ctx, p.askAboutStack, urgentTimeout)
	}
}

// put asks one question, and reports whether it was answered.
func (p *progress) put(ctx context.Context, question func(context.Context) error, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := question(ctx)
	observe.Skipped(p.request.log, err)
	return err == nil
}

func (p *progress) askAboutService(ctx context.Context) error {
	resource, err := p.aws.Resource(ctx, p.request.StackID, p.resource.LogicalID)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.heard.disowned = resource.PhysicalID != p.resource.PhysicalID
	hasBegun := resource.Status != p.resource.Status || !resource.Updated.Equal(p.resource.Updated)
	if !hasBegun {
		p.heard.fell = time.Time{} // so that was not the rollback's doing
		return nil
	}
	p.heard.began = cmp.Or(p.heard.began, later(resource.Updated, p.started))
	if !strings.HasSuffix(resource.Status, "_IN_PROGRESS") {
		p.heard.ended = later(resource.Updated, p.started)
	}
	return nil
}

func (p *progress) askAboutStack(ctx context.Context) error {
	stack, err := p.aws.Stack(ctx, p.request.StackID)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.heard.overtook = stack.Deploying()
	if stack.Status != "UPDATE_ROLLBACK_IN_PROGRESS" {
		p.heard.began = cmp.Or(p.heard.began, clock.Now(ctx)) // at the latest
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
	p.mutex.Lock()
	defer p.mutex.Unlock()
	tookThisAnswer := own.Status == "UPDATE_COMPLETE" && !own.Updated.Before(p.request.budget.start)
	if !tookThisAnswer {
		p.heard.began = p.started
	}
	return nil
}

func (p *progress) noteFall(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.heard.fell = cmp.Or(p.heard.fell, clock.Now(ctx))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
