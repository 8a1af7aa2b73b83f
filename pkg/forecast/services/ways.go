package services

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file works out what each policy and schedule can do, and what keeps it from that.

// Activity is a kind of scaling, by the flag of SuspendedState that stops it.
type Activity string

// The activities.
const (
	ScaleOut  Activity = "DynamicScalingOutSuspended"
	ScaleIn   Activity = "DynamicScalingInSuspended"
	Scheduled Activity = "ScheduledScalingSuspended"
)

// Hindrance is why a policy or a schedule does not act.
type Hindrance int

// The hindrances.
const (
	Unhindered  Hindrance = iota
	NoAlarm               // no alarm triggers the step policy
	Ended                 // the schedule will not run again
	Suspended             // its target suspends its activity
	LeftBehind            // it stays with the service that is replaced
	WatchesOld            // Other reads a metric of the service that is replaced
	CleanedUp             // it has the name of Other, whose deletion takes it along
	Overwritten           // Other is written under its name
)

// Way is one thing that a policy or a schedule does to a count.
type Way struct {
	Activity  Activity
	Path      string // of its resource; "" if the application does not declare it
	Name      string
	Hindrance Hindrance
	Other     string // the path of the resource that hinders it
	Doubt     string // why it may not act, or not as it did
	Rival     Rival
	Schedule

	isEdited bool
}

// Rival is a policy that already tracks the metric that another is to track, which AWS refuses.
type Rival struct {
	Name      string // its path, or else its PolicyName
	IsDeleted bool   // in the cleanup, which is too late
	MayYield  bool   // it may be out of the way in time
}

// Ways holds those of one side of a deploy.
type Ways []Way

// Of returns the ways of an activity.
func (all Ways) Of(activity Activity) Ways {
	return slices.DeleteFunc(slices.Clone(all), func(w Way) bool { return w.Activity != activity })
}

// Working returns the ways of an activity that act, or may.
func (all Ways) Working(activity Activity) Ways {
	return slices.DeleteFunc(all.Of(activity), func(w Way) bool { return w.Hindrance != Unhindered })
}

func (a *Autoscaling) findWays(scalers, alarms sides, now time.Time) {
	a.Before = nil
	a.After = nil
	for _, p := range scalers.before {
		for _, w := range p.ways(alarms.before, now) {
			if isTrue(template.At(a.oldTarget, "SuspendedState", string(w.Activity))) {
				w.Hindrance = Suspended
			}
			a.Before = append(a.Before, w)
		}
	}
	for _, p := range scalers.after {
		for _, w := range p.ways(alarms.after, now) {
			w.isEdited = p.edit.Possible()
			w.Rival = a.rivalOf(p, scalers)
			a.After = append(a.After, a.hinder(w, p, scalers, alarms.after))
		}
	}
}

// ways returns what a policy or a schedule would do, if nothing else were in its way.
func (p part) ways(alarms []part, now time.Time) Ways {
	w := Way{Path: p.path, Name: p.name().Text(), Doubt: p.doubt}
	if p.isSchedule() {
		w.Activity = Scheduled
		w.Schedule = scheduleOf(p.properties, now)
		if w.hasEnded(now) {
			w.Hindrance = Ended
		}
		if p.edit.Possible() {
			w.Doubt = cmp.Or(w.Doubt, whyHidden(p.properties))
		}
		return Ways{w}
	}
	if p.needsAlarm() {
		isTriggered, doubt := p.isTriggeredBy(alarms)
		w.Doubt = cmp.Or(w.Doubt, doubt)
		if !isTriggered {
			w.Hindrance = NoAlarm
		}
	}
	var all Ways
	for _, w.Activity = range activitiesOf(p.properties) {
		all = append(all, w)
	}
	return all
}

func activitiesOf(policy *tree.Node) []Activity {
	switch policy.Get("PolicyType").Text() {
	case "PredictiveScaling":
		mode := template.At(policy, "PredictiveScalingPolicyConfiguration", "Mode")
		if mode == nil || mode.Text() == "ForecastOnly" {
			return nil
		}
		return []Activity{ScaleOut}
	case "StepScaling":
		return activitiesOfSteps(template.At(policy, "StepScalingPolicyConfiguration"))
	}
	if isTrue(policy.Get("TargetTrackingScalingPolicyConfiguration", "DisableScaleIn")) {
		return []Activity{ScaleOut}
	}
	return []Activity{ScaleOut, ScaleIn}
}

func activitiesOfSteps(configuration *tree.Node) []Activity {
	steps := template.At(configuration, "StepAdjustments")
	if steps.Kind() == tree.Unknown {
		return []Activity{ScaleOut}
	}
	isExact := configuration.Get("AdjustmentType").Text() == "ExactCapacity"
	var activities []Activity
	for _, step := range steps.Items() {
		adjustment := *cmp.Or(Number(step.Get("ScalingAdjustment")), new(1)) // one that is hidden may add tasks
		upperBound := step.Get("MetricIntervalUpperBound")
		isForLowLoad := template.SameValue(upperBound, tree.Int(0)) || strings.HasPrefix(upperBound.Text(), "-")
		switch {
		case adjustment < 0, isExact && (isForLowLoad || adjustment == 0):
			activities = append(activities, ScaleIn)
		case adjustment > 0:
			activities = append(activities, ScaleOut)
		}
	}
	return activities
}

