package count

import "fmt"

// Handoff is the rule of Custom::DesiredCountHandoff for a service whose count is current:
// what Decide gives, but never less. For a service that has just appeared, f.Live is nil.
func Handoff(s Settings, f Facts, current int) Decision {
	if f.Live != nil {
		f.Live = &current
	}
	d := decideDeploy(s, f)
	// An edit only raises, also where the service's tasks are still its predecessor's.
	takesOver := f.Live == nil && f.Predecessor != nil
	if takesOver && AppliesEdit(s, f) {
		carried := s.replacement(*f.Predecessor, f.LiveMinimum).atMost(s.Maximum, "MaxCapacity")
		if carried.count > d.Count {
			d = carried.decision(Replace, "The service takes over from another")
		}
	}
	// The scalable target lifts a new service to its minimum at this same moment. A write of
	// less could land just after that, and lower the count.
	belowMinimum := s.Minimum != nil && d.Count < *s.Minimum
	if d.Count > current && belowMinimum {
		d = choice{*s.Minimum, "MinCapacity"}.decision(d.Action, "The service is new")
	}
	if d.Count < current {
		d = Decision{d.Action, current, fmt.Sprintf("The service already has %d, and a handoff never lowers it to %d.", current, d.Count)}
	}
	return explainIgnoredEdit(d, s, f)
}

// Undone is the rule of the rollback guard: whether a step from last to now is the rollback
// putting the stored count back. Any other change is someone else's, and stands.
func Undone(last, now int, stored *int) bool {
	mayBeStored := stored == nil || now == *stored
	return now < last && mayBeStored
}

// AtRisk reports whether a rollback to the stored count may take tasks from a service.
func AtRisk(live int, stored *int) bool {
	lowest := 0
	if stored != nil {
		lowest = *stored
	}
	return lowest < live
}
