package observe

import (
	"context"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/template"
)

// mostCalls is the CloudFormation calls that a request may make, however large or old the stack.
const mostCalls = 10

// OwnService returns the stack's resource for a service's ARN, and fails if it has none.
func (a *AWS) OwnService(ctx context.Context, arn string) (live.Resource, error) {
	listed, err := a.list(ctx)
	if err != nil {
		return live.Resource{}, err
	}
	for _, resource := range listed {
		if resource.Type == template.ServiceType && resource.PhysicalID == arn {
			return resource, nil
		}
	}
	return live.Resource{}, ForeignServiceError(arn)
}

// Arrival works out how a handoff's service came to be there. own is the stack's resource for it.
func (a *AWS) Arrival(ctx context.Context, q Request, stack live.Stack, own live.Resource, current *live.Service) Arrival {
	if q.IsUpdate {
		return Arrival{New: q.Old.ServiceARN != q.Settings.ServiceARN, Outgoing: q.Old.ServiceARN}
	}
	isNew := stack.Status == "CREATE_IN_PROGRESS" || current.Created.After(stack.Started)
	if isNew && strings.HasPrefix(own.Status, "CREATE_") {
		return Arrival{New: true}
	}
	// Only the events know what a deploy that adds the handoff has replaced, and what an earlier
	// attempt made with rollback disabled. Without them the service is no worse off than unwired.
	a.events.Limit(mostCalls - 1 - listPages)
	ctx, cancel := live.Briefly(ctx)
	defer cancel()
	change, _ := a.events.Change(ctx, own)
	return Arrival{New: isNew || change.Created, Outgoing: change.Outgoing}
}
