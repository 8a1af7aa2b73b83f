package resource

import (
	"context"

	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/resource/observe"
)

// desiredCount serves Custom::DesiredCount. An ordinary update takes two round trips: the
// stack and its resource side by side, then the service.
func (h *Handler) desiredCount(ctx context.Context, r *request) outcome {
	aws := h.reader(r)
	stack, own, err := aws.StackAndResource(ctx, r.Settings.ServiceLogicalID)
	result := newOutcome(stack, own)
	if err != nil {
		return result.failed(err)
	}

	if !stack.RollingBack() {
		seen, err := observe.Attribute(ctx, aws, r.Request, own, stack.Tags)
		if err != nil {
			return result.failed(err)
		}
		return result.decidedOn(r, seen)
	}

	seen, err := aws.Rollback(ctx, r.Request, stack, own)
	if err != nil {
		return result.failed(err)
	}
	if seen.InPlace {
		result.guard = newGuard(h.aws, r, own, seen, h.options)
	}
	return result.decidedOn(r, seen.Observation)
}

func (o outcome) decidedOn(r *request, seen observe.Observation) outcome {
	if seen.Service != nil {
		o.seen.Service = seen.Service.Address
	}
	o.seen.noteCounts(r.Settings.Settings, seen.Facts, seen.Service)
	o.seen.notePassedOver(seen.PassedOver)
	return o.decided(count.Decide(r.Settings.Settings, seen.Facts))
}