func (p part) needsAlarm() bool { return p.properties.Get("PolicyType").Text() == "StepScaling" }

func (p part) isTriggeredBy(alarms []part) (isTriggered bool, doubt string) {
	for _, alarm := range alarms {
		isEnabled := template.At(alarm.properties, "ActionsEnabled")
		namesIt, why := alarm.refersTo(p.isNamedBy)
		if !template.Known(isEnabled) {
			why = cmp.Or(why, alarm.doubtOfEdit())
		}
		switch {
		case !namesIt || strings.EqualFold(isEnabled.Text(), "false"):
		case why == "":
			return true, ""
		default:
			doubt = why
		}
	}
	return doubt != "", doubt
}

// hinder adds what the rest of the deploy puts in a planned way's path.
func (a *Autoscaling) hinder(w Way, p part, scalers sides, alarms []part) Way {
	suspension := template.At(a.newTarget(), "SuspendedState", string(w.Activity))
	erased := slices.IndexFunc(scalers.before, func(old part) bool { return old.isDeleted && old.sharesName(p) })
	overwriter := slices.IndexFunc(scalers.after, func(other part) bool {
		doesLikewise := other.isSchedule() || slices.Contains(activitiesOf(other.properties), w.Activity)
		return other.edit.Certain && other.doubt == "" && other.sharesName(p) && !doesLikewise
	})
	staysBehind := p.kind != template.TargetType && a.move.Possible() && !a.isFollowedBy(p)
	watcher := a.watcherOfOld(p, alarms)
	switch {
	case w.Hindrance != Unhindered: // it would not act in any case
	case isTrue(suspension):
		w.Hindrance = Suspended
	case staysBehind:
		w.Hindrance = LeftBehind
		w.Doubt = cmp.Or(w.Doubt, a.doubtOfMove())
	case watcher != "":
		w.Hindrance = WatchesOld
		w.Other = watcher
		w.Doubt = cmp.Or(w.Doubt, a.doubtOfMove())
	case erased >= 0 && !a.move.Certain:
		w.Hindrance = CleanedUp
		w.Other = scalers.before[erased].path
	case overwriter >= 0:
		w.Hindrance = Overwritten
		w.Other = scalers.after[overwriter].path
	case !template.Known(suspension) && a.mayEdit("SuspendedState"):
		w.Hindrance = Suspended
		w.Doubt = template.Why(suspension)
	}
	return w
}

// watcherOfOld returns the path of a policy, or of an alarm of it, that goes on watching a service that is replaced.
func (a *Autoscaling) watcherOfOld(policy part, alarms []part) string {
	if !a.move.Possible() || a.Service.Planned.Address == a.address {
		return ""
	}
	if policy.watches(a.address) {
		return policy.path
	}
	for _, alarm := range alarms {
		if triggers, _ := alarm.refersTo(policy.isNamedBy); triggers && alarm.watches(a.address) {
			return alarm.path
		}
	}
	return ""
}

func (a *Autoscaling) doubtOfMove() string {
	if a.move.Certain {
		return ""
	}
	return "the service may be replaced"
}

// rivalOf returns the zero Rival unless the deploy sends a policy for a metric that the target tracks under another name.
func (a *Autoscaling) rivalOf(p part, scalers sides) Rival {
	competes := func(other part) bool {
		return p.metric() != nil && tree.Equal(p.metric(), other.metric()) && !p.sharesName(other)
	}
	if !p.edit.Certain {
		return Rival{}
	}
	for _, other := range scalers.after {
		isOnTarget := !a.move.Certain || (a.isFollowedBy(other) && a.isFollowedBy(p))
		if competes(other) && isOnTarget {
			isInDoubt := p.doubt != "" || other.doubt != "" || (a.move.Possible() && !a.isFollowedBy(other))
			return Rival{Name: cmp.Or(other.path, other.name().Text()), MayYield: isInDoubt}
		}
	}
	for _, old := range scalers.before {
		if competes(old) && !a.move.Certain {
			mayBeGone := a.Unread == nil && !slices.ContainsFunc(a.livePolicies, func(live *tree.Node) bool { return tree.Equal(live.Get("PolicyName"), old.name()) })
			isRetargeted := !old.isDeleted || slices.ContainsFunc(scalers.after, old.sharesName)
			return Rival{Name: old.path, IsDeleted: !isRetargeted, MayYield: isRetargeted || mayBeGone || p.doubt != "" || a.move.Possible()}
		}
	}
	return Rival{}
}

func (p part) metric() *tree.Node {
	tracking := p.properties.Get("TargetTrackingScalingPolicyConfiguration")
	for _, key := range []string{"PredefinedMetricSpecification", "CustomizedMetricSpecification"} {
		if metric := withoutBlanks("", tracking.Get(key)); metric != nil {
			return metric
		}
	}
	return nil
}

// withoutBlanks drops what the API gives in place of a value that was left out.
func withoutBlanks(_ string, value *tree.Node) *tree.Node {
	isBlank := value.Kind() != tree.Unknown && value.Text() == "" && len(value.Items()) == 0 && len(value.Fields()) == 0
	if isBlank {
		return nil
	}
	return value.Rewrite(withoutBlanks)
}
