package checks

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about how high a target's range goes, as its schedules move it.

// raiseLost covers a range that no longer goes as high as it did.
func raiseLost(s *services.Service) notes {
	if !keepsTarget(s) || s.Scaling.Target == nil || !s.Scaling.Target.Edit.Possible() {
		return nil
	}
	if found := maximumLost(s); found != nil {
		return found
	}
	return minimumLost(s)
}

func maximumLost(s *services.Service) notes {
	old := s.Takeover.Outgoing
	planned := services.RangeOf(s.Scaling.Target.After)
	declared := cmp.Or(services.RangeOf(old.Live.Target), planned, old.Live.Range).Max
	if before := scheduled(old.Live.Target, "MaxCapacity"); before != nil {
		declared = slices.Max(before)
	}
	after := scheduled(s.Scaling.Target.After, "MaxCapacity")
	if after != nil && slices.Max(after) < declared {
		return neverRaised(s, "MaxCapacity", slices.Max(after), declared)
	}
	highest := max(declared, old.Live.Range.Max)
	isPinned := after == nil && planned != nil && planned.Max == old.Live.Service.Desired // anything lower is a range-cut
	if isPinned && planned.Max < highest {
		return say("the maximum of %s falls from %d to the %d tasks that run, so the service cannot scale out", s.Scaling.Target.Path, highest, planned.Max).
			advise(setBound(s.Scaling.Target, "MaxCapacity", highest))
	}
	return nil
}

// minimumLost passes over a schedule that is only adjusted.
func minimumLost(s *services.Service) notes {
	before := scheduled(s.Takeover.Outgoing.Live.Target, "MinCapacity")
	after := scheduled(s.Scaling.Target.After, "MinCapacity")
	if !varies(before) || after == nil || slices.Max(after) >= slices.Max(before) {
		return nil
	}
	if len(after) < len(before) || slices.Max(after) <= slices.Min(before) {
		return neverRaised(s, "MinCapacity", slices.Max(after), slices.Max(before))
	}
	return nil
}

func neverRaised(s *services.Service, bound string, now, was int) notes {
	return say("a schedule of %s lowers %s to %d, and none raises it to %d again", s.Scaling.Target.Path, bound, now, was).
		advise("keep or add a schedule that raises it, or remove the one that lowers it")
}

// raiseInDoubt is raiseLost for schedules that change, and that are not all known.
func raiseInDoubt(s *services.Service) notes {
	if !keepsTarget(s) || s.Scaling.Target == nil || raises(s.Scaling.Target.After) || raiseLost(s) != nil {
		return nil
	}
	before := template.At(s.Takeover.Outgoing.Live.Target, "ScheduledActions")
	after := template.At(s.Scaling.Target.After, "ScheduledActions")
	mayLoseRaise := hidesBounds(before) || (hidesBounds(after) && raises(s.Takeover.Outgoing.Live.Target))
	if !mayLoseRaise || after == nil || !mayDiffer(s.Scaling.Target, "ScheduledActions", before, after) {
		return nil
	}
	return say("the schedules of %s may no longer raise its range: %s", s.Scaling.Target.Path, template.Why(tree.NewList(before, after))).
		advise("check them by hand").inDoubt()
}

func hidesBounds(actions *tree.Node) bool {
	isHidden := func(action *tree.Node) bool { return !template.Known(template.At(action, "ScalableTargetAction")) }
	return actions.Kind() == tree.Unknown || slices.ContainsFunc(actions.Items(), isHidden)
}

// raises reports whether one of a target's schedules is known to raise a bound that another lowers.
func raises(target *tree.Node) bool {
	return varies(scheduled(target, "MaxCapacity")) || varies(scheduled(target, "MinCapacity"))
}

func varies(values []int) bool { return values != nil && slices.Max(values) > slices.Min(values) }

// scheduled returns each known value that a target's scheduled actions give a bound.
func scheduled(target *tree.Node, bound string) []int {
	var values []int
	for _, action := range target.Get("ScheduledActions").Items() {
		if value := services.Number(action.Get("ScalableTargetAction", bound)); value != nil {
			values = append(values, *value)
		}
	}
	return values
}
