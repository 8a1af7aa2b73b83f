package checks

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file holds the findings about how well a service is protected in the deploys after this one.

func fixedCount(s *services.Service) notes {
	fixed := template.Number(s.Counts.Planned)
	if s.Planned.Wiring != match.Fixed || !s.Scaling.HasTarget || fixed == nil || s.Live.IsGone {
		return nil
	}
	cannotScaleAbove := s.Scaling.Range != nil && s.Scaling.Range.Max <= *fixed
	if cannotScaleAbove || losesCount(s) {
		return nil
	}
	found := say("the service is autoscaled, and its DesiredCount is fixed at %d, so an update after a scale-out will set the count back", *fixed).
		prescribe(wireRemedy(s))
	old := s.Takeover.Outgoing
	isBroughtIn := old == nil || old.Live.Wiring != match.Fixed || old.Live.Range == nil
	switch {
	case isBroughtIn:
		return found
	case s.Replacement.Certain || *fixed < old.Live.Service.Desired: // any update of it is a count-reset
		return nil
	}
	return found.standing().summarize("each is autoscaled and has a fixed DesiredCount, so an update after a scale-out will set the count back")
}

// losesCount reports whether another finding says that this very deploy lowers the count, or may.
func losesCount(s *services.Service) bool {
	return slices.Concat(certainReset(s), possibleReset(s), replacementDrop(s)) != nil
}

// weakerReplacement covers a setting that will cost tasks in a later replacement, as it did not before.
func weakerReplacement(s *services.Service) notes {
	if !s.Live.Wiring.IsWired() || !s.Planned.Wiring.IsWired() || s.Planned.CustomResource.Failure != "" || losesCount(s) {
		return nil
	}
	before := s.SettingsBefore()
	after := s.Planned.CustomResource.Request.Settings
	isKnown := template.Known(template.At(s.Planned.CustomResource.Change.After, "OnReplacement"))
	isTurnedOff := func(list []string) bool { return list != nil && len(list) == 0 }
	switch {
	case before.OnReplacement != count.Live || !isKnown:
		return nil
	case after.OnReplacement != count.Live:
		return say("OnReplacement goes from Live to %s, so a replacement will no longer keep the count", after.OnReplacement).
			prescribe(editSettings(s, advice.Edit{KeepLiveCount: true})).mild()
	case isTurnedOff(after.PreviousLogicalIDs) && !isTurnedOff(before.PreviousLogicalIDs):
		return say("PreviousLogicalIds is now empty, so a rename will no longer keep the count").advise("leave that setting out").mild()
	}
	return nil
}

// staleRange covers a Headcount resource whose copy of the range is below that of the service's target.
func staleRange(s *services.Service) notes {
	if !s.Planned.Wiring.IsWired() || !s.Scaling.HasOwnTarget || losesCount(s) {
		return nil
	}
	custom := s.Planned.CustomResource
	for _, bound := range []string{maxCapacity, minCapacity} {
		copied := template.Number(custom.Change.After.Get(bound))
		declared := template.Number(s.Scaling.Target.After.Get(bound))
		if copied != nil && declared != nil && *copied < *declared {
			return say("the %s of %s is %d, and %s still has %d, so a replacement may start too low", bound, s.Scaling.Target.Path, *declared, custom.ID, *copied).
				prescribe(rangeRemedy(s, bound, *declared)).mild().standing()
		}
	}
	return nil
}

func rangeRemedy(s *services.Service, bound string, tasks int) remedy {
	if author(s).IsWiredInFile() {
		return configure(s, "run headcount wire -w")
	}
	custom := s.Planned.CustomResource
	return tell(fmt.Sprintf("set the %s of %s to %d", bound, custom.ID, tasks), set(custom.Path, bound, tasks))
}

// rangeGoesStale is staleRange, in the deploy that brings it in.
func rangeGoesStale(s *services.Service) notes {
	found := staleRange(s)
	if found == nil {
		return nil
	}
	isEdited := editsRange(s.Scaling.Target.Change) || editsRange(s.Planned.CustomResource.Change)
	if !isEdited {
		return nil
	}
	return found
}

func editsRange(c *changes.Change) bool {
	return c.IsNew || c.Properties[minCapacity].Certain || c.Properties[maxCapacity].Certain
}

const maySendOldCount = "a change of stack tags, or the deploy after a rollback, may send an old count"

func noRefresh(s *services.Service) notes {
	source := s.CountSource()
	if source == nil || !source.MayNotRun {
		return nil
	}
	return say("%s does not run on every deploy, so "+maySendOldCount, source.ID).prescribe(refresh(s))
}

// refreshLost covers a service that did not depend on an old answer, and now will.
func refreshLost(s *services.Service) notes {
	source := s.CountSource()
	if source == nil || source.Properties.Get("Refresh") != nil {
		return nil
	}
	if s.Live.Wiring != match.Handoff && source.Change.Before.Get("Refresh") == nil {
		return nil
	}
	return say("%s has no Refresh, so from now on "+maySendOldCount, source.ID).prescribe(refresh(s))
}

func unusedSettings(s *services.Service) notes {
	var custom *template.Resource
	if s.Planned.CustomResource != nil {
		custom = s.Planned.CustomResource.Resource
	}
	// Asking of the planned template first spares most stacks the read of the written one.
	asPlanned := advice.Service{Written: s.Stack.Planned, Resource: s.Planned.Resource, HasTarget: s.Scaling.HasOwnTarget, IsPicked: custom != nil}
	if s.Planned.SwitchedOff != nil || !asPlanned.IgnoresSettings(custom) || s.Stack.Written().UsesMacro() {
		return nil
	}
	return say(advice.UnusedSettings).prescribe(alone(s, configure(s, author(s).Act())))
}
