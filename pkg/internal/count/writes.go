package count

import "fmt"

// Handoff is the rule of Custom::DesiredCountHandoff for a service that has just appeared
// at the count current: what Decide gives a service that is yet to come, but never less.
func Handoff(s Settings, predecessor, liveMinimum *int, current int) Decision {
	d := Decide(s, Facts{Predecessor: predecessor, LiveMinimum: liveMinimum})
	// The scalable target lifts the service to its minimum at this same moment. A write of
	// less could land just after that, and lower the count.
	if d.Count > current && s.Minimum != nil && *s.Minimum > d.Count {
		d = choice{*s.Minimum, "MinCapacity"}.decision(d.Action, "The service is new")
	}
	if current > d.Count {
		return Decision{d.Action, current, fmt.Sprintf("The new service already has %d, and a handoff never lowers it to %d.", current, d.Count)}
	}
	return d
}

// Undone is the rule of the rollback guard: whether a step from last to now is the rollback
// putting the stored count back. Any other change is someone else's, and stands.
func Undone(last, now int, stored *int) bool {
	return now < last && (stored == nil || now == *stored)
}
