package forecast

import (
	"cmp"

	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// deployedOutput is an output of a stack, as it stands.
func deployedOutput(deployed *snapshot.Stack, name string) *tree.Node {
	if value, found := deployed.Outputs[name]; found {
		return tree.String(value)
	}
	return template.Kept.Value("the output %s of nested stack %s is not visible", name, deployed.Name)
}

// output is an output of the stack, as the deploy will leave it.
func (s *stack) output(name string) *tree.Node {
	declared := s.after.Root.Get("Outputs", name, "Value")
	if declared == nil && s.after.Root.Get("Outputs", "Fn::Transform") != nil {
		return template.Doubtful.Value("the outputs of %s are made by Fn::Transform", s.path)
	}
	if declared == nil {
		return template.Invalid.Value("the nested stack %s has no output %s", s.path, name)
	}
	after := s.evalAfter(declared)
	before := s.evalBefore(s.before.Root.Get("Outputs", name, "Value"))
	if template.Compare(before, after).Possible() {
		return after
	}
	return deployedOutput(s.deployed, name)
}

// childOutput is an output of one of the stack's nested stacks, as the deploy will leave it.
func (s *stack) childOutput(resource *template.Resource, name string) *tree.Node {
	child := s.children[resource.ID]
	switch {
	case !s.keeps(resource.ID):
		return template.Invalid.Value("the nested stack %s will not exist", s.name(resource.ID))
	case child == nil:
		return template.Doubtful.Value("the nested stack %s may be deployed before or after this is read", s.name(resource.ID))
	case child.unseen == "":
		return child.output(name)
	case s.change(resource).isNew || movesChild(s, resource):
		return template.Doubtful.Value("the nested stack %s changes, and cannot be read", child.path)
	}
	return deployedOutput(child.deployed, name)
}

// movesChild reports whether a deployed child may get another template or other parameters.
func movesChild(s *stack, resource *template.Resource) bool {
	changed := s.change(resource)
	if template.Compare(template.At(changed.before, "Parameters"), template.At(changed.after, "Parameters")).Possible() {
		return true
	}
	before := cmp.Or(changed.before.Get("TemplateURL"), changed.before.Get("Location"))
	after := cmp.Or(changed.after.Get("TemplateURL"), changed.after.Get("Location"))
	return template.Compare(before, after).Possible()
}
