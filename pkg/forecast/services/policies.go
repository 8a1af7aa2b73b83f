package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
)

// Policies is what becomes of the scaling policies that can scale a service out, by their paths.
// It holds only those that the application declares.
type Policies struct {
	Before     []string // of the service whose work it does
	After      []string
	Doubt      string   // why a policy that After leaves out may exist or not
	LeftBehind []string // these go on naming the old service
	Erased     []Erasure
	Namesakes  []Erasure // here the one that is written over stays in the template
}

// Erasure is a policy that is written over a deployed one of the same name, which the cleanup then deletes.
type Erasure struct{ Path, OldPath string }

// policy is a scaling policy, as it is deployed or as it is planned.
type policy struct {
	path       string
	name       *tree.Node
	resourceID *tree.Node
	doubt      string // why a planned one may not exist
	scalesOut  bool
	isEdited   bool
	isDeployed bool
	isDeleted  bool // the deploy deletes it in its cleanup
	isKept     bool // it leaves the template, and stays or may stay
}

func (f *Forecast) findPolicies() []policy {
	var found []policy
	for _, s := range f.app.Stacks {
		for _, old := range s.Before.OfType(template.PolicyType) {
			properties := s.EvalBefore(old.Properties)
			if s.Deployed.Has(old.ID) {
				found = append(found, deployedPolicy(s, old, properties))
			}
		}
		for _, declared := range s.Existing(template.PolicyType) {
			change := s.Change(declared)
			p := newPolicy(s.Name(declared.ID), change.After)
			p.doubt = cmp.Or(s.Doubt, s.PresenceOf(declared).Doubt)
			p.isEdited = change.Edit.Certain
			found = append(found, p)
		}
	}
	return found
}

func newPolicy(path string, properties *tree.Node) policy {
	resourceID := template.At(properties, "ResourceId")
	if targetID := template.At(properties, "ScalingTargetId"); targetID != nil {
		resourceID = template.Split(targetID, "|")[0]
	}
	return policy{path: path, name: template.At(properties, "PolicyName"), resourceID: resourceID, scalesOut: scalesOut(properties)}
}

func deployedPolicy(s *changes.Stack, old *template.Resource, properties *tree.Node) policy {
	p := newPolicy(s.Name(old.ID), properties)
	p.isDeployed = true
	if !s.Keeps(old.ID) {
		p.isKept = s.Retains(old) || s.MayStillDeclare(old.ID) != ""
		p.isDeleted = !p.isKept
		return p
	}
	edits := s.Change(s.After.Resource(old.ID)).Properties
	p.isDeleted = edits["ScalingTargetId"].Certain || edits["ResourceId"].Certain || edits["PolicyName"].Certain
	return p
}

// scalesOut reports whether a policy with these properties may add tasks.
func scalesOut(properties *tree.Node) bool {
	switch properties.Get("PolicyType").Text() {
	case "PredictiveScaling":
		mode := template.At(properties, "PredictiveScalingPolicyConfiguration", "Mode")
		return mode != nil && mode.Text() != "ForecastOnly"
	case "StepScaling":
		steps := template.At(properties, "StepScalingPolicyConfiguration", "StepAdjustments")
		isExact := properties.Get("StepScalingPolicyConfiguration", "AdjustmentType").Text() == "ExactCapacity"
		return !template.Known(steps) || slices.ContainsFunc(steps.Items(), func(step *tree.Node) bool {
			adjustment := Number(step.Get("ScalingAdjustment"))
			upperBound := Number(step.Get("MetricIntervalUpperBound"))
			setsCountForLowLoad := isExact && upperBound != nil && *upperBound <= 0
			return !setsCountForLowLoad && (adjustment == nil || *adjustment > 0)
		})
	}
	return true
}

func (p policy) names(address awsclient.Address) bool {
	named, isValid := addressIn(p.resourceID.Text())
	return isValid && named == address
}

// follows reports whether a planned policy is, or may be, for a planned service.
func (p policy) follows(r *Service) bool {
	if template.Known(p.resourceID) {
		return p.names(r.Planned.Address) || (r.Live.Service != nil && !r.Replacement.Certain && p.names(r.Live.Service.Address))
	}
	isOfItsTarget := r.Scaling.Target != nil && tree.Equal(p.resourceID, r.Scaling.Target.resourceID())
	return isOfItsTarget || comesFrom(p.resourceID, r)
}

func (f *Forecast) policiesOf(r *Service) Policies {
	var result Policies
	if r.Takeover.Outgoing == nil {
		return result
	}
	old := r.Takeover.Outgoing.Live.Service.Address
	for _, p := range f.policies() {
		switch {
		case !p.scalesOut:
		case p.isDeployed && p.names(old):
			result.Before = append(result.Before, p.path)
			if p.isKept && !r.Replacement.Certain {
				result.After = append(result.After, p.path)
			}
		case p.isDeployed:
		case p.follows(r) && p.doubt != "":
			result.Doubt = p.doubt
		case p.follows(r):
			result.After = append(result.After, p.path)
			result.Erased = append(result.Erased, f.erasures(p, r)...)
			result.Namesakes = append(result.Namesakes, f.namesakes(p)...)
		case p.names(old):
			result.LeftBehind = append(result.LeftBehind, p.path)
		}
	}
	return result
}

func (f *Forecast) erasures(planned policy, r *Service) []Erasure {
	var found []Erasure
	for _, old := range f.policies() {
		mayShareTarget := tree.Equal(old.resourceID, planned.resourceID) || (!r.Replacement.Certain && old.names(r.Takeover.Outgoing.Live.Service.Address))
		if old.isDeleted && planned.name != nil && tree.Equal(old.name, planned.name) && mayShareTarget {
			found = append(found, Erasure{Path: planned.path, OldPath: old.path})
		}
	}
	return found
}

// namesakes finds the policies that the deploy may write over a planned one. A target holds one policy of each name.
func (f *Forecast) namesakes(planned policy) []Erasure {
	var found []Erasure
	for _, other := range f.policies() {
		isAnother := !other.isDeployed && other.path != planned.path && other.doubt == ""
		isNamesake := planned.name != nil && tree.Equal(other.name, planned.name) && tree.Equal(other.resourceID, planned.resourceID)
		if isAnother && isNamesake && other.isEdited && !other.scalesOut {
			found = append(found, Erasure{Path: other.path, OldPath: planned.path})
		}
	}
	return found
}
