package forecast

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// This file holds the reasons for which a scalable target cannot be deployed.

// failure says why the target cannot be registered or updated, or returns "".
func (t *target) failure() string {
	if fault := t.propertyFault(); fault != "" {
		return fault
	}
	if twin := t.twin(); twin != nil {
		return fmt.Sprintf("%s is a target for the same service, and a service can have only one; remove one of them", twin.name())
	}
	if !t.edit.Certain {
		return ""
	}
	return t.liveConflict()
}

// propertyFault says what is wrong with the target as it is written, or returns "".
func (t *target) propertyFault() string {
	if err := t.malformed(); err != nil {
		return err.Error()
	}
	if fault := t.newFault(); fault != "" {
		return fault
	}
	const countDimension = "ecs:service:DesiredCount"
	dimension := t.after.Get("ScalableDimension").Text()
	isForECS := t.after.Get("ServiceNamespace").Text() == "ecs"
	if isForECS && dimension != "" && dimension != countDimension {
		return fmt.Sprintf("its ScalableDimension is %q, and must be %s", dimension, countDimension)
	}
	for _, key := range []string{"MinCapacity", "MaxCapacity"} {
		capacity := template.At(t.after, key)
		if capacity == nil {
			return "it has no " + key
		}
		if fault := countFault(key, capacity); fault != "" {
			return fault
		}
	}
	if bounds, isKnown := rangeOf(t.after); isKnown && bounds.Min > bounds.Max {
		return fmt.Sprintf("its MinCapacity (%d) is above its MaxCapacity (%d)", bounds.Min, bounds.Max)
	}
	return ""
}

// liveConflict says what in the account keeps the target from being registered or updated, or returns "".
func (t *target) liveConflict() string {
	if t.row != nil && t.row.replacement.Possible() {
		followsNewService := t.replacement.Possible()
		if followsNewService || t.row.live != nil {
			return ""
		}
		return "it went with the service that was deleted outside the stack; give the new service another name"
	}
	running, registered := t.scaled()
	switch {
	case t.row == nil && running == nil:
		return t.noService()
	case t.row != nil && t.row.isGone:
		return "its service is not active in ECS; " + recreateRemedy
	case running == nil:
		return ""
	}
	holder, isHeld := t.stack.app.owners[running.Address]
	if isHeld && t.isRegisteredAnew() {
		return fmt.Sprintf("it is created while %s still holds the service's one target; keep that logical id", holder.name())
	}
	if registered == nil && !t.replacement.Possible() {
		return "it was deregistered outside the stack; give it a new logical id, so that it is registered again"
	}
	return ""
}

// twin returns an earlier target of the planned templates that is certainly for the same service, or nil.
func (t *target) twin() *target {
	isCertain := func(t *target) bool {
		return t.stack.doubt == "" && t.stack.presenceOf(t.stack.after.Resource(t.id)).doubt == ""
	}
	for _, other := range t.stack.app.targets {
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
	if t.stack.app.unseenStack() != nil {
		return ""
	}
	if t.astray != nil {
		return fmt.Sprintf("its ResourceId names %s in another cluster than the one it will run in; correct the cluster", t.astray.name())
	}
	mayBeIt := func(r *row) bool {
		if !r.isPlanned() || r.target != nil {
			return false
		}
		name := r.plannedName()
		return !template.Known(name) && !differ(tree.String(t.address.Name), name)
	}
	if t.address == (live.Address{}) || slices.ContainsFunc(t.stack.app.rows, mayBeIt) {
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
