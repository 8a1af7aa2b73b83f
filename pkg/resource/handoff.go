package resource

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// handOff serves Custom::DesiredCountHandoff: it raises a service that has just appeared,
// and holds CloudFormation back from deleting its predecessor until the tasks run.
func (h *Handler) handOff(waitCtx context.Context, r *request, result *outcome) (err error) {
	ctx, cancel := context.WithTimeout(waitCtx, r.budget.toDecide())
	defer cancel()
	result.listed.PhysicalID, result.service = r.settings.ServiceARN, live.AddressOf(r.settings.ServiceARN)
	stackCtx, cancel := halfOf(ctx)
	defer cancel()
	var unreadable error
	result.stack, unreadable = h.aws.Stack(stackCtx, r.StackID)
	// The service is in the cluster that the properties name now, so the old one comes last.
	current, err := h.aws.Find(ctx, r.settings.ServiceARN, r.clusters(true)...)
	if result.stack.RollingBack() || unreadable != nil && h.returnsToOlder(ctx, r, current) {
		result.Decision = handoffRollback(r.settings, current)
		return nil
	}
	sameService := r.old.ServiceARN == r.settings.ServiceARN
	switch {
	case unreadable != nil && !sameService:
		return unreadable
	case err != nil:
		return err
	case current == nil:
		return fmt.Errorf("service %s is not active; set ServiceArn to a Ref of the service", result.service.Name)
	case service.IsDaemon(current.Properties):
		return daemonError(current.Name)
	}
	result.service = current.Address
	result.Decision = count.Decision{Action: count.Update, Count: current.Desired, Reason: "The service is not new, and keeps its live count."}
	if !result.stack.Deploying() || sameService {
		return nil
	}
	candidates, isNew, err := h.observeArrival(ctx, r)
	if !isNew {
		return err
	}
	predecessor, err := h.largestService(ctx, r, candidates)
	var minimum *int
	if predecessor != nil && r.settings.OnReplacement == count.Minimum {
		minimum, err = h.aws.Minimum(ctx, predecessor.Address)
	}
	if err != nil {
		return err
	}
	rule := func(current int) count.Decision {
		return count.Handoff(r.settings.Settings, count.Facts{Predecessor: predecessor.Count(), LiveMinimum: minimum}, current)
	}
	if err := h.raise(ctx, r, rule, result); err != nil || predecessor == nil {
		return err
	}
	return h.awaitTasks(waitCtx, r, result)
}

// returnsToOlder recognises the rollback of a replacement without CloudFormation's help.
func (h *Handler) returnsToOlder(ctx context.Context, r *request, current *live.Service) bool {
	left, _ := h.aws.Find(ctx, r.old.ServiceARN, r.clusters(false)...)
	return current != nil && left != nil && current.Created.Before(left.Created)
}

// handoffRollback cannot fail: nothing depends on its count, and a failure would stop the rollback.
func handoffRollback(settings wiring.Settings, current *live.Service) count.Decision {
	d := count.Decide(settings.Settings, count.Facts{RollingBack: true, Live: current.Count()})
	if current == nil {
		d.Reason = "The deploy is rolling back and the service could not be read, so nothing was written and this is not its live count."
	}
	return d
}

// observeArrival confirms that the service is this stack's, and returns whether this deploy
// brought it, and the resources that it may take over from.
func (h *Handler) observeArrival(ctx context.Context, r *request) (candidates []live.Resource, isNew bool, err error) {
	resources, err := h.aws.Resources(ctx, r.StackID)
	if err != nil {
		return nil, false, err
	}
	arn, all := r.settings.ServiceARN, slices.Collect(maps.Values(resources))
	own := slices.IndexFunc(all, func(resource live.Resource) bool {
		return resource.PhysicalID == arn && resource.Type == template.ServiceType
	})
	if own < 0 {
		return nil, false, fmt.Errorf("service %s is not a resource of this stack, and a handoff writes to no other; put this resource in the service's own stack", service.Name(arn))
	}
	outgoing := r.old.ServiceARN
	if r.RequestType == cfn.RequestCreate {
		events, err := h.aws.Events(r.StackID).OfDeploy(ctx, all[own].LogicalID)
		if len(events) == 0 {
			return nil, false, err
		}
		// A deploy that adds the handoff may also replace the service.
		if !strings.HasPrefix(events[0].Status, "CREATE_") {
			if outgoing = cmp.Or(events[0].PhysicalID, arn); outgoing == arn {
				return nil, false, nil
			}
		}
	}
	candidates = []live.Resource{{Type: template.ServiceType, PhysicalID: outgoing}}
	for _, id := range r.settings.PreviousLogicalIDs {
		if resources[id].PhysicalID != arn {
			candidates = append(candidates, resources[id])
		}
	}
	return candidates, true, nil
}

// raise reads the count before every try, so that a retry cannot lower what another has raised.
func (h *Handler) raise(ctx context.Context, r *request, rule func(current int) count.Decision, result *outcome) error {
	for once := h.aws.Attempts(1); ; r.budget.clock.Sleep(pollInterval) {
		current, err := h.activeService(ctx, result.service)
		if err != nil {
			return err
		}
		if result.Decision = rule(current.Desired); result.Count == current.Desired {
			return nil
		}
		if h.options.ReadOnly {
			return fmt.Errorf("cannot raise service %s to %d: the provider is read-only; deploy it with ReadOnly=false, or use %s", current.Name, result.Count, wiring.AttributeType)
		}
		if err = once.SetCount(ctx, result.service, result.Count); !live.Transient(err) || r.budget.elapsed()+pollInterval >= r.budget.toDecide() {
			return err
		}
	}
}

func (h *Handler) awaitTasks(ctx context.Context, r *request, result *outcome) error {
	const interval = 3 * time.Second
	for raised := result.Count; ; r.budget.clock.Sleep(interval) {
		current, err := h.activeService(ctx, result.service)
		if err != nil {
			return err
		}
		wanted := min(raised, current.Desired)
		if result.Count = current.Desired; current.Running >= wanted {
			return nil
		}
		if r.budget.elapsed()+interval >= r.budget.toWait() {
			return fmt.Errorf("service %s has %d of %d tasks running after %s, so the old service stays; fix the cause and deploy again. ECS's latest event: %s",
				current.Name, current.Running, wanted, r.budget.elapsed().Round(time.Second), cmp.Or(current.LatestEvent, "none"))
		}
	}
}

func (h *Handler) activeService(ctx context.Context, address live.Address) (*live.Service, error) {
	current, err := h.aws.Service(ctx, address)
	if current == nil && err == nil {
		err = fmt.Errorf("service %s was deleted during the deploy", address.Name)
	}
	return current, err
}
