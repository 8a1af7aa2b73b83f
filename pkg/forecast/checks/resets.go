package checks

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file holds the findings about the count of a service that stays.

func mayBeReset(s *services.Service) bool {
	return s.MayUpdate() && s.IsRunning() && !s.Daemon && !s.Counts.Fails
}

// lowerCount returns the lowest count that an update may send, if that is below the live one.
func lowerCount(s *services.Service) (lowest int, isLower bool) {
	known := services.LowestOf(s.Counts.Sent)
	if !mayBeReset(s) || known == nil {
		return 0, false
	}
	return *known, *known < s.Live.Service.Desired
}

// unlessAskedFor drops the loss of a service that nothing scales, and that goes from one count of its template to the next.
func unlessAskedFor(s *services.Service, loss notes) notes {
	switch {
	case s.Planned.Wiring == match.LeftOut:
		return loss
	case s.FollowsTemplate():
		return nil
	}
	return loss.each(func(n *note) { n.mayBeAskedFor = s.HasNoTarget() && !template.Known(s.Counts.Stored) })
}

func certainReset(s *services.Service) notes { return unlessAskedFor(s, lowersCount(s)) }

func possibleReset(s *services.Service) notes { return unlessAskedFor(s, mayLowerCount(s)).inDoubt() }

func lowersCount(s *services.Service) notes {
	lowest, isLower := lowerCount(s)
	switch {
	case isLower && s.Counts.IsAnswer && s.AppliesCountEdit():
		return say("the edit of the count is applied, and takes it from %d down to %d", s.Live.Service.Desired, lowest).
			advise("to keep the live count, undo that edit", step(report.Restore, s.Path, "DesiredCount"))
	case isLower && s.Update.Certain && len(s.Counts.Sent) == 1:
		return adviseOnReset(s, say("the update will set the count from %d to %d", s.Live.Service.Desired, lowest))
	}
	return nil
}

func mayLowerCount(s *services.Service) notes {
	if !mayBeReset(s) || lowersCount(s) != nil {
		return nil
	}
	lowest, isLower := lowerCount(s)
	sent := tree.NewList(s.Counts.Sent...)
	switch {
	case isLower:
		return adviseOnReset(s, say("the deploy may set the count from %d to %d (%s)", s.Live.Service.Desired, lowest, whyInDoubt(s)))
	case template.Known(sent):
		return nil
	case s.Counts.IsAnswer && s.Planned.CustomResource.Change.Edit.Certain:
		return say("%s will run, but its answer cannot be foreseen: %s", s.Planned.CustomResource.ID, template.Why(sent))
	}
	if s.Counts.Foreign != "" {
		return foreignCount(s)
	}
	found := say("an update would overwrite the live count of %d with one that is not known (%s)", s.Live.Service.Desired, template.Why(sent))
	return adviseOnReset(s, found)
}

func foreignCount(s *services.Service) notes {
	return say("the count comes from the custom resource %s, whose answer cannot be foreseen, so keeping the %d tasks is up to that resource",
		s.Counts.Foreign, s.Takeover.Outgoing.Live.Service.Desired).mild().standing()
}

func whyInDoubt(s *services.Service) string {
	if s.Update.Certain {
		return template.Why(s.Counts.Planned)
	}
	return s.Update.Doubt
}

// isUnforeseen reports whether too little is known about a service for the other checks.
func isUnforeseen(s *services.Service) bool {
	return s.Action == services.Unknown && !s.Stack.IsUnseenChild()
}

func unforeseen(s *services.Service) notes {
	isUnplaced := s.Live.ARN != "" && s.Live.Service == nil && !s.Live.IsGone
	switch {
	case !isUnforeseen(s) || s.Express || isInvalid(s):
		return nil
	case s.Planned.Doubt != "" && s.IsRunning():
		return say("the deploy may delete or shrink this service of %d tasks: %s", s.Live.Service.Desired, s.Planned.Doubt).advise(changeSetRemedy).inDoubt()
	case isUnplaced:
		return say("the service's live count cannot be read: %s", services.Unplaced).advise("give Cluster as plain text, or by Ref").inDoubt()
	}
	return nil
}

func express(s *services.Service) notes {
	if !isUnforeseen(s) || !s.Express {
		return nil
	}
	return say("%s, so what this deploy does to its tasks is not known", services.NotCovered).advise("check its ScalingTarget by hand")
}

func staleCopy(s *services.Service) notes {
	source := s.CountSource()
	if source == nil || !s.Redeploys() || source.MayRun() {
		return nil
	}
	return say("the service changes but %s does not run, so its old answer is used again", source.ID).prescribe(refreshRemedy(s)).mildIf(!losesCount(s))
}

func unguardedRollback(s *services.Service) notes {
	isGuarded := s.Planned.CustomResource.Guards() && !s.Planned.CustomResource.Provider.ReadOnly
	onlyLeavesHeadcount := s.Live.Wiring.IsWired() && s.Planned.Wiring == match.LeftOut && !s.OtherEdit.Possible()
	if !s.MayUpdate() || isGuarded || onlyLeavesHeadcount || !s.RollbackLowers() {
		return nil
	}
	isCertain := s.Update.Certain && template.Known(s.Counts.Stored)
	isReported := losesCount(s) || s.Counts.Fails
	if !isCertain && isReported { // one doubt, one finding
		return nil
	}
	stored := cmp.Or(s.Counts.Stored.Text(), "one that is not known")
	found := say("if this deploy fails, the rollback will set the count from %d to %s, and nothing will restore it", s.Live.Service.Desired, stored).inDoubtIf(!isCertain)
	isAdoption := s.Planned.Wiring != match.Fixed && (s.Planned.Wiring != s.Live.Wiring || (s.Planned.CustomResource != nil && s.Planned.CustomResource.Change.IsNew))
	switch {
	case s.Planned.CustomResource.Guards():
		return found.advise("the provider is read-only, so deploy it with ReadOnly=false").standing()
	case isAdoption && !s.OtherEdit.Possible():
		found[0].isUnavoidable = true
		return found.advise("Headcount cannot guard the deploy that wires a service, and later deploys are safe").mild()
	case isAdoption:
		return found.advise("first deploy only the change to the service's wiring or count, since a failure of any resource rolls it back").
			inDoubtIf(!isCertain || !s.OtherEdit.Certain)
	case s.CountSource() != nil:
		return found.prescribe(refreshRemedy(s).within("the guard needs " + s.Planned.CustomResource.ID + " to run, so %s"))
	case s.Counts.Foreign != "":
		return found.mild().standing()
	case s.Live.Wiring == match.Fixed:
		return found.prescribe(wireRemedy(s)).mild().standing()
	}
	return found.prescribe(wireRemedy(s))
}
