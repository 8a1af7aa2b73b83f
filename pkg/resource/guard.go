package resource

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
)

const (
	pollInterval = time.Second
	slowestPoll  = 4 * time.Second
	// CloudFormation throttles far sooner than ECS, so the guard asks it less often.
	stackInterval = 5 * time.Second
	stackTimeout  = time.Second
	// While CloudFormation does not answer, what it last said holds this long. No rollback
	// of a service can end, and another deploy reach it, in that time.
	confirmationLife = 15 * time.Second
)

// guard undoes the one thing that an answer cannot prevent: a rollback that ignores the
// attribute and puts back the stored count.
type guard struct {
	handler  *Handler
	request  *request
	resource live.Resource // the service's, as it was before its rollback began
	address  live.Address
	stored   *int
	last     int // the last count that was not the rollback's

	aws       *live.Client // tries once: the loop does the pacing, and no write is repeated on an old reading
	nextCheck time.Duration
	confirmed time.Duration // when the stack was last seen rolling the service back: at first, on arrival
}

// run logs how the watch ended. It never fails: the answer is already in, and an error
// would make Lambda send the request again.
func (g *guard) run(ctx context.Context, log *slog.Logger) {
	verdict, err := g.watch(ctx)
	log = log.With("cluster", g.address.Cluster, "service", g.address.Name, "desiredCount", g.last)
	if err != nil {
		log.Error("guard", "outcome", "failed", "reason", err.Error())
		return
	}
	log.Info("guard", "outcome", verdict)
}

func (g *guard) watch(ctx context.Context) (verdict string, err error) {
	defer live.Recover(&err)
	budget := g.request.budget
	ctx, cancel := context.WithTimeout(ctx, budget.toGuard()-budget.elapsed())
	defer cancel()
	g.aws, g.nextCheck = g.handler.aws.Attempts(1), budget.elapsed()+stackInterval
	for pause := pollInterval; budget.elapsed()+pause < budget.toGuard(); pause = nextPause(pause, err) {
		budget.clock.Sleep(pause)
		if verdict, err = g.poll(ctx); verdict != "" || err != nil && !live.Transient(err) {
			return verdict, err
		}
	}
	return "out of time", nil
}

// nextPause backs off after a failure, at random so that many guards spread out.
func nextPause(pause time.Duration, err error) time.Duration {
	if err == nil {
		return pollInterval
	}
	return min(pause+rand.N(pause), slowestPoll)
}

// poll returns a verdict once there is nothing left to watch for.
func (g *guard) poll(ctx context.Context) (verdict string, err error) {
	// Ask before reading the count, so that the rollback's write cannot slip in between.
	over := g.isOver(ctx)
	undone, err := g.readCount(ctx)
	switch {
	case err != nil:
		return "", err
	case undone:
		return g.restore(ctx)
	case over:
		return "not needed", nil
	}
	return "", nil
}

func (g *guard) readCount(ctx context.Context) (undone bool, err error) {
	now, err := g.aws.Service(ctx, g.address)
	switch {
	case err != nil:
		return false, err
	case now == nil:
		return false, errors.New("the service is no longer active")
	case count.Undone(g.last, now.Desired, g.stored):
		return true, nil
	}
	g.last = now.Desired
	return false, nil
}

// isOver reports whether the service's rollback, or the stack's, is known to have ended.
func (g *guard) isOver(ctx context.Context) bool {
	if g.request.budget.elapsed() < g.nextCheck {
		return false
	}
	g.nextCheck = g.request.budget.elapsed() + stackInterval
	rollingBack, now, err := g.confirm(ctx, g.aws)
	moved := now.Status != g.resource.Status || !now.Updated.Equal(g.resource.Updated)
	return err == nil && (!rollingBack || moved && !strings.HasSuffix(now.Status, "_IN_PROGRESS"))
}

// confirm asks whether the stack is rolling back, and still owns the service.
func (g *guard) confirm(ctx context.Context, aws *live.Client) (rollingBack bool, service live.Resource, err error) {
	ctx, cancel := context.WithTimeout(ctx, stackTimeout)
	defer cancel()
	var stack live.Stack
	resources, err := readStack(ctx, aws, g.request.StackID, []string{g.resource.LogicalID}, &stack)
	if rollingBack = err == nil && stack.RollingBack() && resources[0].PhysicalID == g.resource.PhysicalID; rollingBack {
		g.confirmed = g.request.budget.elapsed()
	}
	return rollingBack, resources[0], err
}

func (g *guard) restore(ctx context.Context) (verdict string, err error) {
	if g.handler.options.ReadOnly {
		return "not restored: the provider is read-only", nil
	}
	switch rollingBack, _, err := g.confirm(ctx, g.handler.aws); {
	case live.Transient(err) && g.request.budget.elapsed()-g.confirmed < confirmationLife:
	case err != nil:
		return "", err
	case !rollingBack:
		return "not restored: the stack is no longer rolling this service back", nil
	}
	// ECS has no conditional write, so read once more, as close to the write as can be.
	if undone, err := g.readCount(ctx); !undone {
		return "", err
	}
	if err := g.aws.SetCount(ctx, g.address, g.last); err != nil {
		return "", err
	}
	return "restored", nil
}
