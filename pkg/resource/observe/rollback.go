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

// sparingLimit is how long a rollback waits for the stored count that would spare a release made
// outside the stack. The live count loses no task, so that is not worth a stranded rollback.
const sparingLimit = 15 * time.Second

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

// Rollback observes for a Custom::DesiredCount in a rollback, where old and new properties are
// swapped. own is the resource that ServiceLogicalId names.
func (a *AWS) Rollback(ctx context.Context, q Request, stack awsclient.Stack, own awsclient.Resource) (Rollback, error) {
	if own.PhysicalID == "" {
		return Rollback{Observation: Observation{Facts: count.Facts{RollingBack: true}}}, nil
	}
	var past history
	a.try(ctx, func(ctx context.Context, hasty *AWS) (err error) {
		past, err = readHistory(ctx, hasty.events, own)
		return err
	})
	found, unreadable := a.survivor(ctx, q, stack, own, past)

	replaced := !past.hasChange && mayBeReplacement(found, stack)
	mustBeSpared := !past.hasStored && found.Facts.Untouched && !canBeUpdated(q, found.Service)
	if !replaced && !mustBeSpared {
		return found, unreadable
	}
	events := a.events
	if !replaced && found.Service != nil {
		events = events.Through(a.client.With(awsclient.NewPatience(clock.Now(ctx), sparingLimit, sparingLimit)))
	}
	past, err := readHistory(ctx, events, own)
	if !replaced || past.hasChange {
		Skipped(a.log, err)
	}
	switch {
	case err == nil, replaced && past.hasChange:
		return a.survivor(ctx, q, stack, own, past)
	case replaced:
		return Rollback{}, cmp.Or(unreadable, err)
	}
	return found, unreadable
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
func (a *AWS) survivor(ctx context.Context, q Request, stack awsclient.Stack, own awsclient.Resource, past history) (Rollback, error) {
	touched := past.Touched
	if !past.hasChange {
		touched = touched || own.Updated.After(stack.Started) || !strings.HasSuffix(own.Status, "_COMPLETE")
	}
	var found Rollback
	found.Facts = count.Facts{RollingBack: true, Untouched: !touched, Stored: past.stored}
	if !touched && past.stored != nil {
		return found, nil // ECS need not be read
	}
	kept := own
	kept.PhysicalID = cmp.Or(past.Outgoing, own.PhysicalID)
	current, err := find(ctx, a, kept, q.newClusterFirst())
	if err != nil || current == nil {
		return found, err
	}
	// The times miss an earlier attempt with rollback disabled, whose release is still running.
	if !past.hasChange && runsFailedRelease(q, current) {
		found.Facts.Untouched = false
	}
	found.Service = current
	found.Facts.Live = current.Count()
	found.InPlace = !found.Facts.Untouched && past.Outgoing == ""
	return found, nil
}

// mayBeReplacement reports whether the stack may list the service that the rollback will delete.
func mayBeReplacement(found Rollback, stack awsclient.Stack) bool {
	if found.Facts.Untouched {
		return false
	}
	return found.Service == nil || found.Service.Created.After(stack.Started)
}

// canBeUpdated reports whether an update of the service's count would be harmless.
func canBeUpdated(q Request, current *awsclient.Service) bool {
	return current != nil && !ecsconfig.RunsOtherTask(q.Settings.Service, current.Properties)
}

func runsFailedRelease(q Request, current *awsclient.Service) bool {
	runsOtherThanRestored := ecsconfig.RunsOtherTask(q.Settings.Service, current.Properties)
	runsOtherThanFailed := ecsconfig.RunsOtherTask(q.Old.Service, current.Properties)
	return runsOtherThanRestored && !runsOtherThanFailed
}
