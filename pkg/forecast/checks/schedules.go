package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about how high a target's range goes, as its schedules move it.

const (
	minCapacity = "MinCapacity"
	maxCapacity = "MaxCapacity"
)

// raiseLost covers a range that no longer goes as high as it did, either soon or once some schedules have ended.
func raiseLost(a *services.Autoscaling) notes {
	setsAtFirst := func(side services.Ways, bound string) []int { return side.SetsAsStarts(a.After, bound) }
	for _, sets := range []func(services.Ways, string) []int{setsAtFirst, services.Ways.SetsInTheEnd} {
		before := sets(a.Before, maxCapacity)
		after := sets(a.After, maxCapacity)
		if before == nil && a.Declared != nil {
			before = []int{a.Declared.Max}
		}
		// As with the target's own maximum, a lower one may do. Only the count of a range that is open shows that.
		leavesRoom := a.Live != nil && falls(before, after) && a.Live.Max == slices.Max(before) && slices.Max(after) > a.Running.Desired
		if falls(before, after) && (!leavesRoom || !isOnlyAdjusted(before, after)) {
			return neverRaised(a, maxCapacity, before, after)
		}
		before = sets(a.Before, minCapacity)
		after = sets(a.After, minCapacity)
		if varies(before) && falls(before, after) && !isOnlyAdjusted(before, after) {
			return neverRaised(a, minCapacity, before, after)
		}
	}
	return nil
}

func falls(before, after []int) bool {
	return len(before) > 0 && len(after) > 0 && slices.Max(after) < slices.Max(before)
}

func varies(values []int) bool { return len(values) > 0 && slices.Max(values) > slices.Min(values) }

func isOnlyAdjusted(before, after []int) bool {
	return len(after) >= len(before) && slices.Max(after) > slices.Min(before)
}

func neverRaised(a *services.Autoscaling, bound string, before, after []int) notes {
	problem := fmt.Sprintf("a schedule lowers %s to %d, and none raises it to %d again", bound, slices.Max(after), slices.Max(before))
	if ended, isFound := newlyHindered(a, services.Scheduled, services.Ended); isFound {
		problem += ", as " + nameOf(ended) + " will not run any more"
	}
	if repeated, isFound := newlyHindered(a, services.Scheduled, services.Repeated); isFound {
		return say("%s, as %s is written over by another of that name", problem, nameOf(repeated)).advise("give each schedule a name of its own")
	}
	return say("%s", problem).advise("keep or add a schedule that raises it, or remove the one that lowers it", keepScalers(a)...)
}

// pinned covers a maximum that stays at the count, to which the minimum may first raise that. One below that is a range-cut.
func pinned(a *services.Autoscaling) notes {
	if a.Planned == nil || a.Live == nil || a.Planned.Max != max(a.Running.Desired, a.Planned.Min) || a.After.Sets(maxCapacity) != nil {
		return nil
	}
	highest := a.Declared.Max
	if scheduled := a.Before.Sets(maxCapacity); scheduled != nil {
		highest = slices.Max(scheduled)
	}
	highest = max(highest, a.Live.Max)
	if highest <= a.Planned.Max {
		return nil
	}
	return say("the maximum falls from %d to the %d tasks that will run, so the service cannot scale out", highest, a.Planned.Max).
		prescribe(setBound(a.Target, maxCapacity, highest))
}

// raiseInDoubt covers schedules that change, and that are not all known.
func raiseInDoubt(a *services.Autoscaling) notes {
	isInDoubt := func(w services.Way) bool { return w.Doubt != "" }
	before := a.Before.Working(services.Scheduled)
	after := a.After.Working(services.Scheduled)
	all := slices.Concat(before, after)
	i := slices.IndexFunc(all, isInDoubt)
	mayHaveRaised := slices.ContainsFunc(before, isInDoubt) || raises(before, nil)
	known := slices.DeleteFunc(slices.Clone(after), isInDoubt)
	keepsRaising := func(bound string) bool {
		return varies(known.SetsAsStarts(known, bound)) && varies(known.SetsInTheEnd(bound))
	}
	stillRaises := keepsRaising(maxCapacity) || keepsRaising(minCapacity)
	if i < 0 || len(after) == 0 || !mayHaveRaised || stillRaises {
		return nil
	}
	return say("the schedules may no longer raise the range: %s", all[i].Doubt).advise("check them by hand").inDoubt()
}

// raises reports whether a schedule lifts a bound above what another sets, or above the range if that is given.
func raises(ways services.Ways, declared *awsclient.Range) bool {
	minimums := ways.Sets(minCapacity)
	maximums := ways.Sets(maxCapacity)
	isAbove := func(values []int, bound int) bool { return len(values) > 0 && slices.Max(values) > bound }
	isAboveRange := declared != nil && (isAbove(minimums, declared.Min) || isAbove(maximums, declared.Max))
	return varies(minimums) || varies(maximums) || isAboveRange
}

func nameOf(w services.Way) string {
	if w.Activity == services.Scheduled {
		return "the schedule " + cmp.Or(w.Name, w.Path)
	}
	return "the policy " + cmp.Or(w.Path, w.Name)
}
