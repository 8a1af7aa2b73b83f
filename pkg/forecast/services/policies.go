package services

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file reads what a scaling policy does, and which alarms set it off.

func (p part) waysOfPolicy(alarms []part) Ways {
	out := Way{Activity: ScaleOut, Path: p.path, Name: p.name().Text(), Doubt: p.doubt, Reach: math.MaxInt}
	switch p.properties.Get("PolicyType").Text() {
	case "PredictiveScaling":
		mode := template.At(p.properties, "PredictiveScalingPolicyConfiguration", "Mode")
		if mode == nil || mode.Text() == "ForecastOnly" {
			return nil
		}
		return Ways{out}
	case "StepScaling":
		return p.waysOfSteps(out, alarms)
	}
	out.NeedsTask = p.metric().Get("PredefinedMetricType") != nil || isOfTasks(p.metric())
	if isTrue(p.properties.Get("TargetTrackingScalingPolicyConfiguration", "DisableScaleIn")) {
		return Ways{out}
	}
	in := out
	in.Activity = ScaleIn
	return Ways{out, in}
}

func (p part) waysOfSteps(out Way, alarms []part) Ways {
	configuration := template.At(p.properties, "StepScalingPolicyConfiguration")
	isExact := configuration.Get("AdjustmentType").Text() == "ExactCapacity"
	alarmsWithoutTasks := slices.DeleteFunc(slices.Clone(alarms), func(alarm part) bool { return isOfTasks(alarm.properties) })
	var all Ways
	for _, step := range itemsOf(template.At(configuration, "StepAdjustments")) {
		w := out
		covered := intervalOf(step)
		adjustment := *cmp.Or(template.Number(step.Get("ScalingAdjustment")), new(math.MaxInt)) // one that is hidden may add tasks
		switch {
		case adjustment < 0, isExact && (!covered.above || adjustment == 0):
			w.Activity = ScaleIn
		case adjustment == 0:
			continue
		case isExact:
			w.Reach = adjustment
		}
		isTriggered, doubt := p.isTriggeredBy(alarms, covered)
		startsTasks, _ := p.isTriggeredBy(alarmsWithoutTasks, covered)
		w.NeedsTask = !startsTasks
		w.Doubt = cmp.Or(w.Doubt, doubt)
		if !isTriggered {
			w.Hindrance = NoAlarm
		}
		all = append(all, w)
	}
	return all
}

// isOfTasks reports whether an alarm or a tracked metric is idle while no task runs.
func isOfTasks(metric *tree.Node) bool {
	return metric.Get("Namespace").Text() == "AWS/ECS" && metric.Get("TreatMissingData").Text() != "breaching"
}

// interval is the sides of an alarm's threshold that a step covers, or may.
type interval struct{ below, above bool }

func intervalOf(step *tree.Node) interval {
	lower, lowerErr := strconv.ParseFloat(step.Get("MetricIntervalLowerBound").Text(), 64)
	upper, upperErr := strconv.ParseFloat(step.Get("MetricIntervalUpperBound").Text(), 64)
	return interval{below: lowerErr != nil || lower < 0, above: upperErr != nil || upper > 0}
}

// actionsFor returns the lists of an alarm's actions that run while its metric is within a step's interval.
func (p part) actionsFor(covered interval) []string {
	inAlarm, whenOK := true, true
	switch strings.Replace(p.properties.Get("ComparisonOperator").Text(), "OrEqualTo", "", 1) {
	case "GreaterThanThreshold":
		inAlarm, whenOK = covered.above, covered.below
	case "LessThanThreshold":
		inAlarm, whenOK = covered.below, covered.above
	}
	var keys []string
	if inAlarm {
		keys = append(keys, "AlarmActions")
	}
	if whenOK {
		keys = append(keys, "OKActions")
	}
	return keys
}

// isTriggeredBy reports whether an alarm sets off a step of the policy.
func (p part) isTriggeredBy(alarms []part, covered interval) (isTriggered bool, doubt string) {
	for _, alarm := range alarms {
		isEnabled := template.At(alarm.properties, "ActionsEnabled")
		namesIt, why := alarm.refersTo(p.isNamedBy, alarm.actionsFor(covered)...)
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
