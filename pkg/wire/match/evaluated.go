package match

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
)

// This file reads the wiring of a template whose parameters have values.

// Mode is where a service's count comes from.
type Mode string

// The modes, as audit prints them.
const (
	Fixed     Mode = "fixed"     // the template gives a count, and it is not Headcount's answer for this service
	LeftOut   Mode = "left-out"  // no count and no handoff
	Attribute Mode = "attribute" // the count is a Custom::DesiredCount's
	Handoff   Mode = "handoff"   // no count, and a Custom::DesiredCountHandoff
)

// IsWired reports whether Headcount looks after the count.
func (m Mode) IsWired() bool { return m == Attribute || m == Handoff }

// Wiring is how one service is wired.
type Wiring struct {
	Mode Mode
	// CustomResource is the Headcount resource that names the service, or nil. A Fixed service can
	// have one too: an attribute that it does not use, or a handoff, which still acts.
	CustomResource *template.Resource
}

// Of returns how a service is wired under the scope's parameters. Where a condition is not known,
// it goes by the branch that has a count.
func Of(scope *template.Scope, service *template.Resource) Wiring {
	count := countOf(scope, service.Properties)
	for _, name := range template.References(count) {
		custom := scope.Resource(name)
		if custom == nil || custom.Type != schema.AttributeType {
			continue
		}
		named := ServiceIn(scope, custom)
		if named == service.ID || named == "" {
			return Wiring{Mode: Attribute, CustomResource: custom}
		}
	}

	handoff := customOf(scope, service, schema.HandoffType)
	leftOut := count.Kind() == tree.Null || tree.Equal(count, template.Ref("AWS::NoValue"))
	if leftOut && handoff != nil {
		return Wiring{Mode: Handoff, CustomResource: handoff}
	}
	if leftOut {
		return Wiring{Mode: LeftOut, CustomResource: customOf(scope, service, schema.AttributeType)}
	}
	if handoff != nil {
		return Wiring{Mode: Fixed, CustomResource: handoff}
	}
	return Wiring{Mode: Fixed, CustomResource: customOf(scope, service, schema.AttributeType)}
}

func countOf(scope *template.Scope, properties *tree.Node) *tree.Node {
	properties = scope.Branch(properties)
	unsettled := properties.Get("Fn::If")
	if unsettled != nil {
		return cmp.Or(countOf(scope, unsettled.Item(1)), countOf(scope, unsettled.Item(2)))
	}
	return scope.Branch(properties.Get("DesiredCount"))
}

func customOf(scope *template.Scope, service *template.Resource, customType string) *template.Resource {
	for _, custom := range scope.OfType(customType) {
		if mayExist(scope, custom) && ServiceIn(scope, custom) == service.ID {
			return custom
		}
	}
	return nil
}

// ServiceIn returns the logical id of the service that a Headcount resource names under the
// scope's parameters, or "" if that cannot be known.
func ServiceIn(scope *template.Scope, custom *template.Resource) string {
	properties := scope.Branch(custom.Properties)
	if custom.Type == schema.HandoffType {
		return serviceOfARN(scope.Branch(properties.Get("ServiceArn")))
	}
	id := scope.Eval(properties.Get("ServiceLogicalId"))
	if !template.Resolved(id) {
		return ""
	}
	return id.Text()
}

// serviceOfARN reads !Ref Web, !GetAtt Web.ServiceArn and !Sub ${Web} alike.
func serviceOfARN(arn *tree.Node) string {
	names := slices.Compact(template.References(arn))
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// TargetsIn is Targets under the scope's parameters: it leaves out the targets and services
// that are off, and takes only the branches that are chosen. It goes by how the template is
// written, so it serves where the service has no name yet.
func TargetsIn(scope *template.Scope) []Target {
	var choose func(_ string, n *tree.Node) *tree.Node
	choose = func(_ string, n *tree.Node) *tree.Node { return scope.Branch(n).Rewrite(choose) }
	var chosen []*template.Resource
	for _, r := range scope.OfType(template.ServiceType, template.TargetType) {
		if mayExist(scope, r) {
			chosen = append(chosen, &template.Resource{ID: r.ID, Type: r.Type, Condition: r.Condition, Properties: choose("", r.Properties)})
		}
	}
	return targetsAmong(scope.Template, chosen)
}

func mayExist(scope *template.Scope, r *template.Resource) bool {
	return scope.Exists(r).Text() != "false"
}
