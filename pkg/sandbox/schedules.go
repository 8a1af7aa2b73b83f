package sandbox

import (
	"cmp"
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file keeps a target's scheduled actions. None of them runs: SetRange stands in for that.

// scheduleHandler handles a scheduled action that is a resource of its own.
type scheduleHandler struct{ registeredHandler }

func (h scheduleHandler) create(r *resource) error {
	r.physicalID = h.generatedName(r)
	return h.update(r, nil)
}

func (h scheduleHandler) update(r, _ *resource) error {
	h.targetOf(r.properties).schedules.set(r.properties.Get("ScheduledActionName").Text(), r.properties)
	return nil
}

func (h scheduleHandler) delete(r *resource) {
	h.targetOf(r.properties).schedules.remove(r.properties.Get("ScheduledActionName").Text())
}

// reschedule exchanges the actions that a target's resource lists, and leaves any others.
func (t *scalableTarget) reschedule(actions *tree.Node) {
	for _, action := range t.listed.Items() {
		t.schedules.remove(action.Get("ScheduledActionName").Text())
	}
	for _, action := range actions.Items() {
		t.schedules.set(action.Get("ScheduledActionName").Text(), action)
	}
	t.listed = actions
}

// Schedules returns the names of a service's scheduled actions that would run on some day, if they recur.
func (s *Sandbox) Schedules(service Service, day time.Time) (running, suspended []string) {
	defer s.lock()()
	target := cmp.Or(s.targets.get(service.targetID()), &scalableTarget{})
	for _, name := range target.schedules.keys {
		start, _ := time.Parse(time.RFC3339, target.schedules.get(name).Get("StartTime").Text())
		end, _ := time.Parse(time.RFC3339, target.schedules.get(name).Get("EndTime").Text())
		if !day.Before(start) && (end.IsZero() || !day.After(end)) {
			running = append(running, name)
		}
	}
	if target.suspends("ScheduledScalingSuspended") {
		return nil, running
	}
	return running, nil
}

func (s *Sandbox) describeScheduledActions(in *tree.Node) (*tree.Node, *apiError) {
	target := s.targetOf(in)
	names, next := page(target.schedules.keys, in.Get("NextToken").Text(), s.options.PageSize)
	var actions []*tree.Node
	for _, name := range names {
		described := target.schedules.get(name).With("ResourceId", in.Get("ResourceId"))
		actions = append(actions, onTheWire(reflect.TypeFor[types.ScheduledAction](), described))
	}
	return tree.Pair("ScheduledActions", tree.NewList(actions...)).With("NextToken", optional(next)), nil
}
