package checks

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

// This file compares the ways in which a service can rise and fall before a deploy with those after it.

// scaleOutLost gives the first of these that holds, since one cause often has several effects.
func scaleOutLost(a *services.Autoscaling) notes {
	if a.Running == nil {
		return nil
	}
	for _, check := range []func(*services.Autoscaling) notes{silenced, lastPolicyLost, raiseInDoubt, raiseLost, pinned, lastScheduleLost, onlyFalls} {
		if found := check(a); found != nil {
			return found
		}
	}
	return nil
}

// canRise reports whether an activity adds tasks on one side of the deploy, or may.
func canRise(a *services.Autoscaling, side services.Ways, activity services.Activity) bool {
	working := side.Working(activity)
	if activity == services.Scheduled {
		return raises(working, a.Declared) || slices.ContainsFunc(working, func(w services.Way) bool { return w.Doubt != "" })
	}
	return activity == services.ScaleOut && len(working) > 0
}

// silenced covers a way to rise that the author keeps, and that will not act, even if others will.
func silenced(a *services.Autoscaling) notes {
	var found notes
	for _, w := range a.After {
		if canRise(a, a.Before, w.Activity) {
			found = append(found, whySilenced(a, w).inDoubtIf(w.Doubt != "")...)
		}
	}
	return found
}

func whySilenced(a *services.Autoscaling, w services.Way) notes {
	switch {
	case w.Hindrance == services.Suspended:
		return say("%s turns on %s, so the service can no longer scale out as it did", a.Target.Path, w.Activity).
			advise("set that to false in its SuspendedState", set(a.Target.Path, "SuspendedState."+string(w.Activity), "false"))
	case w.Hindrance == services.LeftBehind && w.Path == "":
		return say("%s was made outside the stack for %s, and will not scale a new service", nameOf(w), a.Running.Name).
			advise("declare it in the template under the same name")
	case w.Hindrance == services.LeftBehind && w.Activity == services.Scheduled:
		return say("%s still names %s, and will not scale a new service", nameOf(w), a.Running.Name).
			advise("give it the ResourceId of the scalable target")
	case w.Hindrance == services.LeftBehind:
		return say("%s still names %s, and will not scale a new service", nameOf(w), a.Running.Name).
			prescribe(referToTarget(a, w))
	case w.Hindrance == services.WatchesOld:
		return say("%s still watches the load of %s, so %s will not scale a new service out", w.Other, a.Running.Name, nameOf(w)).
			advise("write its Dimensions with the service's cluster and its Name attribute")
	case w.Hindrance == services.CleanedUp:
		return say("%s is created under the name that %s has now, so either that fails or the cleanup of the old one deletes it", nameOf(w), w.Other).
			prescribe(keepOrTakeTwoDeploys(w, w.Other))
	case w.Hindrance == services.Overwritten:
		return say("the policy %s has the PolicyName of %s, which scales the service out, and is written over it", w.Other, w.Path).
			advise("give "+w.Other+" another PolicyName", step(report.Change, w.Other, "PolicyName"))
	}
	return nil
}

// keepOrTakeTwoDeploys does not advise a new name, under which AWS would refuse a second policy for the same metric.
func keepOrTakeTwoDeploys(w services.Way, old string) remedy {
	return tell("keep "+old+" under its logical id and its name, or remove it in one deploy (accept scaling-lost there if nothing else scales the service out) and add the new one in the next",
		set(w.Path, "", ""), step(report.Restore, old, ""))
}

func referToTarget(a *services.Autoscaling, w services.Way) remedy {
	r := tell("give it a Ref of the scalable target as its ScalingTargetId, in place of its ResourceId, ScalableDimension and ServiceNamespace")
	if a.Target != nil {
		r.steps = []report.Step{
			set(w.Path, "ScalingTargetId", "!Ref "+a.Target.Path), set(w.Path, "ResourceId", ""), set(w.Path, "ScalableDimension", ""), set(w.Path, "ServiceNamespace", ""),
		}
	}
	return r
}

// keepScalers puts back what the deploy removes, and the policies and schedules that it edits.
func keepScalers(a *services.Autoscaling) []report.Step {
	steps := []report.Step{step(report.Restore, "", "")}
	if a.Target != nil {
		steps = append(steps, step(report.Restore, a.Target.Path, "ScheduledActions"), step(report.Restore, a.Target.Path, "SuspendedState"))
	}
	for _, w := range a.Before {
		if w.Path != "" && (a.Target == nil || w.Path != a.Target.Path) {
			steps = append(steps, step(report.Restore, w.Path, ""))
		}
	}
	return steps
}

