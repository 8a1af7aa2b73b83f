package forecast

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/snapshot"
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

// Import counts on CloudFormation refusing to change an export that is in use.
func (w deployedWorld) Import(name string) *tree.Node {
	exports, err := w.stack.app.snap.Exports.Get(snapshot.Only{})
	if err != nil {
		if name != wiring.ServiceTokenExport { // a forecast does not need the provider's token
			w.stack.fail(err)
		}
		return template.Kept.Value("the export %s is not visible", name)
	}
	if export, found := exports[name]; found {
		return tree.String(export.Value)
	}
	if coming := w.stack.app.exports[name]; coming != nil {
		delete(w.stack.app.exports, name) // so that an export that imports itself is not followed forever
		value := coming()
		w.stack.app.exports[name] = coming
		return value
	}
	if name == wiring.ServiceTokenExport {
		return template.Invalid.Value("%s", w.stack.app.noProvider())
	}
	return template.Invalid.Value("there is no export named %s", name)
}

// StackOutput is in doubt, since the output may have changed since. See recall.
func (w deployedWorld) StackOutput(output template.StackOutput) *tree.Node {
	now := plannedWorld(w).StackOutput(output)
	if !template.Known(now) {
		return now
	}
	return template.Doubtful.Value("the stack's events do not show what the output %s of stack %s was at the last deploy", output.Name, output.Stack)
}

func (w deployedWorld) resolve(reference template.DynamicReference) *tree.Node {
	value := plannedWorld(w).resolve(reference)
	if _, inDoubt := template.Cause(value, template.Doubtful); inDoubt {
		return hiddenReference(reference)
	}
	return value
}

func hiddenReference(reference template.DynamicReference) *tree.Node {
	return template.Kept.Value("the %s value %s is not visible", reference.Service, reference.Key)
}

// plannedWorld answers them as the coming deploy will, which is how a change travels: a new
// image makes a new task definition, whose new ARN updates the service.
type plannedWorld struct{ stack *stack }

func (w plannedWorld) Import(name string) *tree.Node { return deployedWorld(w).Import(name) }

func (w plannedWorld) Lookup(logicalID, attribute string) *tree.Node {
	resource := w.stack.after.Resource(logicalID)
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput && resource != nil && template.IsNested(resource.Type) {
		return w.stack.childOutput(resource, output)
	}
	madeByTransform := resource == nil || strings.HasPrefix(resource.Type, "AWS::Serverless::")
	if madeByTransform && !w.stack.deployed.Has(logicalID) {
		return template.Doubtful.Value("%s is not in the stack, nor a parameter or a plain resource of the template", w.stack.name(logicalID))
	}
	if madeByTransform {
		return deployedWorld(w).Lookup(logicalID, attribute)
	}
	if resource.Type == wiring.AttributeType && attribute == "DesiredCount" {
		return w.stack.helper(resource).attribute()
	}
	changed := w.stack.change(resource)
	if changed.replacement.Possible() {
		return w.newValue(resource, changed, attribute)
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

func (w plannedWorld) StackOutput(output template.StackOutput) *tree.Node {
	if output.RoleARN != "" {
		return template.Doubtful.Value("the output %s of stack %s is read through a role, and may have changed", output.Name, output.Stack)
	}
	other, err := w.stack.app.snap.OtherStacks.Get(snapshot.OtherStack{Region: output.Region, Name: output.Stack})
	if err != nil && !errors.Is(err, live.ErrNoStack) {
		return template.Doubtful.Value("%v", err)
	}
	value, found := other.Outputs[output.Name]
	if !found {
		return template.Invalid.Value("there is no stack %s with an output %s", output.Stack, output.Name)
	}
	return tree.String(value)
}

var versioned = regexp.MustCompile(`:\d+$`)

// resolve reads a plain Parameter Store reference. CloudFormation does not look for a new
// secret, and may or may not notice a new value in Parameter Store.
func (w plannedWorld) resolve(reference template.DynamicReference) *tree.Node {
	if reference.Service != "ssm" {
		return hiddenReference(reference)
	}
	entry, err := w.stack.app.snap.Store.Get(reference.Key)
	isFixed := versioned.MatchString(reference.Key) || w.stack.deployed.ID == ""
	switch {
	case errors.Is(err, live.ErrNoStoreEntry):
		return template.Invalid.Value("Parameter Store does not hold %s", reference.Key)
	case err != nil && isFixed:
		return hiddenReference(reference)
	case err != nil:
		return template.Doubtful.Value("%v", err)
	case !isFixed && entry.Modified.After(w.stack.deployed.Started):
		return template.Doubtful.Value("%s was changed in Parameter Store after the last deploy", reference.Key)
	}
	return tree.String(entry.Value)
}
