// Package template gives a tree its CloudFormation meaning: resources, the references
// between them, and the values of parameters, conditions and intrinsic functions.
package template

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// Resource types and transforms that more than one package looks for.
const (
	ServiceType        = "AWS::ECS::Service"
	TaskDefinitionType = "AWS::ECS::TaskDefinition"
	ClusterType        = "AWS::ECS::Cluster"
	TargetType         = "AWS::ApplicationAutoScaling::ScalableTarget"

	HeadcountTransform  = "Headcount"
	ServerlessTransform = "AWS::Serverless-2016-10-31"
	LanguageTransform   = "AWS::LanguageExtensions"
)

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

// Parse reads a template from YAML or JSON.
func Parse(source []byte) (*Template, error) {
	doc, err := tree.Parse(source)
	if err != nil {
		return nil, err
	}
	return New(doc.Root)
}

// New indexes a tree.
func New(root *tree.Node) (*Template, error) {
	section := root.Get("Resources")
	if section.Kind() != tree.Map {
		return nil, section.Errorf("not a CloudFormation template: it has no Resources section that maps logical ids to resources")
	}
	t := &Template{Root: root, byID: make(map[string]*Resource, len(section.Fields()))}
	for _, f := range section.Fields() {
		r := &Resource{
			ID: f.Key, Node: f.Value, Properties: f.Value.Get("Properties"),
			Type: f.Value.Get("Type").Text(), Condition: f.Value.Get("Condition").Text(),
		}
		switch {
		case strings.HasPrefix(r.ID, loopPrefix):
			t.Loops = append(t.Loops, r)
		case r.ID == "Fn::Transform": // expanded by CloudFormation, from a file out of reach
		case r.Type == "" && r.Node.Get("Type") == nil && r.Node.Get("Fn::Transform") == nil:
			return nil, r.Node.Errorf("resource %s has no Type; check its indentation", r.ID)
		default:
			t.Resources, t.byID[r.ID] = append(t.Resources, r), r
		}
	}
	return t, nil
}

// Resource returns the resource with a logical id, or nil.
func (t *Template) Resource(id string) *Resource { return t.byID[id] }

// OfType returns the resources of the given types, in the order written.
func (t *Template) OfType(types ...string) []*Resource {
	return slices.DeleteFunc(slices.Clone(t.Resources), func(r *Resource) bool { return !slices.Contains(types, r.Type) })
}

// Transforms returns the names of the template's macros, in the order in which they run.
func (t *Template) Transforms() []string {
	section := t.Root.Get("Transform")
	entries := section.Items()
	if section.Kind() == tree.Scalar || section.Kind() == tree.Map {
		entries = []*tree.Node{section}
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Text()+entry.Get("Name").Text())
	}
	return names
}

// WithoutTransform returns the template's tree with a macro taken off its list.
func (t *Template) WithoutTransform(name string) *tree.Node {
	i := slices.Index(t.Transforms(), name)
	if i < 0 {
		return t.Root
	}
	if entries := t.Root.Get("Transform").Items(); len(entries) > 1 {
		return t.Root.With("Transform", tree.NewList(slices.Delete(slices.Clone(entries), i, i+1)...))
	}
	return t.Root.With("Transform", nil)
}
