package forecast

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// evalBefore returns what an expression of the deployed template gave.
func (s *stack) evalBefore(value *tree.Node) *tree.Node {
	return template.ResolveReferences(s.before.Eval(value), deployedWorld{s}.resolve)
}

// evalAfter returns what an expression of the planned template will give.
func (s *stack) evalAfter(value *tree.Node) *tree.Node {
	return template.ResolveReferences(s.after.Eval(value), plannedWorld{s}.resolve)
}

// deployedWorld answers a template's references as the last deploy did.
type deployedWorld struct{ stack *stack }

func (w deployedWorld) Lookup(logicalID, attribute string) *tree.Node {
	resource := w.stack.deployed.Resources[logicalID]
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput && w.stack.deployed.Children[logicalID] != nil {
		return deployedOutput(w.stack.deployed.Children[logicalID], output)
	}
	if attribute == "" || isPhysicalID(resource, attribute) {
		return tree.String(resource.PhysicalID)
	}
	switch resource.Type + "." + attribute {
	case template.ServiceType + ".Name":
		return tree.String(service.Name(resource.PhysicalID))
	case template.ClusterType + ".Arn":
		return w.stack.ecsARN("cluster", tree.String(resource.PhysicalID))
	case wiring.AttributeType + ".DesiredCount":
		return w.storedAnswer(logicalID)
	}
	return template.Kept.Value("the value of %s.%s is not visible", w.stack.name(logicalID), attribute)
}

// isPhysicalID reports whether an attribute is the same as a Ref.
func isPhysicalID(resource live.Resource, attribute string) bool {
	switch resource.Type + "." + attribute {
	case template.ServiceType + ".ServiceArn",
		template.TaskDefinitionType + ".TaskDefinitionArn",
		"AWS::ElasticLoadBalancingV2::TargetGroup.TargetGroupArn":
		return true
	case "AWS::EC2::SecurityGroup.GroupId":
		return strings.HasPrefix(resource.PhysicalID, "sg-") // outside a VPC, the physical id is the name
	}
	return false
}

// storedAnswer is the count that a Custom::DesiredCount last gave, which its service last applied.
func (w deployedWorld) storedAnswer(helperID string) *tree.Node {
	unrecorded := template.Kept.Value("the stack's events do not hold the count that %s last gave", helperID)
	declared := w.stack.before.Resource(helperID)
	if declared == nil {
		return unrecorded
	}
	serviceID := wiring.ServiceIn(w.stack.before, declared)
	if !w.stack.deployed.Has(serviceID) {
		return unrecorded
	}
	stored, err := w.stack.app.snap.StoredCount(w.stack.deployed, serviceID)
	w.stack.fail(err)
	if stored == nil {
		return unrecorded
	}
	return tree.Int(*stored)
}

// plannedWorld answers them as the coming deploy will, which is how a change travels: a new
// image makes a new task definition, whose new ARN updates the service.
type plannedWorld struct{ stack *stack }

func (w plannedWorld) Lookup(logicalID, attribute string) *tree.Node {
	s := w.stack
	resource := s.after.Resource(logicalID)
	if resource == nil || isUnexpanded(resource) {
		return w.madeByTransform(logicalID, attribute)
	}
	isOffByHiddenCondition := !s.keeps(logicalID) && !template.Known(s.after.Exists(resource))
	if isOffByHiddenCondition { // only an Fn::If's branch that is not taken can refer to it
		return deployedWorld(w).Lookup(logicalID, attribute)
	}
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput && template.IsNested(resource.Type) {
		return s.childOutput(resource, output)
	}
	if resource.Type == wiring.AttributeType && attribute == "DesiredCount" {
		return s.helper(resource).attribute()
	}
	changed := s.change(resource)
	if fault := changed.newFault(); fault != "" && resource.Type != template.ServiceType { // a service reports its own
		return template.Invalid.Value("%s", fault)
	}
	if changed.replacement.Possible() && !s.listedAsKept(resource, attribute) {
		return w.newValue(resource, changed, attribute)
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
		return template.Invalid.Value("the template has no resource or parameter %s", s.name(logicalID))
	case !s.deployed.Has(logicalID):
		return template.Doubtful.Value("%s is not in the stack, nor a parameter or a plain resource of the template", s.name(logicalID))
	}
	return deployedWorld(w).Lookup(logicalID, attribute)
}

// newValue is an attribute of a resource that is, or may be, made anew. It is known only where it is a given name.
func (w plannedWorld) newValue(resource *template.Resource, changed *change, attribute string) *tree.Node {
	unknown := func(what string) *tree.Node {
		if changed.replacement.Certain {
			return template.Fresh.Value("the new %s", what)
		}
		return template.Doubtful.Value("%s may be replaced: %s", w.stack.name(resource.ID), changed.replacement.Doubt)
	}
	nameBy := func(property string) *tree.Node {
		given := template.At(changed.after, property)
		if slices.Contains(template.Outcomes(given), nil) {
			return unknown(w.stack.name(resource.ID))
		}
		return given
	}
	switch resource.Type + "." + attribute {
	case template.ClusterType + ".":
		return nameBy("ClusterName")
	case template.ClusterType + ".Arn":
		return w.stack.ecsARN("cluster", nameBy("ClusterName"))
	case template.ServiceType + ".Name":
		return nameBy("ServiceName")
	case template.ServiceType + ".", template.ServiceType + ".ServiceArn":
		return w.stack.ecsARN("service", unknown(w.stack.name(resource.ID)))
	}
	return unknown(strings.TrimSuffix(w.stack.name(resource.ID)+"."+attribute, "."))
}
