package observe

import (
	"context"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
)

// Arrival is how the service of a handoff came to be there.
type Arrival struct {
	New      bool   // this deploy made it
	Outgoing string // the ARN of the service that it replaces under the same logical id, if any
}

// Handoff observes for a Custom::DesiredCountHandoff in a deploy that is going forward. current is
// its service. The Observation's is the predecessor, if the service is new and has one.
func Handoff(ctx context.Context, r Reader, q Request, current *live.Service, arrival Arrival) (Observation, error) {
	if service.IsDaemon(current.Properties) {
		return Observation{}, daemonError(current.Name)
	}
	if !arrival.New {
		return Observation{Facts: count.Facts{Live: current.Count(), OldInitial: q.Old.Initial}}, nil
	}
	named, err := r.Resources(ctx, q.Settings.PreviousLogicalIDs)
	if err != nil {
		return Observation{}, err
	}
	candidates := []live.Resource{{Type: template.ServiceType, PhysicalID: arrival.Outgoing}}
	for _, resource := range named {
		if resource.PhysicalID != q.Settings.ServiceARN {
			candidates = append(candidates, resource)
		}
	}
	return takeOver(ctx, r, q, candidates)
}
