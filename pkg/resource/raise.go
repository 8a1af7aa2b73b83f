package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headcount/headcount/pkg/internal/clock"
	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/observe"
)

const tasksInterval = 3 * time.Second

// raising is a handoff's write, and its wait for the tasks.
type raising struct {
	aws      *observe.AWS
	request  *request
	readOnly bool
	address  live.Address
	facts    count.Facts
}

func (j raising) run(ctx context.Context) (count.Decision, error) {
	decision, err := j.raise(ctx)
	if err != nil {
		return count.Decision{}, err
	}
	if j.facts.Predecessor == nil {
		return decision, nil
	}
	decision.Count, err = j.awaitTasks(ctx, decision.Count)
	return decision, err
}

// raise reads the count before every try, so that a retry cannot lower what another has raised.
func (j raising) raise(ctx context.Context) (count.Decision, error) {
	absenceIsCertain := clock.Now(ctx).Add(live.StaleReads)
	faultsEnd := j.request.budget.deciding.Deadline()
	for {
		current, err := j.read(ctx)
		if err != nil {
			return count.Decision{}, err
		}
		decision := count.Handoff(j.request.Settings.Settings, j.facts, current.Desired)
		if decision.Count == current.Desired {
			return decision, nil
		}
		if j.readOnly {
			return count.Decision{}, observe.ReadOnlyError(current.Name, decision.Count)
		}
		_, err = j.aws.SetCount(ctx, j.address, decision.Count)
		if err == nil {
			return decision, nil
		}
		now := clock.Now(ctx)
		mayBeStale := errors.Is(err, live.ErrNoService) && now.Before(absenceIsCertain)
		mayPass := live.Transient(err) && now.Before(faultsEnd)
		if !mayBeStale && !mayPass && !live.Throttled(err) {
			return count.Decision{}, err
		}
		if !live.Wait(ctx, pollInterval) {
			return count.Decision{}, err
		}
	}
}

// awaitTasks returns the service's desired count once the raised count is running. A desired
// count below that is a scale-in, and will do, only when it can no longer be a stale read.
func (j raising) awaitTasks(ctx context.Context, raised int) (int, error) {
	readsAreFresh := clock.Now(ctx).Add(live.StaleReads)
	for {
		isFresh := !clock.Now(ctx).Before(readsAreFresh)
		current, err := j.read(ctx)
		if err != nil {
			return 0, err
		}
		desired := current.Desired
		if !isFresh {
			desired = max(desired, raised)
		}
		wanted := min(raised, desired)
		if current.Running >= wanted {
			return desired, nil
		}
		if !live.Wait(ctx, tasksInterval) {
			waited := clock.Now(ctx).Sub(j.request.budget.start).Round(time.Second)
			return 0, fmt.Errorf("service %s has %d of %d tasks running after %s, so the old service stays; "+
				"fix the cause and deploy again. ECS's latest event: %s",
				current.Name, current.Running, wanted, waited, cmp.Or(current.LatestEvent, "none"))
		}
	}
}

func (j raising) read(ctx context.Context) (*live.Service, error) {
	current, err := j.aws.Service(ctx, []live.Address{j.address})
	if err != nil {
		return nil, err
	}
	if current == nil {
		return nil, deletedError(j.address)
	}
	return current, nil
}
