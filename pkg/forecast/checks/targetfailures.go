package checks

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the reasons for which a scalable target cannot be deployed.

func targetFailures(f *services.Forecast) notes {
	var found notes
	for _, t := range f.Targets {
		if !t.Edit.Possible() {
			continue
		}
		failure := targetFailure(f, t).each(func(n *note) { n.problem = t.Path + " will fail: " + n.problem })
		if failure == nil {
			failure = append(registeredElsewhere(t), mayBeUpdatedInVain(t)...)
		}
		found = append(found, failure.at(t.Path).about(t.Service)...)
	}
	return found
}

// targetFailure says why the target cannot be registered or updated.
func targetFailure(f *services.Forecast, t *services.Target) notes {
	if fault := propertyFault(t); fault != "" {
		return say("%s", fault)
	}
	for _, other := range f.Targets {
		if areTwins(t, other) {
			return say("%s is a target for the same service, and a service can have only one", other.Path).prescribe(keepOneTwin(t, other))
		}
	}
	switch {
	case !t.Edit.Certain:
		return nil
	case t.Service == nil && t.Running == nil:
		return noService(f, t)
	}
	return liveConflict(t)
}

// propertyFault says what is wrong with the target as it is written, or returns "".
func propertyFault(t *services.Target) string {
	if t.Malformed != nil {
		return t.Malformed.Error()
	}
	if fault := t.NewFault(); fault != "" {
		return fault
	}
	for _, key := range []string{"MinCapacity", "MaxCapacity"} {
		if fault := countFault(key, t.After.Get(key)); fault != "" {
			return fault
		}
	}
	if bounds := services.RangeOf(t.After); bounds != nil && bounds.Min > bounds.Max {
		return fmt.Sprintf("its MinCapacity (%d) is above its MaxCapacity (%d)", bounds.Min, bounds.Max)
	}
	return ""
}

// areTwins reports whether a target is registered for a service that certainly has another in the planned templates.
func areTwins(t, other *services.Target) bool {
	sameRow := t.Service != nil && other.Service == t.Service
	sameAddress := t.Address != awsclient.Address{} && other.Address == t.Address
	return other != t && (sameRow || sameAddress) && t.IsRegisteredAnew() && t.Doubt == "" && other.Doubt == ""
}

// keepOneTwin prefers the target that is registered already. Otherwise each twin names the same one.
func keepOneTwin(t, other *services.Target) remedy {
	kept, removed := other, t
	if other.IsRegisteredAnew() && t.Path < other.Path {
		kept, removed = t, other
	}
	return tell("keep only "+kept.Path, set(removed.Path, "", ""))
}

// liveConflict says what in the account keeps the target from being registered or updated.
func liveConflict(t *services.Target) notes {
	mayBeForNewService := t.Service != nil && t.Service.Replacement.Possible()
	switch {
	case mayBeForNewService && !t.Replacement.Possible() && t.Running == nil:
		return say("it went with the service that was deleted outside the stack").advise("give the new service another name")
	case mayBeForNewService:
		return nil
	case t.Service != nil && t.Service.Live.IsGone:
		return say("its service is not active in ECS").advise(recreateRemedy)
	case t.Running == nil:
		return nil
	case t.Holder != "" && t.IsRegisteredAnew():
		return say("it is created while %s still holds the service's one target", t.Holder).advise("keep that logical id")
	case t.Registered == nil && !t.Replacement.Possible():
		// Under a new logical id it would be the same target, which the cleanup of the old one deregisters.
		return say("it was deregistered outside the stack").advise("first register it again with aws application-autoscaling register-scalable-target, and restore the policies that went with it")
	}
	return nil
}

func noService(f *services.Forecast, t *services.Target) notes {
	switch {
	case slices.ContainsFunc(f.Stacks, func(stack *services.Stack) bool { return stack.Unseen != "" }):
		return nil // a service that could not be seen may be about to get this address
	case t.Astray != nil:
		return say("its ResourceId names %s in another cluster than the one it will run in", t.Astray.Path).advise("correct the cluster")
	case t.Address == (awsclient.Address{}) || t.MayMatch:
		return nil
	}
	return say("there is no service %s in cluster %s", t.Address.Name, t.Address.Cluster).advise("correct its ResourceId")
}

func mayBeUpdatedInVain(t *services.Target) notes {
	if t.Edit.Certain || t.Service == nil || !t.Service.Live.IsGone || t.Service.Replacement.Possible() {
		return nil
	}
	return say("%s may fail: its service is not active in ECS, and it may be updated (%s)", t.Path, t.Edit.Doubt).advise(recreateRemedy).mild()
}

// registeredElsewhere is only a warning: AWS does not say whether a stack can take over a target that none owns.
func registeredElsewhere(t *services.Target) notes {
	isForNewService := t.Service != nil && t.Service.Replacement.Certain
	mayBeItsOwn := !t.IsNew && t.Service != nil && t.Service.Replacement.Possible()
	if t.Registered == nil || !t.IsRegisteredAnew() || isForNewService || mayBeItsOwn {
		return nil
	}
	return say("%s may fail: the service already has a scalable target, which is not this resource", t.Path).
		advise("import that one, or remove it first").mild()
}
