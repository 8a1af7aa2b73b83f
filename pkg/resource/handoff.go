package resource

import (
	"context"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/resource/observe"
)

// handOff serves Custom::DesiredCountHandoff: it decides on the count of a service that has just
// appeared. The wait then raises it, and keeps CloudFormation from deleting a predecessor until the tasks serve.
func (h *Handler) handOff(ctx context.Context, r *request) outcome {
	aws := h.reader(r)
	seen, err := aws.Handoff(ctx, r.Request)
	seen.Own.PhysicalID = r.Settings.ServiceARN
	result := newOutcome(aws.Stack(), seen.Own)
	if err != nil {
		return result.failed(err)
	}
	if seen.Service != nil {
		result.seen.Service = seen.Service.Address
	}
	result.seen.noteCounts(r.Settings.Settings, seen.Facts.Facts, seen.Predecessor)
	result.seen.notePassedOver(seen.PassedOver)

	seen.Facts.ReadOnly = h.options.ReadOnly
	step := count.Handoff(r.Settings.Settings, seen.Facts)
	if step.Refusal != nil {
		return result.failed(step.Refusal)
	}
	result = result.decided(step.Decision)
	result.hasNoCount = seen.Service == nil
	if !step.Wait {
		return result
	}
	result.wait = newWait(ctx, r, sentAt(r, aws))
	result.wait.Wait = count.Wait{Settings: r.Settings.Settings, Facts: seen.Facts, Goal: step.Decision}
	result.wait.Seen = result.seen
	if seen.Predecessor != nil {
		result.wait.Predecessor = seen.Predecessor.Address
	}
	return result
}

// sentAt returns when CloudFormation sent the request, which may then have queued for a Lambda slot.
func sentAt(r *request, aws *observe.AWS) time.Time {
	own := aws.Listed(r.LogicalResourceID)
	awaitsAnswer := strings.HasSuffix(own.Status, "_IN_PROGRESS") && own.Updated.Before(r.budget.start)
	if awaitsAnswer {
		return own.Updated
	}
	return r.budget.start
}
