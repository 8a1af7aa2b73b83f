package checks

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/wire/advice"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file holds the findings about a count that the template asks for, and that the service will not have.

// askedCount returns the count that the planned template gives the service, or nil.
func askedCount(s *services.Service) *int {
	if s.Planned.Wiring.IsWired() {
		return s.Planned.CustomResource.Request.Settings.Initial
	}
	return template.Number(s.Counts.Planned)
}

// askedBefore is askedCount of the deployed template.
func askedBefore(s *services.Service) *int {
	if s.Live.Wiring.IsWired() {
		return s.SettingsBefore().Initial
	}
	return template.Number(s.Counts.Stored)
}

func asksForZero(s *services.Service) bool {
	asked := askedCount(s)
	return asked != nil && *asked == 0
}

func countEditIgnored(s *services.Service) notes {
	wanted := askedCount(s)
	if s.Live.Service == nil || s.CountAfter == nil || wanted == nil || *wanted == *s.CountAfter {
		return nil
	}
	old := askedBefore(s)
	isEdited := s.Planned.Wiring.IsWired() && old != nil && *old != *wanted
	isRiseAlreadyMet := isEdited && *old < *wanted && *wanted < *s.CountAfter
	losesScaling := s.Live.Range != nil && !s.Scaling.HasTarget && !s.Replacement.Certain
	switch {
	case isEdited && !isRiseAlreadyMet:
		return say("the count was edited from %d to %d, but the service will have %d", *old, *wanted, *s.CountAfter).prescribe(applyRemedy(s))
	case !losesScaling:
		return nil
	}
	found := say("autoscaling is removed, and the service stays at %d rather than the template's %d", *s.CountAfter, *wanted)
	if *wanted < *s.CountAfter {
		return found
	}
	return found.advise("after the deploy, " + raiseByHand(s, *wanted))
}

// applyRemedy says how to make an edit of the count take effect.
func applyRemedy(s *services.Service) remedy {
	settings := s.Planned.CustomResource.Request.Settings
	wanted := *settings.Initial
	isBelowRange := settings.Minimum != nil && wanted < *settings.Minimum
	isAboveRange := settings.Maximum != nil && wanted > *settings.Maximum
	isRise := wanted > *s.CountAfter
	switch {
	case isBelowRange || isAboveRange:
		return tell("that count is outside MinCapacity and MaxCapacity, so change those")
	case !isRise:
		return tell("Headcount keeps the tasks that run, so the lower count is only for a new service")
	case s.Planned.CustomResource.Change.IsNew:
		return tell("the deploy that wires a service keeps its live count, so afterwards " + raiseByHand(s, wanted))
	case settings.OnCountEdit == count.Apply:
		return tell("that count is outside the range of its scalable target, so change that")
	}
	apply := editSettings(s, advice.Edit{ApplyEdits: true}).within("to apply such edits, %s")
	if s.Planned.Wiring == match.Handoff {
		return apply
	}
	return apply.within("%s, after which an attribute applies every edit, even one that lowers the live count")
}

// handoffAtZero covers a count that comes from a parameter, whose value wire could not see.
func handoffAtZero(s *services.Service) notes {
	if s.Planned.Wiring != match.Handoff || !s.Planned.CustomResource.MayRun() || !asksForZero(s) {
		return nil
	}
	old := askedBefore(s)
	wasAskedAlready := s.Live.Wiring == match.Handoff && old != nil && *old == 0
	keepsTasks := s.Takeover.Outgoing != nil && s.Takeover.Outgoing.IsRunning()
	if wasAskedAlready && (keepsTasks || !s.Replacement.Possible()) {
		return nil
	}
	return say("%s is asked for an InitialDesiredCount of 0, which a handoff cannot give: a new service starts one task, which may have no image yet", s.Planned.CustomResource.ID).
		prescribe(editSettings(s, advice.Edit{StartAtZero: true}))
}

func stopped(s *services.Service) notes {
	if !s.Update.Possible() || s.CountAfter == nil || *s.CountAfter > 0 {
		return nil
	}
	found := say("the deploy will succeed with no tasks, so nothing checks that they can start").inDoubtIf(!s.Update.Certain)
	if loss := slices.Concat(certainReset(s), replacementDrop(s)); loss != nil {
		return found.prescribe(loss[0].remedy) // one cause, so one remedy
	}
	keepsLiveCount := s.Live.Service != nil && s.Live.Service.Desired == 0 && s.Planned.Wiring != match.Fixed && !s.Replacement.Certain
	switch {
	case asksForZero(s):
		return nil
	case s.Daemon:
		return found.advise("a DAEMON service runs where there are instances, so first add one").standing()
	case !keepsLiveCount:
		return found.advise("give the service a count or a minimum above 0", set(s.Path, "DesiredCount", 1))
	case s.Live.Range != nil && s.Live.Range.Max == 0:
		return found.advise("its scalable target holds it at 0, so deploy once the range has opened").standing()
	}
	tasks := 1
	if s.Scaling.Range != nil {
		tasks = max(tasks, s.Scaling.Range.Min)
	}
	return found.advise("the service keeps its live count, so first " + raiseByHand(s, tasks)).standing()
}
