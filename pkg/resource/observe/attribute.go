package observe

import (
	"cmp"
	"context"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// Attribute observes for a Custom::DesiredCount in a deploy that is going forward. own is the
// resource that ServiceLogicalId names, and stackTags are those of the deploy.
func Attribute(ctx context.Context, r Reader, q Request, own awsclient.Resource, stackTags map[string]string) (Observation, error) {
	if err := checkIsService(ctx, r, q.Settings.ServiceLogicalID, own); err != nil {
		return Observation{}, err
	}
	if ecsconfig.IsDaemon(q.Settings.Service) {
		return Observation{}, daemonError(q.Settings.ServiceLogicalID)
	}
	current, err := find(ctx, r, own, q.oldClusterFirst())
	if err != nil {
		return Observation{}, err
	}
	if current == nil {
		return withoutService(ctx, r, q, own)
	}
	if ecsconfig.IsDaemon(current.Properties) {
		return Observation{}, daemonError(q.Settings.ServiceLogicalID)
	}

	mayStart := q.mayStartService(current.Count())
	if mayStart {
		q, err = withEditFromZero(ctx, r, q, own)
		if err != nil {
			return Observation{}, err
		}
	}

	facts := count.Facts{Live: current.Count(), OldInitial: q.Old.Initial}
	if q.IsUpdate {
		facts.ReplacedBy = ecsconfig.ReplacedBy(q.Old.Service, q.Settings.Service, current.Properties)
	}
	appliesEdit := count.AppliesEdit(q.Settings.Settings, facts)
	mayNeedSparing := !appliesEdit && q.leavesServiceAlone() && ecsconfig.RunsOtherTask(q.Settings.Service, current.Properties)
	switch {
	case mayNeedSparing:
		facts.Stored, err = countThatSpares(ctx, r, q, own, current.Address, stackTags)
		facts.Spare = facts.Stored != nil
	case q.needsRange(facts.ReplacedBy != ""):
		facts, err = withRange(ctx, r, facts, current.Address)
	case !mayStart:
		return Observation{Facts: facts, Service: current}, nil
	}
	if err != nil {
		return Observation{}, err
	}

	// That read may have been slow, and the live count must be the last thing read.
	current, err = r.Service(ctx, []awsclient.Address{current.Address})
	if err != nil {
		return Observation{}, err
	}
	facts.Live = current.Count()
	return Observation{Facts: facts, Service: current}, nil
}

// leavesServiceAlone reports whether the copy shows that the deploy has no edit for the service.
func (q Request) leavesServiceAlone() bool {
	return q.Settings.Service != nil && !q.MayHideEdit && tree.Equal(q.Old.Service, q.Settings.Service)
}

// withoutService observes for a service that is yet to be created, or was deleted outside its stack.
func withoutService(ctx context.Context, r Reader, q Request, own awsclient.Resource) (Observation, error) {
	wasDeleted := own.PhysicalID != ""
	if wasDeleted && q.leavesServiceAlone() {
		stored, err := storedCount(ctx, r, own)
		if err != nil {
			return Observation{}, err
		}
		if stored != nil {
			return Observation{Facts: count.Facts{Spare: true, Stored: stored, OldInitial: q.Old.Initial}}, nil
		}
	}
	return successor{Request: q, properties: q.Settings.Service}.takeOver(ctx, r, awsclient.Resource{})
}

// countThatSpares returns the stored count, which keeps CloudFormation from updating the service and so undoing
// a release made outside the stack. It returns nil if new stack tags will update the service anyway.
func countThatSpares(ctx context.Context, r Reader, q Request, own awsclient.Resource, address awsclient.Address, stackTags map[string]string) (*int, error) {
	if len(stackTags) > 0 {
		tags, err := r.Tags(ctx, address)
		if err != nil {
			return nil, err
		}
		if ecsconfig.LacksStackTag(stackTags, q.Settings.Service, tags) {
			return nil, nil
		}
	}
	return storedCount(ctx, r, own)
}

func storedCount(ctx context.Context, r Reader, own awsclient.Resource) (*int, error) {
	applied, err := r.Applied(ctx, own)
	return awsclient.StoredCount(applied), err
}

// checkIsService catches a mistyped logical id, which would otherwise look like a service
// yet to be created and get the initial count on every deploy.
func checkIsService(ctx context.Context, r Reader, logicalID string, own awsclient.Resource) error {
	kind := own.Type
	if kind == "" {
		declared, err := r.Declared(ctx, logicalID)
		if err != nil {
			return err
		}
		kind = cmp.Or(declared, &template.Resource{}).Type
	}
	if kind != template.ServiceType {
		return notAServiceError(logicalID, kind)
	}
	return nil
}
