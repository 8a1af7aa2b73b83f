package checks

import (
	"cmp"
	"fmt"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about the range of a scalable target.

// rangeEdit is a target's planned range, beside what it takes the place of. A range is nil where
// there is none, or it is not known.
type rangeEdit struct {
	*services.Target
	running                    *awsclient.Service
	current, declared, planned *awsclient.Range
}

// rangeEditOf follows a service through a rename, and through one of its target.
func rangeEditOf(t *services.Target) rangeEdit {
	edit := rangeEdit{Target: t, running: t.Running, current: t.Registered, declared: services.RangeOf(t.Before), planned: services.RangeOf(t.After)}
	if t.Service != nil && t.Service.Takeover.Outgoing != nil {
		old := t.Service.Takeover.Outgoing
		edit.running = old.Live.Service
		edit.current = old.Live.Range
		edit.declared = cmp.Or(services.RangeOf(old.Live.Target), edit.declared)
	}
	return edit
}

func rangeReset(e rangeEdit) notes {
	if e.planned == nil || e.declared == nil || e.current == nil || *e.current == *e.declared {
		return nil
	}
	losesMaximum := e.planned.Max < min(e.running.Desired, e.current.Max)
	if e.planned.Min >= e.current.Min && !losesMaximum {
		return nil
	}
	keepLive := tell("deploy when the range is back, or put the live range in the template", set(e.Path, minCapacity, e.current.Min), set(e.Path, maxCapacity, e.current.Max))
	return say("a schedule or a person has moved the range of %s to %s, and the deploy will set it to %s while %d tasks run",
		e.Path, e.current, e.planned, e.running.Desired).prescribe(rewire(e.Service, keepLive)).
		inDoubtIf(!e.Edit.Certain)
}

func rangeCut(e rangeEdit) notes {
	tasks := e.running.Desired
	isReplaced := e.Service != nil && e.Service.Replacement.Certain // which is a replacement-drop
	isHeldUp := e.current != nil && tasks > 0 && tasks <= e.current.Min
	switch {
	case e.planned == nil:
		return say("%s is updated with a range that is not known, which may lower the count of %s from %d", e.Path, e.running.Name, tasks).inDoubt()
	case rangeReset(e) != nil:
		return nil
	case e.planned.Max < tasks && !isReplaced:
		return say("the range %s of %s lowers the count from %d to %d", e.planned, e.Path, tasks, e.planned.Max).
			prescribe(setBound(e.Target, "MaxCapacity", roomFor(tasks, e.current))).inDoubtIf(!e.Edit.Certain)
	case isHeldUp && e.planned.Min < tasks:
		return say("the minimum of %s holds the count at %d, and the deploy lowers it to %d", e.Path, tasks, e.planned.Min).
			prescribe(setBound(e.Target, "MinCapacity", e.current.Min)).mild()
	}
	return nil
}

// roomFor returns a maximum that holds a service's tasks, and that takes no room from its live range.
func roomFor(tasks int, current *awsclient.Range) int {
	if current == nil {
		return tasks
	}
	return max(tasks, current.Max)
}

// setBound says to edit one end of a range. t is nil for a target that is declared elsewhere.
func setBound(t *services.Target, bound string, tasks int) remedy {
	if t == nil {
		return tell(fmt.Sprintf("set the %s of its scalable target to %d", bound, tasks))
	}
	return rewire(t.Service, tell(fmt.Sprintf("set the %s of %s to %d", bound, t.Path, tasks), set(t.Path, bound, tasks)))
}