func lastPolicyLost(a *services.Autoscaling) notes {
	before := a.Before.Working(services.ScaleOut)
	after := a.After.Working(services.ScaleOut)
	enough := slices.DeleteFunc(slices.Clone(after), func(w services.Way) bool {
		reachedHigher := slices.ContainsFunc(before, func(old services.Way) bool { return old.Reach > w.Reach })
		return reachedHigher && w.Reach <= a.Running.Desired
	})
	switch {
	case len(before) == 0 || slices.ContainsFunc(enough, func(w services.Way) bool { return w.Doubt == "" }):
		return nil
	case len(enough) > 0:
		return lastPolicyInDoubt(a, enough[0].Doubt)
	case len(after) > 0:
		return say("%s sets the count to %d, and no policy takes it above the %d tasks that run", nameOf(after[0]), after[0].Reach, a.Running.Desired).
			advise("keep a step that adds tasks", keepScalers(a)...)
	}
	if w, isFound := newlyHindered(a, services.ScaleOut, services.NoAlarm); isFound {
		return say("no alarm will trigger %s, and no other policy scales the service out", nameOf(w)).
			advise("keep an alarm that has it among its AlarmActions, with ActionsEnabled and a ComparisonOperator that fits its steps' intervals")
	}
	return say("no policy is left that scales the service out, as %s did", cmp.Or(before[0].Path, before[0].Name)).advise("keep that policy", keepScalers(a)...)
}

func lastPolicyInDoubt(a *services.Autoscaling, doubt string) notes {
	isDoubtReported := (a.Service != nil && a.Service.Planned.Doubt != "") || (a.Target != nil && a.Target.Doubt != "")
	if isDoubtReported {
		return nil
	}
	return say("the last policy that scales the service out may be lost: %s", doubt).advise(changeSetRemedy).inDoubt()
}

// newlyHindered returns a way that has some hindrance after the deploy, and did not have it before.
func newlyHindered(a *services.Autoscaling, activity services.Activity, hindrance services.Hindrance) (way services.Way, isFound bool) {
	for _, w := range a.After.Of(activity) {
		hadIt := slices.ContainsFunc(a.Before, func(old services.Way) bool { return old.Name == w.Name && old.Hindrance == hindrance })
		if w.Hindrance == hindrance && !hadIt {
			return w, true
		}
	}
	return services.Way{}, false
}

func lastScheduleLost(a *services.Autoscaling) notes {
	hasAnyLeft := len(a.After.Working(services.Scheduled)) > 0 || canRise(a, a.After, services.ScaleOut)
	if hasAnyLeft || !canRise(a, a.Before, services.Scheduled) {
		return nil
	}
	return say("no schedule is left that raises the range, and no policy scales the service out").advise("keep a schedule that raises it", keepScalers(a)...)
}

func onlyFalls(a *services.Autoscaling) notes {
	_, didSink := sinker(a, a.Before)
	w, sinks := sinker(a, a.After)
	if didSink || !sinks {
		return nil
	}
	return say("%s takes tasks away, and no policy or schedule adds them again", nameOf(w)).
		advise("add one that does, in the same deploy; a schedule must raise MinCapacity, and a policy on the tasks' own load cannot start the first task")
}

// sinker returns a way that takes tasks away for good.
func sinker(a *services.Autoscaling, side services.Ways) (way services.Way, isFound bool) {
	policies := side.Working(services.ScaleOut)
	if in := side.Working(services.ScaleIn); len(in) > 0 && len(policies) == 0 && !canRise(a, side, services.Scheduled) {
		return in[0], true
	}
	schedules := side.Working(services.Scheduled)
	for _, w := range schedules {
		for _, left := range (services.Ways{w}).Sets(maxCapacity) {
			isLifted := slices.ContainsFunc(schedules.Sets(minCapacity), func(minimum int) bool { return minimum > left })
			mayBeLifted := slices.ContainsFunc(schedules, func(other services.Way) bool { return other.Doubt != "" })
			isScaled := slices.ContainsFunc(policies, func(policy services.Way) bool { return left > 0 || !policy.NeedsTask })
			if left < max(a.Running.Desired, 1) && !isLifted && !mayBeLifted && !isScaled {
				return w, true
			}
		}
	}
	return services.Way{}, false
}

func secondPolicy(a *services.Autoscaling) notes {
	const refusal = "%s will track the same metric as %s, and a target takes only one policy for each metric"
	for _, w := range a.After {
		switch rival := w.Rival; {
		case rival.Name == "":
		case rival.IsDeleted:
			return say(refusal+", even for the length of a deploy", nameOf(w), "the deployed "+rival.Name).prescribe(keepOrTakeTwoDeploys(w, rival.Name)).mildIf(rival.MayYield)
		default:
			return say(refusal, nameOf(w), rival.Name).advise("first remove " + rival.Name + " or change its metric, or else do without the new one").mildIf(rival.MayYield)
		}
	}
	return nil
}

func unreadScalers(a *services.Autoscaling) notes {
	if a.Unread == nil {
		return nil
	}
	return say("the deploy changes how the service scales, and what was set up outside the stack is not known: %v", a.Unread)
}
