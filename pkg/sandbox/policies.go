package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

var errSecondPolicy = errors.New("only one TargetTrackingScaling policy for a given metric specification is allowed")

type policy struct {
	arn        string
	properties *tree.Node

	minutesHigh int // in a row, with its metric past the threshold
	minutesLow  int
	acted       time.Time
}

// policyHandler is CloudFormation's handler for a scaling policy. Application Auto Scaling knows
// a policy by its target and its name, so a second one of that name overwrites the first.
type policyHandler struct{ registeredHandler }

// targetOf returns the target that a policy, a schedule or a request names. One that is not registered holds nothing.
func (s *Sandbox) targetOf(properties *tree.Node) *scalableTarget {
	return cmp.Or(s.targets.get(targetIDIn(properties)), &scalableTarget{})
}

func targetIDIn(properties *tree.Node) string {
	id, _, _ := strings.Cut(cmp.Or(properties.Get("ScalingTargetId"), properties.Get("ResourceId")).Text(), "|")
	return id
}

func (h policyHandler) create(r *resource) error {
	name := r.properties.Get("PolicyName").Text()
	id := h.arn("autoscaling", "scalingPolicy:"+h.generatedName(r)+":resource/ecs/"+targetIDIn(r.properties)+":policyName/"+name)
	if err := h.put(id, r.properties); err != nil {
		return err
	}
	r.physicalID = id
	return nil
}

func (h policyHandler) update(r, _ *resource) error { return h.put(r.physicalID, r.properties) }

func (h policyHandler) put(arn string, properties *tree.Node) error {
	target := h.targetOf(properties)
	name := properties.Get("PolicyName").Text()
	metric := trackedMetric(properties)
	for _, other := range target.policies.keys {
		if other != name && metric != nil && tree.Equal(metric, trackedMetric(target.policies.get(other).properties)) {
			return errSecondPolicy
		}
	}
	target.policies.set(name, &policy{arn: arn, properties: properties})
	return nil
}

func trackedMetric(properties *tree.Node) *tree.Node {
	tracking := properties.Get("TargetTrackingScalingPolicyConfiguration")
	return cmp.Or(tracking.Get("PredefinedMetricSpecification"), tracking.Get("CustomizedMetricSpecification"))
}

func (h policyHandler) delete(r *resource) {
	h.targetOf(r.properties).policies.remove(r.properties.Get("PolicyName").Text())
}

// alarmsOf returns the alarms that name a policy as their action.
func (s *Sandbox) alarmsOf(p *policy) []*resource {
	var alarms []*resource
	for _, name := range s.stacks.keys {
		resources := s.stacks.get(name).resources
		for _, id := range slices.Sorted(maps.Keys(resources)) {
			r := resources[id]
			if r.kind == template.AlarmType && slices.Contains(r.properties.Get("AlarmActions").Texts(), p.arn) {
				alarms = append(alarms, r)
			}
		}
	}
	return alarms
}

// Policies returns the names of the policies that would add tasks to a busy service, and of those
// that would take tasks from an idle one.
func (s *Sandbox) Policies(service Service) (adding, removing []string) {
	defer s.lock()()
	const running, anHour = 50, 60
	target := cmp.Or(s.targets.get(service.targetID()), &scalableTarget{})
	for _, name := range target.policies.keys {
		p := target.policies.get(name)
		wantedAt := func(busy float64) int {
			return s.wantedBy(&policy{arn: p.arn, properties: p.properties, minutesHigh: anHour, minutesLow: anHour}, running, busy)
		}
		if wantedAt(100) > running && !target.suspends("DynamicScalingOutSuspended") {
			adding = append(adding, name)
		}
		if wantedAt(0) < running && !target.suspends("DynamicScalingInSuspended") {
			removing = append(removing, name)
		}
	}
	return adding, removing
}

func (s *Sandbox) describeScalingPolicies(in *tree.Node) (*tree.Node, *apiError) {
	target := s.targetOf(in)
	names, next := page(target.policies.keys, in.Get("NextToken").Text(), s.options.PageSize)
	var policies []*tree.Node
	for _, name := range names {
		p := target.policies.get(name)
		var alarms []*tree.Node
		for _, alarm := range s.alarmsOf(p) {
			alarms = append(alarms, tree.Pair("AlarmName", tree.String(alarm.physicalID)))
		}
		described := p.properties.With("PolicyARN", tree.String(p.arn)).With("ResourceId", in.Get("ResourceId")).With("Alarms", tree.NewList(alarms...))
		policies = append(policies, onTheWire(reflect.TypeFor[types.ScalingPolicy](), described))
	}
	return tree.Pair("ScalingPolicies", tree.NewList(policies...)).With("NextToken", optional(next)), nil
}
