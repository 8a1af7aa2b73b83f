package checks

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/services"
)

// This file holds the findings about capacity that is lost through a scalable target.

const keepTarget = "keep the target"

func targetLost(s *services.Service) notes {
	switch {
	case s.Takeover.Outgoing == nil || s.Takeover.Outgoing.Live.Range == nil:
		return nil
	case !s.Scaling.HasTarget && s.Replacement.Certain:
		found := say("the new service will have no scalable target, as the one of %s does not follow it", s.Takeover.Outgoing.Live.Service.Name)
		isDeclaredElsewhere := s.Takeover.Outgoing.Live.Target == nil || len(s.Stack.Planned.OfType(template.TargetType)) == 0
		if isDeclaredElsewhere {
			return found.advise("declare the target in this stack, with the service's Name attribute in its ResourceId")
		}
		return found.advise("write the target's ResourceId with the service's cluster and its Name attribute")
	case !s.Scaling.HasTarget:
		return say("the service's scalable target (%s) is removed, and nothing will scale it", s.Live.Range).advise(keepTarget)
	case s.Scaling.Target == nil && s.Replacement.Possible():
		return say("if the service is replaced, its scalable target will not follow it").
			advise("first import the target into this stack, with the service's Name attribute in its ResourceId").inDoubt()
	}
	return nil
}

// removedTargets covers the services that no planned template holds.
func removedTargets(f *services.Forecast) notes {
	var found notes
	for _, old := range f.Unscaled {
		found = append(found, say("%s no longer scales service %s in cluster %s, and nothing else will", old.Path, old.Address.Name, old.Address.Cluster).at(old.Path)...)
	}
	return found.advise(keepTarget)
}

// doubtfulTargets covers the targets that may go. Where the service may go too, it says so itself.
func doubtfulTargets(f *services.Forecast) notes {
	if slices.ContainsFunc(f.Stacks, func(stack *services.Stack) bool { return stack.BadConditions != nil }) {
		return nil // the deploy will fail, and remove nothing
	}
	var found notes
	for _, t := range f.Targets {
		isAtStake := !t.IsNew
		if t.Service != nil {
			isAtStake = keepsTarget(t.Service) && t.Service.Planned.Doubt == ""
		}
		if t.Doubt != "" && isAtStake {
			found = append(found, say("the scalable target %s may be removed: %s", t.Path, t.Doubt).at(t.Path).about(t.Service)...)
		}
	}
	return found.advise(changeSetRemedy).inDoubt()
}

// keepsTarget reports whether a service has a scalable target before the deploy and after it. Otherwise targetLost speaks.
func keepsTarget(s *services.Service) bool {
	return s.Takeover.Outgoing != nil && s.Takeover.Outgoing.Live.Range != nil && s.Scaling.HasTarget
}

func policyLost(s *services.Service) notes {
	policies := s.Scaling.Policies
	if !keepsTarget(s) {
		return nil
	}
	var found notes
	for _, path := range policies.LeftBehind {
		found = append(found, say("the policy %s still names %s, and will not scale the new service", path, s.Takeover.Outgoing.Live.Service.Name).
			advise("give it a Ref of the scalable target as its ScalingTargetId, in place of its ResourceId")...)
	}
	for _, erased := range policies.Erased {
		found = append(found, say("the policy %s is created under the PolicyName that %s has now, so the cleanup of the old one deletes it", erased.Path, erased.OldPath).
			advise("give it another PolicyName")...)
	}
	for _, namesake := range policies.Namesakes {
		found = append(found, say("the policy %s has the PolicyName of %s, which scales the service out, and is written over it", namesake.Path, namesake.OldPath).
			advise("give it another PolicyName")...)
	}
	isDoubtReported := s.Planned.Doubt != "" || (s.Scaling.Target != nil && s.Scaling.Target.Doubt != "")
	switch {
	case found != nil || policies.Before == nil || policies.After != nil:
		return found
	case policies.Doubt == "":
		return say("no policy is left that scales the service out, as %s did", policies.Before[0]).advise("keep that policy")
	case isDoubtReported:
		return nil
	}
	return say("the last policy that scales the service out may be removed: %s", policies.Doubt).advise(changeSetRemedy).inDoubt()
}

func suspended(s *services.Service) notes {
	if !keepsTarget(s) || s.Scaling.Target == nil {
		return nil
	}
	old := s.Takeover.Outgoing.Live.Target
	flags := []string{"DynamicScalingOutSuspended"}
	hadSchedules := scheduled(old, "MinCapacity") != nil || scheduled(old, "MaxCapacity") != nil
	if hadSchedules && template.At(s.Scaling.Target.After, "ScheduledActions") != nil {
		flags = append(flags, "ScheduledScalingSuspended")
	}
	flags = slices.DeleteFunc(flags, func(flag string) bool {
		before := template.At(old, "SuspendedState", flag)
		after := template.At(s.Scaling.Target.After, "SuspendedState", flag)
		mayBeOn := strings.EqualFold(after.Text(), "true") || !template.Known(after)
		return !mayBeOn || !mayDiffer(s.Scaling.Target, "SuspendedState", before, after)
	})
	if len(flags) == 0 {
		return nil
	}
	return say("%s turns on %s, so the service can no longer scale out as it did", s.Scaling.Target.Path, strings.Join(flags, " and ")).
		advise("take that out of its SuspendedState").inDoubtIf(!template.Known(template.At(s.Scaling.Target.After, "SuspendedState")))
}

// mayDiffer compares values from one of a target's properties. Two unknown ones look alike even where a change set gives a new NoEcho value.
func mayDiffer(t *services.Target, property string, before, after *tree.Node) bool {
	isMasked := !template.Known(after) && !t.IsNew && t.Properties[property].Possible()
	return isMasked || template.Compare(before, after).Possible()
}
