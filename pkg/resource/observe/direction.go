package observe

import (
	"context"

	"github.com/headcount/headcount/pkg/count"
)

// Handoff observes for a Custom::DesiredCountHandoff, whichever way the deploy is going. It does
// without reading the stack where it can, since a failure may stop a rollback.
func (a *AWS) Handoff(ctx context.Context, q Request) (HandoffObservation, error) {
	settle := a.adoption
	if q.IsUpdate {
		settle = a.updateWithoutStack
	}
	seen, isSettled, err := settle(ctx, q)
	if isSettled || err != nil {
		return seen, err
	}
	if a.stack.Deploying() {
		return Handoff(ctx, a, q)
	}
	seen = observeWithoutWrite(ctx, a, q)
	seen.Facts.RollingBack = a.stack.RollingBack()
	seen.Facts.IsLate = q.mayRaise()
	return seen, nil
}

// updateWithoutStack settles an Update where the stack cannot be read at once, and is not needed. Otherwise it reads the stack.
func (a *AWS) updateWithoutStack(ctx context.Context, q Request) (seen HandoffObservation, isSettled bool, err error) {
	hasStack := a.try(ctx, func(ctx context.Context, once *AWS) error { return once.readStack(ctx) })
	if hasStack || !q.mayRaise() {
		return HandoffObservation{}, false, nil
	}
	seen, isSettled = a.needsNoWrite(ctx, q)
	if isSettled {
		return seen, true, nil
	}
	return HandoffObservation{}, false, a.readStack(ctx)
}

// needsNoWrite finds the two requests that ECS alone shows to need no write: an edit of the
// count that is already met, and the rollback of a replacement.
func (a *AWS) needsNoWrite(ctx context.Context, q Request) (seen HandoffObservation, isSettled bool) {
	seen = observeWithoutWrite(ctx, a, q)
	if seen.Service == nil {
		return HandoffObservation{}, false
	}
	if !q.namesOtherService() {
		return seen, !count.Handoff(q.Settings.Settings, seen.Facts).Raise
	}
	left := tryService(ctx, a, q.Old.ServiceARN, q.oldClusterFirst())
	seen.Facts.RollingBack = left != nil && seen.Service.Created.Before(left.Created)
	return seen, seen.Facts.RollingBack
}
