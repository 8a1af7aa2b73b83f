package changes

import (
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// deployedOutput is an output of a stack, as it stands.
func deployedOutput(deployed *snapshot.Stack, name string) *tree.Node {
	if value, found := deployed.Outputs[name]; found {
		return tree.String(value)
	}
	return template.Kept.Value("the output %s of nested stack %s is not visible", name, deployed.Name)
}

// output is an output of the stack, as the deploy will leave it.
func (s *Stack) output(name string) *tree.Node {
	declared := s.After.Root.Get("Outputs", name, "Value")
	if declared == nil && s.After.Root.Get("Outputs", "Fn::Transform") != nil {
		return template.Doubtful.Value("the outputs of %s are made by Fn::Transform", s.Path)
	}
	if declared == nil {
		return template.Invalid.Value("the nested stack %s has no output %s", s.Path, name)
	}
	after := s.EvalAfter(declared)
	before := s.EvalBefore(s.Before.Root.Get("Outputs", name, "Value"))
	if template.Compare(before, after).Possible() {
		return after
	}
	return deployedOutput(s.Deployed, name)
}

// childOutput is an output of one of the stack's nested stacks, as the deploy will leave it.
func (s *Stack) childOutput(resource *template.Resource, name string) *tree.Node {
	child := s.Children[resource.ID]
	switch {
	case !s.Keeps(resource.ID):
		return template.Invalid.Value("the nested stack %s will not exist", s.Name(resource.ID))
	case child == nil:
		return template.Doubtful.Value("the nested stack %s may be deployed before or after this is read", s.Name(resource.ID))
	case child.Unseen == "":
		return child.output(name)
	case s.Change(resource).IsNew || movesChild(s, resource):
		return template.Doubtful.Value("the nested stack %s changes, and cannot be read", child.Path)
	}
	return deployedOutput(child.Deployed, name)
}

// movesChild reports whether a deployed child may get another template or other parameters.
func movesChild(s *Stack, resource *template.Resource) bool {
	changed := s.Change(resource)
	differs := func(key string) bool {
		return template.Compare(template.At(changed.Before, key), template.At(changed.After, key)).Possible()
	}
	return differs("Parameters") || differs(template.LocationProperty(resource.Type))
}
