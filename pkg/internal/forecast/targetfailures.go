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
	case t.isRegisteredAnew() && t.stack.app.owners[running.Address].stack != nil:
		holder := t.stack.app.owners[running.Address]
		return fmt.Sprintf("it is created while %s still holds the service's one target; keep that logical id", holder.stack.name(holder.resource.ID))
	case !t.replacement.Possible() && registered == nil:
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
	for _, s := range t.stack.app.stacks {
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
