package count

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
