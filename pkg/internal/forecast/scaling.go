package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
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
	o, isOurs := r.s.app.owners[r.live.Address]
	return !isOurs || o.mayStay()
}

// mayStay reports whether a target that no planned resource declares may stay registered.
func (o owner) mayStay() bool {
	if o.s.keeps(o.resource.ID) {
		return !o.s.change(o.s.after.Resource(o.resource.ID)).properties["ResourceId"].Certain
	}
	return o.s.mayStillDeclare(o.resource.ID) != "" || o.s.retains(o.resource)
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

// removedTargets is scaling-lost for the services of other stacks.
func (a *application) removedTargets() []Finding {
	var findings []Finding
	for address, o := range a.owners {
		hasRow := slices.ContainsFunc(a.rows, func(r *row) bool { return r.live != nil && r.live.Address == address })
		isTakenOver := slices.ContainsFunc(a.targets, func(t *target) bool { return t.address == address })
		if hasRow || isTakenOver || o.mayStay() {
			continue
		}
		registered, err := a.snap.Ranges.Get(address)
		o.s.fail(err)
		if registered != nil {
			findings = append(findings, scalingLost.say("%s no longer scales service %s in cluster %s, and nothing else will; "+
				"if that is not meant, keep the target", o.s.name(o.resource.ID), address.Name, address.Cluster)...)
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
	running, serviceErr := t.s.app.snap.Services.Get(t.address)
	bounds, rangeErr := t.s.app.snap.Ranges.Get(t.address)
	t.s.fail(cmp.Or(serviceErr, rangeErr))
	return running, bounds
}

// failure says why the target cannot be registered or updated, or returns "".
func (t *target) failure() string {
	if err := t.malformed(); err != nil {
		return err.Error()
	}
	if fault := t.newFault(); fault != "" {
		return fault
	}
	if bounds, isKnown := rangeOf(t.after); isKnown && bounds.Min > bounds.Max {
		return fmt.Sprintf("its MinCapacity (%d) is above its MaxCapacity (%d)", bounds.Min, bounds.Max)
	}
	if twin := t.twin(); twin != nil {
		return fmt.Sprintf("%s is a target for the same service, and a service can have only one; remove one of them", twin.name())
	}
	running, registered := t.scaled()
	isForNewService := t.row != nil && t.row.replacement.Possible()
	switch {
	case !t.edit.Certain:
		return ""
	case isForNewService && (t.replacement.Possible() || t.row.live != nil):
		return ""
	case isForNewService:
		return "it went with the service that was deleted outside the stack; give the new service another name"
	case t.row == nil && running == nil:
		return t.noService()
	case t.row != nil && t.row.isGone:
		return "its service is not active in ECS; " + recreateRemedy
	case running == nil:
		return ""
	case t.isRegisteredAnew() && t.s.app.owners[running.Address].s != nil:
		o := t.s.app.owners[running.Address]
		return fmt.Sprintf("it is created while %s still holds the service's one target; keep that logical id", o.s.name(o.resource.ID))
	case !t.replacement.Possible() && registered == nil:
		return "it was deregistered outside the stack; give it a new logical id, so that it is registered again"
	}
	return ""
}

// twin returns an earlier target of the planned templates that is certainly for the same service, or nil.
func (t *target) twin() *target {
	isCertain := func(t *target) bool { return t.s.doubt == "" && t.s.presenceOf(t.s.after.Resource(t.id)).doubt == "" }
	for _, other := range t.s.app.targets {
		sameRow := t.row != nil && other.row == t.row
		sameAddress := t.address != live.Address{} && other.address == t.address
		isTwin := other != t && (sameRow || sameAddress)
		if isTwin && t.isRegisteredAnew() && isCertain(t) && isCertain(other) {
			return other
		}
	}
	return nil
}

func (t *target) noService() string {
	// A service that could not be seen may be about to get this address.
	for _, s := range t.s.app.stacks {
		if s.unseen != "" {
			return ""
		}
	}
	if t.astray != nil {
		return fmt.Sprintf("its ResourceId names %s in another cluster than the one it will run in; correct the cluster", t.astray.name())
	}
	mayBeIt := func(r *row) bool {
		return r.isPlanned() && r.target == nil && !differ(tree.String(t.address.Name), r.plannedName()) && !template.Known(r.plannedName())
	}
	if t.address == (live.Address{}) || slices.ContainsFunc(t.s.app.rows, mayBeIt) {
		return ""
	}
	return fmt.Sprintf("there is no service %s in cluster %s; correct its ResourceId", t.address.Name, t.address.Cluster)
}

// registeredElsewhere is only a warning: AWS does not say whether a stack can take over a target that none owns.
func (t *target) registeredElsewhere() []Finding {
	_, registered := t.scaled()
	isForNewService := t.row != nil && t.row.replacement.Certain
	mayBeItsOwn := !t.isNew && t.row != nil && t.row.replacement.Possible()
	if registered == nil || !t.isRegisteredAnew() || isForNewService || mayBeItsOwn {
		return nil
	}
	return willFail.mild().say("%s may fail: the service already has a scalable target, which is not this resource; "+
		"import that one, or remove it first", t.name())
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
	switch {
	case wasMoved && (planned.Min < current.Min || (cutsCount && planned.Max < current.Max)):
		return rangeReset.say("a schedule or a person has moved the range of %s to %s, and the deploy will set it to %s while %d tasks run; "+
			"deploy when the range is back, or put the live range in the template", t.name(), current, planned, running.Desired)
	case cutsCount && (t.row == nil || !t.row.replacement.Certain):
		return rangeCut.say("the range %s of %s lowers the count from %d to %d; if that is not meant, raise MaxCapacity",
			planned, t.name(), running.Desired, planned.Max)
	}
	return nil
}
