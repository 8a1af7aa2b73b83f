package services

import (
	"cmp"
	"slices"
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
	Repeated              // another schedule is written later, under the same name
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
	Reach     int  // the highest count that a policy can set
	NeedsTask bool // a policy reads a metric that has no data while no task runs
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
	for i, p := range scalers.before {
		for _, w := range p.ways(isRepeated(i, scalers.before), alarms.before, now) {
			if isTrue(template.At(a.oldTarget, "SuspendedState", string(w.Activity))) {
				w.Hindrance = Suspended
			}
			a.Before = append(a.Before, w)
		}
	}
	for i, p := range scalers.after {
		for _, w := range p.ways(isRepeated(i, scalers.after), alarms.after, now) {
			w.isEdited = p.edit.Possible()
			w.Rival = a.rivalOf(p, scalers)
			a.After = append(a.After, a.hinder(w, p, scalers, alarms.after))
		}
	}
}

// isRepeated reports whether a namesake of one of the scalers is written after it.
func isRepeated(i int, scalers []part) bool {
	p := scalers[i]
	for j, other := range scalers {
		isLater := j > i
		switch {
		case other.edit.Possible() != p.edit.Possible():
			isLater = other.edit.Possible()
		case other.kind != p.kind: // a resource of its own needs the target, and so comes after the target's list
			isLater = p.kind == template.TargetType
		}
		if isLater && other.doubt == "" && other.sharesName(p) && template.Known(p.name()) {
			return true
		}
	}
	return false
}

// ways returns what a policy or a schedule would do, if nothing else were in its way.
func (p part) ways(isRepeated bool, alarms []part, now time.Time) Ways {
	if !p.isSchedule() {
		return p.waysOfPolicy(alarms)
	}
	w := Way{Activity: Scheduled, Path: p.path, Name: p.name().Text(), Doubt: p.doubt, Schedule: scheduleOf(p.properties, now)}
	switch {
	case isRepeated:
		w.Hindrance = Repeated
	case w.ends.Before(now):
		w.Hindrance = Ended
	}
	if p.edit.Possible() {
		w.Doubt = cmp.Or(w.Doubt, whyHidden(p.properties))
	}
	return Ways{w}
}

// hinder adds what the rest of the deploy puts in a planned way's path.
func (a *Autoscaling) hinder(w Way, p part, scalers sides, alarms []part) Way {
	suspension := template.At(a.newTarget(), "SuspendedState", string(w.Activity))
	erased := slices.IndexFunc(scalers.before, func(old part) bool { return old.isDeleted && old.sharesName(p) })
	overwriter := slices.IndexFunc(scalers.after, func(other part) bool {
		doesLikewise := other.isSchedule() || len(other.waysOfPolicy(nil).Of(w.Activity)) > 0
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
		if triggers, _ := alarm.refersTo(policy.isNamedBy, "AlarmActions", "OKActions"); triggers && alarm.watches(a.address) {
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
