package testkit

import (
	"fmt"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
)

// Step is a step scaling policy, with the alarm that triggers it after one minute.
type Step struct {
	Type         string // the default is ChangeInCapacity
	Adjustment   int
	Below, Above int // how busy the tasks must be, in percent; give one of them
	Cooldown     int // in seconds
}

// WithStep adds a policy to the shop's target.
func (t Template) WithStep(id string, step Step) Template {
	comparison := "LessThanThreshold"
	bound := "MetricIntervalUpperBound"
	if step.Above > 0 {
		comparison = "GreaterThanThreshold"
		bound = "MetricIntervalLowerBound"
	}
	if step.Type == "" {
		step.Type = "ChangeInCapacity"
	}
	configuration := fmt.Sprintf("{AdjustmentType: %s, Cooldown: %d, StepAdjustments: [{%s: 0, ScalingAdjustment: %d}]}", step.Type, step.Cooldown, bound, step.Adjustment)
	alarm := fmt.Sprintf("{ComparisonOperator: %s, Threshold: %d, Period: 60, EvaluationPeriods: 1, AlarmActions: [!Ref %s]}", comparison, max(step.Below, step.Above), id)
	return t.withPolicy(id, "StepScaling", configuration).With(id + "Alarm = {Type: AWS::CloudWatch::Alarm, Properties: " + alarm + "}")
}

// WithTracking adds a policy that keeps the shop's tasks so many percent busy.
func (t Template) WithTracking(percent int) Template {
	const metric = "PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}"
	return t.withPolicy("Track", "TargetTrackingScaling", fmt.Sprintf("{TargetValue: %d, %s}", percent, metric))
}

func (t Template) withPolicy(id, kind, configuration string) Template {
	properties := fmt.Sprintf("{PolicyName: %s, PolicyType: %s, ScalingTargetId: !Ref Scaling, %sPolicyConfiguration: %s}", id, kind, kind, configuration)
	return t.With(id + " = {Type: AWS::ApplicationAutoScaling::ScalingPolicy, Properties: " + properties + "}")
}

// SteadyLoad is work that would keep so many tasks fully busy.
func SteadyLoad(tasks float64) sandbox.Load {
	return sandbox.Load{Tasks: func(time.Time) float64 { return tasks }}
}
