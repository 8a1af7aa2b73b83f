// Package template gives a tree its CloudFormation meaning: resources, the references
// between them, and the values of parameters, conditions and intrinsic functions.
package template

import (
	"errors"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Resource types that more than one package looks for.
const (
	ServiceType        = "AWS::ECS::Service"
	ExpressType        = "AWS::ECS::ExpressGatewayService"
	TaskDefinitionType = "AWS::ECS::TaskDefinition"
	ClusterType        = "AWS::ECS::Cluster"
	PolicyType         = "AWS::ApplicationAutoScaling::ScalingPolicy"
	TargetType         = "AWS::ApplicationAutoScaling::ScalableTarget"
	ScheduleType       = "AwsCommunity::ApplicationAutoscaling::ScheduledAction"
	AlarmType          = "AWS::CloudWatch::Alarm"
	StackType          = "AWS::CloudFormation::Stack"
	ApplicationType    = "AWS::Serverless::Application"
)

// ErrServerless is the error for a serverless.yml.
var ErrServerless = errors.New("this is a Serverless Framework file, not a CloudFormation template; " +
	"to adopt Headcount, put Transform: Headcount in its resources section, beside Resources; " +
	"to rehearse or plan it, run serverless package and use .serverless/cloudformation-template-update-stack.json")

// Template is a tree with its resources indexed.
type Template struct {
	Root      *tree.Node
	Resources []*Resource // in the order written
	Loops     []*Resource // the Fn::ForEach entries, unexpanded

	byID map[string]*Resource
}

// Resource is one entry of the Resources section.
type Resource struct {
	ID         string
	Type       string
	Condition  string
	Properties *tree.Node
	Node       *tree.Node
}

// Parse reads a template from YAML or JSON, as CloudFormation reads it.
func Parse(source []byte) (*Template, error) {
	doc, err := tree.Parse(source)
	if err != nil {
		return nil, err
	}
	t, err := New(doc.Root)
	if err != nil || !doc.Root.Contains(isYAMLBoolean) {
		return t, err
	}
	return New(readBooleans("", doc.Root))
}

// New indexes a tree.
func New(root *tree.Node) (*Template, error) {
	section := root.Get("Resources")
	if section == nil && root.Get("service") != nil && root.Get("provider") != nil {
		return nil, ErrServerless
	}
	if section.Kind() != tree.Map {
		return nil, section.Errorf("not a CloudFormation template: it has no Resources section that maps logical ids to resources")
	}
	t := &Template{Root: root, byID: make(map[string]*Resource, len(section.Fields()))}
	for _, f := range section.Fields() {
		r := &Resource{
			ID:         f.Key,
			Type:       f.Value.Get("Type").Text(),
			Condition:  f.Value.Get("Condition").Text(),
			Properties: f.Value.Get("Properties"),
			Node:       f.Value,
		}
		switch {
		case isLoop(r.ID):
			t.Loops = append(t.Loops, r)
		case r.ID == "Fn::Transform":
			continue // CloudFormation expands it, from a file out of reach
		case r.Node.Get("Type") == nil && !isIncluded(r.Node):
			return nil, r.Node.Errorf("resource %s has no Type; check its indentation", r.ID)
		default:
			t.Resources = append(t.Resources, r)
			t.byID[r.ID] = r
		}
	}
	return t, nil
}

// Empty returns a template with no resources.
func Empty() *Template {
	return &Template{Root: tree.Pair("Resources", tree.NewMap())}
}

// Resource returns the resource with a logical id, or nil.
func (t *Template) Resource(id string) *Resource { return t.byID[id] }

// OfType returns the resources of the given types, in the order written.
func (t *Template) OfType(types ...string) []*Resource {
	return slices.DeleteFunc(slices.Clone(t.Resources), func(r *Resource) bool { return !slices.Contains(types, r.Type) })
}

// ConstructPath returns the path of the CDK construct that made a resource, or "".
func (r *Resource) ConstructPath() string { return r.Node.Get("Metadata", "aws:cdk:path").Text() }
