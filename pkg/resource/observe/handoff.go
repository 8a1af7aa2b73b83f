package observe

import (
	"context"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// HandoffObservation is what a Custom::DesiredCountHandoff finds.
type HandoffObservation struct {
	Facts       count.HandoffFacts
	Own         awsclient.Resource // the stack's resource for the service, if that was read
	Service     *awsclient.Service // nil if it is not active, or was not needed and could not be read
	Predecessor *awsclient.Service
	PassedOver  *awsclient.Service // as in an Observation
}

// Handoff observes for a Custom::DesiredCountHandoff in a deploy that is going forward.
func Handoff(ctx context.Context, r Reader, q Request) (HandoffObservation, error) {
	if !q.mayRaise() {
		return observeWithoutWrite(ctx, r, q), nil
	}
	own, err := ownService(ctx, r, q.Settings.ServiceARN)
	if err != nil {
		return HandoffObservation{}, err
	}
	current, err := find(ctx, r, own, q.newClusterFirst())
	if err != nil {
		return HandoffObservation{}, err
	}
	seen := inPlace(q, current)
	seen.Own = own
	switch {
	case current == nil && own.Updated.After(r.Stack().Started):
		return seen, DeletedError(awsclient.AddressOf(own.PhysicalID))
	case current == nil:
		return seen, nil
	case ecsconfig.IsDaemon(current.Properties):
		return seen, daemonError(current.Name)
	}

	came, err := arrival(ctx, r, q, own, current)
	if err != nil {
		return seen, err
	}
	if came.Created {
		return asNew(ctx, r, q, seen, came.Outgoing)
	}
	return asExisting(ctx, r, q, seen)
}

// asExisting adds what an edit of the count needs.
func asExisting(ctx context.Context, r Reader, q Request, seen HandoffObservation) (_ HandoffObservation, err error) {
	if q.mayStartService(seen.Service.Count()) {
		q, err = withEditFromZero(ctx, r, q, seen.Own)
		seen.Facts.OldInitial = q.Old.Initial
	}
	if err == nil && q.needsRange(false) {
		seen.Facts.Facts, err = withRange(ctx, r, seen.Facts.Facts, seen.Service.Address)
	}
	return seen, err
}

// asNew adds what a new service takes over. outgoing is the ARN that its logical id stood for, if any.
func asNew(ctx context.Context, r Reader, q Request, seen HandoffObservation, outgoing string) (HandoffObservation, error) {
	replaced := awsclient.Resource{LogicalID: seen.Own.LogicalID, Type: template.ServiceType, PhysicalID: outgoing}
	old, err := successor{Request: q, properties: seen.Service.Properties, address: seen.Service.Address}.takeOver(ctx, r, replaced)
	if err == nil && outgoing != "" && q.mayStartService(old.Facts.Predecessor) {
		q, err = withEditFromZero(ctx, r, q, replaced)
		old.Facts.OldInitial = q.Old.Initial
	}
	isFirstDeploy := r.Stack().Status == "CREATE_IN_PROGRESS" && r.Stack().ParentID == ""
	seen.Facts = count.HandoffFacts{Facts: old.Facts, IsNew: true, MayReplace: !isFirstDeploy}
	seen.Facts.Live = seen.Service.Count()
	seen.Predecessor = old.Service
	seen.PassedOver = old.PassedOver
	return seen, err
}

// mayRaise reports whether a handoff's properties leave room for a write.
func (q Request) mayRaise() bool { return q.namesOtherService() || q.AppliesEdit() }

func (q Request) namesOtherService() bool { return q.Old.ServiceARN != q.Settings.ServiceARN }

// ownService returns the stack's resource for a service's ARN, and fails if it has none.
func ownService(ctx context.Context, r Reader, arn string) (awsclient.Resource, error) {
	listed, err := r.List(ctx)
	if err != nil {
		return awsclient.Resource{}, err
	}
	for _, resource := range listed {
		if resource.Type == template.ServiceType && resource.PhysicalID == arn {
			return resource, nil
		}
	}
	return awsclient.Resource{}, foreignServiceError(arn)
}

func inPlace(q Request, current *awsclient.Service) HandoffObservation {
	facts := count.Facts{Live: current.Count(), OldInitial: q.Old.Initial}
	return HandoffObservation{Facts: count.HandoffFacts{Facts: facts}, Service: current}
}

// observeWithoutWrite observes for a handoff that will write nothing, and reads the count only to report it.
func observeWithoutWrite(ctx context.Context, r Reader, q Request) HandoffObservation {
	return inPlace(q, tryService(ctx, r, q.Settings.ServiceARN, q.newClusterFirst()))
}

// tryService returns nil for a service that is not active, or cannot be read at once.
func tryService(ctx context.Context, r Reader, arn string, clusters []string) *awsclient.Service {
	var found *awsclient.Service
	r.Try(ctx, func(ctx context.Context, once Reader) (err error) {
		found, err = once.Service(ctx, placesOf(arn, clusters))
		return err
	})
	return found
}
