package resource

import (
	"context"
	"fmt"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/observe"
)

// handOff serves Custom::DesiredCountHandoff: it raises a service that has just appeared,
// and holds CloudFormation back from deleting its predecessor until the tasks run.
func (h *Handler) handOff(ctx context.Context, r *request) outcome {
	aws := observe.NewAWS(h.aws, r.StackID)
	arn := r.Settings.ServiceARN
	result := outcome{listed: live.Resource{PhysicalID: arn}, service: live.AddressOf(arn)}

	stack, rollingBack, err := readDirection(ctx, aws, r)
	if err != nil {
		return result.failed(err)
	}
	result.stack = stack
	if rollingBack {
		// Nothing depends on this count, and a failure would stop the rollback.
		current, _ := observe.Find(live.Once(ctx), aws.Hasty(), arn, r.NewClusterFirst())
		return result.decided(leaveAlone(r, current, count.Rollback))
	}

	mayWrite := stack.Deploying() && r.mayNeedRaise()
	if mayWrite {
		result.listed, err = aws.OwnService(ctx, arn)
		if err != nil {
			return result.failed(err)
		}
	}
	current, err := observe.Find(ctx, aws, arn, r.NewClusterFirst())
	if err != nil {
		return result.failed(err)
	}
	if current == nil && mayWrite && result.listed.Updated.After(stack.Started) {
		return result.failed(deletedError(result.service))
	}
	if current == nil {
		return result.decided(leaveAlone(r, nil, count.Update))
	}
	result.service = current.Address
	if !mayWrite && r.editIsMetBy(current) {
		return result.decided(r.decideInPlace(current))
	}
	if !mayWrite && r.mayNeedRaise() {
		return result.decided(leaveAlone(r, current, count.Update))
	}

	var arrival observe.Arrival
	if mayWrite {
		arrival = aws.Arrival(ctx, r.Request, stack, result.listed, current)
	}
	seen, err := observe.Handoff(ctx, aws, r.Request, current, arrival)
	if err != nil {
		return result.failed(err)
	}
	job := raising{aws: aws, request: r, readOnly: h.options.ReadOnly, address: current.Address, facts: seen.Facts}
	decision, err := job.run(ctx)
	if err != nil {
		return result.failed(err)
	}
	return result.decided(decision)
}

// mayNeedRaise reports whether the request's properties leave room for a write.
func (r *request) mayNeedRaise() bool {
	return r.isOtherService() || r.AppliesEdit()
}

func (r *request) isOtherService() bool {
	return r.Old.ServiceARN != r.Settings.ServiceARN
}

// editIsMetBy reports whether the request only edits the count, and the service already has that many.
func (r *request) editIsMetBy(current *live.Service) bool {
	if current == nil || r.isOtherService() || !r.AppliesEdit() {
		return false
	}
	return r.decideInPlace(current).Count == current.Desired
}

// decideInPlace is the handoff's rule for a service that the deploy keeps.
func (r *request) decideInPlace(current *live.Service) count.Decision {
	facts := count.Facts{Live: current.Count(), OldInitial: r.Old.Initial}
	return count.Handoff(r.Settings.Settings, facts, current.Desired)
}

// readDirection reads the stack, and whether it is rolling back. Where the answer does not hang
// on CloudFormation's word, a failure to get it is no error, and the stack is then zero.
func readDirection(ctx context.Context, aws *observe.AWS, r *request) (stack live.Stack, rollingBack bool, err error) {
	stack, err = aws.Stack(live.Once(ctx), r.StackID)
	switch {
	case err == nil:
		return stack, stack.RollingBack(), nil
	case !r.mayNeedRaise():
		return live.Stack{}, false, nil
	}
	if r.IsUpdate {
		current, _ := observe.Find(live.Once(ctx), aws.Hasty(), r.Settings.ServiceARN, r.NewClusterFirst())
		switch {
		case r.editIsMetBy(current):
			return live.Stack{}, false, nil
		case returnsToOlder(ctx, aws, r, current):
			return live.Stack{}, true, nil
		}
	}
	stack, err = aws.Stack(ctx, r.StackID)
	return stack, stack.RollingBack(), err
}

// returnsToOlder recognises the rollback of a replacement without CloudFormation's help.
func returnsToOlder(ctx context.Context, aws *observe.AWS, r *request, current *live.Service) bool {
	left, _ := observe.Find(live.Once(ctx), aws.Hasty(), r.Old.ServiceARN, r.OldClusterFirst())
	return current != nil && left != nil && current.Created.Before(left.Created)
}

// leaveAlone is the answer of a handoff that writes nothing. current is nil if it was not found.
func leaveAlone(r *request, current *live.Service, action count.Action) count.Decision {
	d := count.Decide(r.Settings.Settings, count.Facts{RollingBack: action == count.Rollback, Live: current.Count()})
	d.Action = action
	if current == nil {
		d.Reason = "The service is not active or could not be read, so nothing was written and this is not its live count."
	}
	return d
}

func deletedError(address live.Address) error {
	return fmt.Errorf("service %s was deleted during the deploy; find out by whom, and deploy again", address.Name)
}
