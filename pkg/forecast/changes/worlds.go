package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// EvalBefore returns what an expression of the deployed template gave.
func (s *Stack) EvalBefore(value *tree.Node) *tree.Node {
	return template.ResolveReferences(s.Before.Eval(value), deployedWorld{s}.resolve)
}

// EvalAfter returns what an expression of the planned template will give.
func (s *Stack) EvalAfter(value *tree.Node) *tree.Node {
	return template.ResolveReferences(s.After.Eval(value), plannedWorld{s}.resolve)
}

// Lookup returns a resource's Ref, or one of its attributes, as the deploy will leave it.
func (s *Stack) Lookup(logicalID, attribute string) *tree.Node {
	return plannedWorld{s}.Lookup(logicalID, attribute)
}

// deployedWorld answers a template's references as the last deploy did.
type deployedWorld struct{ stack *Stack }

func (w deployedWorld) Lookup(logicalID, attribute string) *tree.Node {
	resource := w.stack.Deployed.Resources[logicalID]
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput && w.stack.Deployed.Children[logicalID] != nil {
		return deployedOutput(w.stack.Deployed.Children[logicalID], output)
	}
	if attribute == "" || isPhysicalID(resource, attribute) {
		return tree.String(resource.PhysicalID)
	}
	switch resource.Type + "." + attribute {
	case template.ServiceType + ".Name":
		return tree.String(ecsconfig.Name(resource.PhysicalID))
	case template.ClusterType + ".Arn":
		return w.stack.ecsARN("cluster", tree.String(resource.PhysicalID))
	case schema.AttributeType + ".DesiredCount":
		return w.stack.StoredAnswer(logicalID)
	}
	return template.Kept.Value("the value of %s.%s is not visible", w.stack.Name(logicalID), attribute)
}

// isPhysicalID reports whether an attribute is the same as a Ref.
func isPhysicalID(resource awsclient.Resource, attribute string) bool {
	switch resource.Type + "." + attribute {
	case template.ServiceType + ".ServiceArn",
		template.TaskDefinitionType + ".TaskDefinitionArn",
		template.TargetType + ".Id",
		"AWS::ElasticLoadBalancingV2::TargetGroup.TargetGroupArn":
		return true
	case "AWS::EC2::SecurityGroup.GroupId":
		return strings.HasPrefix(resource.PhysicalID, "sg-") // outside a VPC, the physical id is the name
	}
	return false
}

// StoredAnswer is the count that a Custom::DesiredCount last gave, which its service last applied.
func (s *Stack) StoredAnswer(customID string) *tree.Node {
	unrecorded := template.Kept.Value("the stack's events do not hold the count that %s last gave", customID)
	declared := s.Before.Resource(customID)
	if declared == nil {
		return unrecorded
	}
	serviceID := match.ServiceIn(s.Before, declared)
	if !s.Deployed.Has(serviceID) {
		return unrecorded
	}
	return cmp.Or(s.appliedCount(serviceID), unrecorded)
}

// appliedCount returns the count that the stack's events hold for a service, or nil.
func (s *Stack) appliedCount(serviceID string) *tree.Node {
	stored, err := s.App.Snapshot.StoredCount(s.Deployed, serviceID)
	s.Fail(err)
	if stored == nil {
		return nil
	}
	return tree.Int(*stored)
}

// plannedWorld answers them as the coming deploy will, which is how a change travels: a new
// image makes a new task definition, whose new ARN updates the service.
type plannedWorld struct{ stack *Stack }

func (w plannedWorld) Lookup(logicalID, attribute string) *tree.Node {
	s := w.stack
	resource := s.After.Resource(logicalID)
	if resource == nil || isUnexpanded(resource) {
		return w.madeByTransform(logicalID, attribute)
	}
	isOffByHiddenCondition := !s.Keeps(logicalID) && !template.Known(s.After.Exists(resource))
	if isOffByHiddenCondition { // only an Fn::If's branch that is not taken can refer to it
		return deployedWorld(w).Lookup(logicalID, attribute)
	}
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput && template.IsNested(resource.Type) {
		return s.childOutput(resource, output)
	}
	if resource.Type == schema.AttributeType && attribute == "DesiredCount" {
		return s.App.answer(s, resource)
	}
	changed := s.Change(resource)
	if fault := changed.NewFault(); fault != "" && resource.Type != template.ServiceType { // a service reports its own
		return template.Invalid.Value("%s", fault)
	}
	if difference := s.newValueOf(resource, changed, attribute); difference.Possible() {
		return w.newValue(resource, changed, difference, attribute)
	}
	return deployedWorld(w).Lookup(logicalID, attribute)
}

// isUnexpanded reports whether a resource is one of SAM's that is not followed, such as a function.
func isUnexpanded(resource *template.Resource) bool {
	return isSAMs(resource) && !template.IsNested(resource.Type)
}

// madeByTransform is an attribute of a resource that the planned template does not spell out.
func (w plannedWorld) madeByTransform(logicalID, attribute string) *tree.Node {
	s := w.stack
	mayExist := s.mayDeclareMore() || s.incoming.template.Resource(logicalID) != nil
	switch {
	case !mayExist:
		return template.Invalid.Value("the template has no resource or parameter %s", s.Name(logicalID))
	case !s.Deployed.Has(logicalID):
		return template.Doubtful.Value("%s is not in the stack, nor a parameter or a plain resource of the template", s.Name(logicalID))
	}
	return deployedWorld(w).Lookup(logicalID, attribute)
}

// newValue is an attribute of a resource that is, or may be, made anew. It is known only where it is a given name.
func (w plannedWorld) newValue(resource *template.Resource, changed *Change, difference template.Difference, attribute string) *tree.Node {
	unknown := func(what string) *tree.Node {
		if difference.Certain {
			return template.Fresh.Value("the new %s", what)
		}
		return template.Doubtful.Value("%s may be replaced: %s", w.stack.Name(resource.ID), difference.Doubt)
	}
	nameBy := func(property string) *tree.Node {
		given := template.At(changed.After, property)
		if slices.Contains(template.Outcomes(given), nil) {
			return unknown(w.stack.Name(resource.ID))
		}
		return given
	}
	switch resource.Type + "." + attribute {
	case template.ClusterType + ".":
		return nameBy("ClusterName")
	case template.ClusterType + ".Arn":
		return w.stack.ecsARN("cluster", nameBy("ClusterName"))
	case template.TargetType + ".", template.TargetType + ".Id":
		bar := tree.String("|")
		return template.Concat(nameBy("ResourceId"), bar, nameBy("ScalableDimension"), bar, nameBy("ServiceNamespace"))
	case template.ServiceType + ".Name":
		return nameBy("ServiceName")
	case template.ServiceType + ".", template.ServiceType + ".ServiceArn":
		return w.stack.ecsARN("service", unknown(w.stack.Name(resource.ID)))
	}
	return unknown(strings.TrimSuffix(w.stack.Name(resource.ID)+"."+attribute, "."))
}
