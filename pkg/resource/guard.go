package resource

import (
	"context"
	"slices"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/resource/observe"
)

const (
	pollInterval = time.Second
	slowestPoll  = 4 * time.Second
)

// verdict is how a guard's watch ended.
type verdict string

const (
	watching    verdict = ""
	restored    verdict = "restored"
	notNeeded   verdict = "not needed"
	outOfTime   verdict = "out of time"
	mayNotWrite verdict = "not restored: the provider is read-only"
	overtaken   verdict = "not restored: another deploy has started"
	gone        verdict = "not restored: the service is no longer active"
	notOurs     verdict = "not restored: the stack no longer owns the service"
)

// guard undoes the one thing that an answer cannot prevent: a rollback that ignores the
// attribute and puts back the stored count. It runs, and so writes to ECS, only if CloudFormation
// said when the request arrived that it is rolling this service back.
type guard struct {
	aws      *awsclient.Client
	request  *request
	readOnly bool
	address  awsclient.Address
	stored   *int
	progress *progress
	// releaseFailed says that on arrival the service ran another task definition than the rollback restores.
	releaseFailed bool

	current    int   // at the last read
	protected  int   // the count to put back
	seen       []int // every count that has been protected
	fallen     bool  // the count has fallen, and is not restored yet
	hasWritten bool
	isGone     bool // at the last read
}

func newGuard(aws *awsclient.Client, r *request, own awsclient.Resource, found observe.Rollback, options Options) *guard {
	aws = aws.Once() // the guard does its own pacing
	return &guard{
		aws:           aws,
		request:       r,
		readOnly:      options.ReadOnly,
		address:       found.Service.Address,
		stored:        found.Facts.Stored,
		progress:      &progress{aws: aws, request: r, resource: own},
		releaseFailed: ecsconfig.RunsOtherTask(r.Settings.Service, found.Service.Properties),
		protected:     found.Service.Desired,
		seen:          []int{found.Service.Desired},
	}
}

// run watches, and logs how that ended. The provider's alarm fires on the lines that are errors.
func (g *guard) run(ctx context.Context) {
	ended, err := g.watch(ctx)
	log := aboutService(g.request.log, g.address).With("desiredCount", g.protected)
	switch {
	case err != nil:
		log.Error("guard", "outcome", "failed", "reason", err.Error())
	case ended == restored || ended == notNeeded:
		log.Info("guard", "outcome", ended)
	default:
		log.Error("guard", "outcome", ended)
	}
}

// watch follows CloudFormation and ECS side by side, so that a slow CloudFormation delays no read of ECS.
func (g *guard) watch(ctx context.Context) (verdict, error) {
	if !count.AtRisk(g.protected, g.stored) {
		return notNeeded, nil
	}
	end := g.request.budget.afterAnswerEnd()
	ctx, cancel := context.WithTimeout(ctx, end.Sub(clock.Now(ctx)))
	defer cancel()
	g.progress.start(ctx)
	var ended verdict
	watchCount := func(ctx context.Context) (err error) {
		defer cancel()
		ended, err = g.watchCount(ctx, end)
		return err
	}
	err := awsclient.Together(ctx, g.progress.follow, watchCount)
	return ended, err
}

func (g *guard) watchCount(ctx context.Context, end time.Time) (verdict, error) {
	for pause := pollInterval; clock.Now(ctx).Add(pause).Before(end); {
		if err := clock.Sleep(ctx, pause); err != nil {
			break
		}
		ended, err := g.poll(ctx)
		switch {
		case awsclient.Transient(err):
			observe.Skipped(g.request.log, err)
			pause = min(pause*3/2, slowestPoll)
		case err != nil, ended != watching:
			return ended, err
		case g.hasWritten:
			pause = slowestPoll // leaves ECS's rate limit to the guards that have not written yet
		default:
			pause = pollInterval
		}
	}
	return outOfTime, nil
}

func (g *guard) poll(ctx context.Context) (verdict, error) {
	// This comes before the read of the count, so that the rollback's write cannot slip in between.
	isOver := g.progress.latest().isOver(clock.Now(ctx))
	if err := g.readCount(ctx); err != nil {
		return watching, err
	}
	// Without the stored count, the next deploy's own edit would look like the rollback lowering the count.
	isUnexplained := g.fallen && g.stored == nil
	if isUnexplained {
		g.progress.lookForNextDeploy(ctx)
	}
	state := g.progress.latest()
	switch {
	case g.fallen && state.leftStack:
		return notOurs, nil
	case isUnexplained && state.nextDeployStarted && g.hasWritten:
		return restored, nil
	case isUnexplained && state.nextDeployStarted:
		return overtaken, nil
	case g.fallen && g.readOnly:
		return mayNotWrite, nil
	case g.fallen:
		return g.restore(ctx, isOver)
	case isOver && g.isGone:
		return gone, nil
	case isOver && g.hasWritten:
		return restored, nil
	case isOver:
		return notNeeded, nil
	}
	return watching, nil
}

func (g *guard) readCount(ctx context.Context) error {
	current, err := g.aws.Service(ctx, g.address)
	if err != nil {
		return err
	}
	g.isGone = current == nil
	if g.isGone {
		return nil
	}
	now := current.Desired
	g.current = now
	switch {
	case count.Undone(g.protected, now, g.stored):
		g.fallen = true
	case now > g.protected:
		g.fallen = false
		g.protect(now)
	case !g.fallen && !slices.Contains(g.seen, now):
		g.protect(now) // a scale-in; a return to an earlier count may be only a stale read
	}
	return nil
}

func (g *guard) protect(count int) {
	g.protected = count
	g.seen = append(g.seen, count)
}

func (g *guard) restore(ctx context.Context, isOver bool) (verdict, error) {
	// ECS has no conditional write, so read once more, as close to the write as can be.
	if err := g.readCount(ctx); err != nil {
		return watching, err
	}
	if !g.fallen {
		return watching, nil
	}
	written, err := write(ctx, g.aws, g.request.log, g.address, g.current, g.protected)
	if err != nil {
		return watching, err
	}
	g.fallen = false
	g.hasWritten = true
	g.progress.noteFall(ctx)

	// After a stale read or a scale-in, the rollback may be yet to lower the count.
	// The rollback sets the count and the task definition in one call, so the latter tells.
	releaseUndone := g.releaseFailed && !ecsconfig.RunsOtherTask(g.request.Settings.Service, written.Properties)
	if releaseUndone || isOver {
		return restored, nil
	}
	return watching, nil
}
