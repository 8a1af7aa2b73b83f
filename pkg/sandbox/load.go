package sandbox

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file models scaling policies at work. As AWS documents, each starts from the service's
// running count, and not from its desired count.

// The alarms that target tracking makes.
const (
	minutesToScaleOut = 3
	minutesToScaleIn  = 15
	scaleInShare      = 0.9 // of the target value
)

// Load is the work that the account's services share, evenly among the tasks that serve.
type Load struct {
	// Tasks is how many tasks the work would keep 100% busy at some time.
	Tasks func(at time.Time) float64
	// StaysWithOldest leaves every service but the oldest idle, as when traffic moves only after the deploy.
	StaysWithOldest bool
}

// SetLoad makes the scaling policies act on each whole minute of a deploy. Every alarm and every
// policy is taken to watch how busy its own service's tasks are, in percent.
func (s *Sandbox) SetLoad(load Load) {
	defer s.lock()()
	s.load = &load
}

func (s *Sandbox) autoscaleUntil(ended signal) {
	defer s.lock()()
	for {
		nextMinute := s.Now().Truncate(time.Minute).Add(time.Minute)
		hasEnded := s.await(ended, nextMinute.Sub(s.Now()))
		if hasEnded {
			return
		}
		for _, service := range s.services {
			s.autoscale(service)
		}
	}
}

func (s *Sandbox) autoscale(service *ecsService) {
	target := s.targets.get(service.targetID())
	if target == nil {
		return
	}
	running := s.runningAt(service, s.Now())
	busy := s.percentBusy(service)
	isDeploying := s.Now().Sub(service.History[0].At) < s.timeToServe()
	for _, name := range target.policies.keys {
		p := target.policies.get(name)
		wanted := s.wantedBy(p, running, busy)
		isScaleOut := wanted > running && !target.suspends("DynamicScalingOutSuspended")
		isScaleIn := wanted < running && !isDeploying && !target.suspends("DynamicScalingInSuspended")
		if !isScaleOut && !isScaleIn {
			continue
		}
		p.acted = s.Now()
		s.scale(service, target.clamp(wanted), fmt.Sprintf("monitor alarm %s-alarm in state ALARM triggered policy %s", name, name))
	}
}

func (s *Sandbox) percentBusy(service *ecsService) float64 {
	sharing := s.services
	if s.load.StaysWithOldest {
		sharing = sharing[:1]
	}
	if !slices.Contains(sharing, service) {
		return 0
	}
	serving := 0
	for _, other := range sharing {
		serving += s.healthyAt(other, s.Now())
	}
	return min(100, 100*s.load.Tasks(s.Now())/float64(max(serving, 1)))
}

// wantedBy returns the count that a policy asks for this minute, which is the running one if it does not act.
func (s *Sandbox) wantedBy(p *policy, running int, busy float64) int {
	if tracking := p.properties.Get("TargetTrackingScalingPolicyConfiguration"); tracking != nil {
		return p.track(tracking, running, busy)
	}
	steps := p.properties.Get("StepScalingPolicyConfiguration")
	alarms := slices.DeleteFunc(s.alarmsOf(p), func(r *resource) bool { return r.properties.Get("ActionsEnabled").Text() == "false" })
	if len(alarms) == 0 {
		return running
	}
	alarm := alarms[0].properties
	past := busy - number(alarm.Get("Threshold"), 0)
	watchesHigh := strings.HasPrefix(alarm.Get("ComparisonOperator").Text(), "Greater")
	p.note(watchesHigh && past > 0, !watchesHigh && past < 0)
	minutes := number(alarm.Get("Period"), 60) / 60 * number(alarm.Get("EvaluationPeriods"), 1)
	isInAlarm := float64(max(p.minutesHigh, p.minutesLow)) >= minutes
	isCooling := s.Now().Sub(p.acted).Seconds() < number(steps.Get("Cooldown"), 300)
	if !isInAlarm || isCooling {
		return running
	}
	return stepFrom(running, steps, past)
}

func (p *policy) track(tracking *tree.Node, running int, busy float64) int {
	goal := number(tracking.Get("TargetValue"), 100)
	mayScaleIn := tracking.Get("DisableScaleIn").Text() != "true"
	p.note(busy > goal, mayScaleIn && busy < scaleInShare*goal)
	if p.minutesHigh < minutesToScaleOut && p.minutesLow < minutesToScaleIn {
		return running
	}
	return int(math.Ceil(float64(running) * busy / goal))
}

func (p *policy) note(isHigh, isLow bool) {
	p.minutesHigh++
	p.minutesLow++
	if !isHigh {
		p.minutesHigh = 0
	}
	if !isLow {
		p.minutesLow = 0
	}
}

// stepFrom applies the step whose interval holds the metric's distance from the threshold.
func stepFrom(running int, steps *tree.Node, past float64) int {
	for _, step := range steps.Get("StepAdjustments").Items() {
		isAboveLower := past >= number(step.Get("MetricIntervalLowerBound"), math.Inf(-1))
		isBelowUpper := past < number(step.Get("MetricIntervalUpperBound"), math.Inf(1))
		if !isAboveLower || !isBelowUpper {
			continue
		}
		adjustment := int(number(step.Get("ScalingAdjustment"), 0))
		switch steps.Get("AdjustmentType").Text() {
		case "ExactCapacity":
			return adjustment
		case "PercentChangeInCapacity":
			return running + cmp.Or(running*adjustment/100, cmp.Compare(adjustment, 0)) // rounded toward 0, but to at least 1
		}
		return running + adjustment
	}
	return running
}

func number(value *tree.Node, otherwise float64) float64 {
	parsed, err := strconv.ParseFloat(value.Text(), 64)
	if err != nil {
		return otherwise
	}
	return parsed
}
