package observe

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/clock"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// storedCountLimit is how long a rollback waits for the stored count, with which it would leave alone a release made
// outside the stack. Answering with the live count loses no task, so that is not worth a failed rollback.
const storedCountLimit = 15 * time.Second

// Rollback is what a Custom::DesiredCount finds in a rollback. Its Service is the one that survives.
type Rollback struct {
	Observation
	// InPlace says that the failed deploy updated that service, so the rollback will update it too.
	InPlace bool
}

// history is what the stack's events say of a service, as far as they were read.
type history struct {
	awsclient.Change
	stored    *int
	hasChange bool // the events reached far enough to tell the Change
	hasStored bool // and to tell the stored count, or that there is none
}

// rollback is one request in a rollback, where old and new properties are swapped.
type rollback struct {
	*AWS
	request Request
	failed  awsclient.Stack    // with the time at which the failed deploy began
	own     awsclient.Resource // the one that ServiceLogicalId names
}

// Rollback observes for a Custom::DesiredCount in a rollback. It reads the stack's events once and briefly,
// and waits for them only in the two cases in which the answer depends on them.
func (a *AWS) Rollback(ctx context.Context, q Request, stack awsclient.Stack, own awsclient.Resource) (Rollback, error) {
	if own.PhysicalID == "" {
		return Rollback{Observation: Observation{Facts: count.Facts{RollingBack: true}}}, nil
	}
	r := rollback{AWS: a, request: q, failed: stack, own: own}
	var past history
	a.try(ctx, func(ctx context.Context, once *AWS) (err error) {
		past, err = readHistory(ctx, once.events, own)
		return err
	})
	found, err := r.survivor(ctx, past)
	switch {
	case !past.hasChange && r.mayBeReplacement(found):
		return r.withReplacedService(ctx, err)
	case !past.hasStored && r.mustNotBeUpdated(found):
		return r.withStoredCount(ctx, found, err)
	}
	return found, err
}

// mayBeReplacement reports whether the service that the stack lists may be a new one, which the rollback will delete.
func (r rollback) mayBeReplacement(found Rollback) bool {
	if found.Facts.Untouched {
		return false
	}
	return found.Service == nil || found.Service.Created.After(r.failed.Started)
}

// withReplacedService fails without the events, since only they name the old service.
func (r rollback) withReplacedService(ctx context.Context, earlier error) (Rollback, error) {
	past, err := readHistory(ctx, r.events, r.own)
	if !past.hasChange {
		return Rollback{}, cmp.Or(earlier, err)
	}
	Skipped(r.log, err)
	return r.survivor(ctx, past)
}

// mustNotBeUpdated reports whether the failed deploy left alone a service that is gone, or was released outside the stack.
func (r rollback) mustNotBeUpdated(found Rollback) bool {
	if !found.Facts.Untouched {
		return false
	}
	return found.Service == nil || ecsconfig.RunsOtherTask(r.request.Settings.Service, found.Service.Properties)
}

// withStoredCount returns the earlier result if the events cannot be read.
func (r rollback) withStoredCount(ctx context.Context, found Rollback, earlier error) (Rollback, error) {
	events := r.events
	if found.Service != nil {
		patience := awsclient.NewPatience(clock.Now(ctx), storedCountLimit, storedCountLimit)
		events = events.Through(r.client.With(patience))
	}
	past, err := readHistory(ctx, events, r.own)
	if err != nil {
		Skipped(r.log, err)
		return found, earlier
	}
	return r.survivor(ctx, past)
}

// readHistory returns what it has learned, also with an error.
func readHistory(ctx context.Context, events *awsclient.Events, own awsclient.Resource) (history, error) {
	change, err := events.Change(ctx, own)
	past := history{Change: change, hasChange: err == nil}
	if err != nil {
		return past, err
	}
	if change.Outgoing != "" {
		return past, nil // the rollback leaves the old service as it is, whatever its stored count
	}
	applied, err := events.AppliedBeforeDeploy(ctx, own.LogicalID, own.PhysicalID)
	past.stored = awsclient.StoredCount(applied)
	past.hasStored = err == nil
	return past, err
}

// survivor reads the service that the rollback keeps. Facts.Untouched holds also with an error.
func (r rollback) survivor(ctx context.Context, past history) (Rollback, error) {
	touched := past.Touched
	if !past.hasChange {
		touched = touched || r.own.Updated.After(r.failed.Started) || !strings.HasSuffix(r.own.Status, "_COMPLETE")
	}
	var found Rollback
	found.Facts = count.Facts{RollingBack: true, Untouched: !touched, Stored: past.stored}
	if !touched && past.stored != nil {
		return found, nil // ECS need not be read
	}
	kept := r.own
	kept.PhysicalID = cmp.Or(past.Outgoing, r.own.PhysicalID)
	current, err := find(ctx, r.AWS, kept, r.request.newClusterFirst())
	if err != nil || current == nil {
		return found, err
	}
	// The times miss an earlier attempt with rollback disabled, whose release is still running.
	if !past.hasChange && runsFailedRelease(r.request, current) {
		found.Facts.Untouched = false
	}
	found.Service = current
	found.Facts.Live = current.Count()
	found.InPlace = !found.Facts.Untouched && past.Outgoing == ""
	return found, nil
}

func runsFailedRelease(q Request, current *awsclient.Service) bool {
	runsOtherThanRestored := ecsconfig.RunsOtherTask(q.Settings.Service, current.Properties)
	runsOtherThanFailed := ecsconfig.RunsOtherTask(q.Old.Service, current.Properties)
	return runsOtherThanRestored && !runsOtherThanFailed
}
