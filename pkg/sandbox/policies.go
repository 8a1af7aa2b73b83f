package sandbox

import (
	"cmp"
	"strings"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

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

// targetOf returns nil for a policy whose target is not registered.
func (h policyHandler) targetOf(r *resource) *scalableTarget {
	id, _, _ := strings.Cut(cmp.Or(r.properties.Get("ScalingTargetId"), r.properties.Get("ResourceId")).Text(), "|")
	return h.targets.get(id)
}

func (h policyHandler) create(r *resource) error {
	r.physicalID = h.generatedName(r)
	return h.update(r, nil)
}

func (h policyHandler) update(r, _ *resource) error {
	if target := h.targetOf(r); target != nil {
		target.policies.set(r.properties.Get("PolicyName").Text(), &policy{arn: r.physicalID, properties: r.properties})
	}
	return nil
}

func (h policyHandler) delete(r *resource) {
	if target := h.targetOf(r); target != nil {
		target.policies.remove(r.properties.Get("PolicyName").Text())
	}
}

// ScalesOut reports whether load would add tasks to a service: it has a policy for that, which is not suspended.
func (s *Sandbox) ScalesOut(service Service) bool {
	defer s.lock()()
	target := s.targets.get(service.targetID())
	if target == nil || target.isSuspended {
		return false
	}
	for _, name := range target.policies.keys {
		step := target.policies.get(name).properties.Get("StepScalingPolicyConfiguration", "StepAdjustments").Item(0)
		if !strings.HasPrefix(step.Get("ScalingAdjustment").Text(), "-") {
			return true
		}
	}
	return false
}
