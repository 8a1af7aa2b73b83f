package forecast

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file holds the findings about capacity that is lost through a scalable target.

// isScaledAfter reports whether the service will have a scalable target, declared here or elsewhere.
func (r *row) isScaledAfter() bool {
	if r.target != nil {
		return true
	}
	if r.Range == nil || r.live == nil || r.replacement.Certain {
		return false
	}
	holder, isOurs := r.stack.app.owners[r.live.Address]
	return !isOurs || holder.mayStay()
}

// mayStay reports whether a target that no planned resource declares may stay registered.
func (o owner) mayStay() bool {
	if o.stack.keeps(o.resource.ID) {
		planned := o.stack.change(o.stack.after.Resource(o.resource.ID))
		return !planned.properties["ResourceId"].Certain
	}
	return o.stack.mayStillDeclare(o.resource.ID) != "" || o.stack.retains(o.resource)
}

// rangeAfter returns the range of the service's target after the deploy, or nil if it has none that is known.
func (r *row) rangeAfter() *live.Range {
	if !r.isScaledAfter() {
		return nil
	}
	if r.target == nil || !r.target.edit.Possible() {
		return r.Range
	}
	if bounds, isKnown := rangeOf(r.target.after); isKnown {
		return &bounds
	}
	return nil
}

func checkScalingLost(r *row) []Finding {
	outgoing := r.outgoing()
	if outgoing == nil || outgoing.Range == nil {
		return nil
	}
	wasWired := r.wiringBefore() == wiring.Attribute || r.wiringBefore() == wiring.Handoff
	switch {
	case !r.isScaledAfter() && r.replacement.Certain:
		return scalingLost.say("the new service will have no scalable target, as the one of %s does not follow it; "+
			"write the target's ResourceId with the service's cluster and its Name attribute", outgoing.live.Name)
	case !r.isScaledAfter():
		return scalingLost.say("the service's scalable target (%s) is removed, and nothing will scale it; if that is not meant, keep the target", r.Range)
	case r.target == nil && r.replacement.Possible():
		return scalingLost.say("if the service is replaced, its scalable target will not follow it; " +
			"declare the target in this stack, with the service's Name attribute in its ResourceId")
	case wasWired && !r.helperFails() && (r.Wiring == wiring.Fixed || r.Wiring == wiring.LeftOut):
		return scalingLost.say("the service is autoscaled, and drops out of Headcount's wiring; if that is not meant, %s", howToWire(r))
	}
	return nil
}

// removedTargets is scaling-lost for the services that no planned template holds.
func (a *application) removedTargets() []Finding {
	var findings []Finding
	for address, holder := range a.owners {
		// A planned service has its own finding, and a deleted one needs no target.
		isCovered := slices.ContainsFunc(a.rows, func(r *row) bool { return r.runsAt(address) && !r.retained })
		isTakenOver := slices.ContainsFunc(a.targets, func(t *target) bool { return t.address == address })
		if isCovered || isTakenOver || holder.mayStay() {
			continue
		}
		registered, err := a.snap.Ranges.Get(address)
		holder.stack.fail(err)
		if registered != nil {
			findings = append(findings, scalingLost.say("%s no longer scales service %s in cluster %s, and nothing else will; "+
				"if that is not meant, keep the target", holder.name(), address.Name, address.Cluster)...)
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Message, b.Message) })
	return findings
}

// check returns the findings about a target that the deploy may register or update.
func (t *target) check() []Finding {
	if !t.edit.Possible() {
		return nil
	}
	if failure := t.failure(); failure != "" {
		return willFail.say("%s will fail: %s", t.name(), failure)
	}
	return slices.Concat(t.registeredElsewhere(), t.lowers())
}

// scaled returns the live service that the target is for, and its live range. Either may be nil.
func (t *target) scaled() (*live.Service, *live.Range) {
	if t.row != nil {
		return t.row.live, t.row.Range
	}
	if t.address == (live.Address{}) {
		return nil, nil
	}
	running, serviceErr := t.stack.app.snap.Services.Get(t.address)
	bounds, rangeErr := t.stack.app.snap.Ranges.Get(t.address)
	t.stack.fail(cmp.Or(serviceErr, rangeErr))
	return running, bounds
}

// lowers is range-reset and range-cut.
func (t *target) lowers() []Finding {
	running, current := t.scaled()
	if running == nil {
		return nil
	}
	planned, isKnown := rangeOf(t.after)
	if !isKnown {
		return rangeCut.say("%s is updated with a range that is not known, which may lower the count of %s from %d", t.name(), running.Name, running.Desired)
	}
	declared, wasKnown := rangeOf(t.before)
	wasMoved := current != nil && wasKnown && *current != declared
	cutsCount := planned.Max < running.Desired
	losesMinimum := wasMoved && planned.Min < current.Min
	losesMaximum := wasMoved && cutsCount && planned.Max < current.Max
	isReplaced := t.row != nil && t.row.replacement.Certain // which is a replacement-drop
	switch {
	case losesMinimum || losesMaximum:
		return rangeReset.say("a schedule or a person has moved the range of %s to %s, and the deploy will set it to %s while %d tasks run; "+
			"deploy when the range is back, or put the live range in the template", t.name(), current, planned, running.Desired)
	case cutsCount && !isReplaced:
		return rangeCut.say("the range %s of %s lowers the count from %d to %d; if that is not meant, raise MaxCapacity",
			planned, t.name(), running.Desired, planned.Max)
	}
	return nil
}
