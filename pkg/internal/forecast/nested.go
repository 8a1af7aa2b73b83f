package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/snapshot"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// planChildren adds the stack's nested stacks, each after those whose outputs it uses.
func (s *stack) planChildren() {
	waves, _ := s.after.Waves() // plan has refused a cycle
	for _, r := range slices.Concat(waves...) {
		if template.IsNested(r.Type) && s.presenceOf(r).exists {
			s.planChild(r)
		}
	}
	for _, r := range s.leaving(template.StackType, template.ApplicationType) {
		child := s.addChild(r.ID)
		child.retained = s.retains(r)
		child.unseen = s.mayStillDeclare(r.ID)
		child.planChildren()
	}
}

func (s *stack) addChild(logicalID string) *stack {
	var passed map[string]*tree.Node
	if old := s.before.Resource(logicalID); old != nil {
		passed = template.NestedParameters(s.evalBefore(old.Properties))
	}
	deployed := cmp.Or(s.deployed.Children[logicalID], snapshot.Absent())
	child := s.app.addStack(s.name(logicalID), deployed, passed)
	child.reportedAbove = s.path != "" && s.unseen != ""
	s.children[logicalID] = child
	return child
}

func (s *stack) planChild(r *template.Resource) {
	if len(s.app.stacks) > template.MaxNestedStacks {
		s.app.err = fmt.Errorf("%w: there are more than the limit of %d", template.ErrNesting, template.MaxNestedStacks)
	}
	child := s.addChild(r.ID)
	child.doubt = cmp.Or(s.doubt, s.presenceOf(r).doubt)
	child.tags = s.childTags(r, child)

	in, err := s.incomingOf(r, child)
	if errors.Is(err, template.ErrNesting) {
		s.app.err = err
	}
	if err := cmp.Or(s.app.err, child.deployed.Err, err); err != nil {
		child.unseen = err.Error()
	} else if err := child.plan(in); err != nil {
		child.unseen = err.Error()
		s.app.report(nil, willFail.say("CloudFormation will refuse the nested stack %s: %v", child.path, err))
	}
	child.planChildren()
}

// incomingOf finds a child's planned template, and what its parent passes to it.
func (s *stack) incomingOf(r *template.Resource, child *stack) (incoming, error) {
	in, err := s.locate(r, child)
	if err != nil {
		return incoming{}, err
	}
	in.trail, err = s.incoming.trail.Enter(in.source.String())
	if err != nil {
		return incoming{}, err
	}
	in.template, err = s.app.snap.Templates.Get(in.source)
	if err != nil {
		return incoming{}, err
	}
	c := s.change(r)
	if passed := template.At(c.after, "Parameters"); passed.Kind() == tree.Unknown {
		return incoming{}, fmt.Errorf("its Parameters are not known: %s", template.Why(passed))
	}
	in.arguments.Given = child.passedParameters(c)
	if s.app.stacks[0].incoming.changeSet != nil {
		for name, text := range in.arguments.Given {
			in.arguments.Given[name] = s.passedUnderChangeSet(r, in.changeSet, name, text)
		}
	}
	in.arguments.Pseudo = child.pseudoParameters(template.Fresh.Value("the name of the new stack %s", child.path))
	return in, nil
}

// locate returns where a child's planned template is, and its change set if it has one.
func (s *stack) locate(r *template.Resource, child *stack) (incoming, error) {
	listed := s.listed(r.ID)
	if listed.ChangeSet != "" {
		set, err := s.app.snap.ChangeSets.Get(listed.ChangeSet)
		if err != nil {
			return incoming{}, err
		}
		return incoming{source: snapshot.SourceOf(set), changeSet: set}, nil
	}
	wouldBeListed := s.incoming.changeSet != nil && s.incoming.changeSet.IncludesNested
	if wouldBeListed && listed.Action == "" && child.deployed.ID != "" {
		unchanged := &live.ChangeSet{Stack: child.deployed.Stack, IncludesNested: true}
		return incoming{source: snapshot.SourceOf(unchanged), changeSet: unchanged}, nil
	}
	location, err := s.after.Locate(r)
	if err != nil {
		return incoming{}, err
	}
	source, err := s.incoming.source.Child(location)
	return incoming{source: source}, err
}

// passedParameters returns the texts that a nested stack gets from its parent.
func (s *stack) passedParameters(c *change) map[string]*tree.Node {
	before := template.NestedParameters(c.before)
	given := template.NestedParameters(c.after)
	for name, text := range given {
		isUnchanged := !template.Compare(before[name], text).Possible()
		switch {
		case s.app.holdsSecret(text) && s.app.stacks[0].incoming.changeSet != nil:
			continue // it stays a secret, whose change only the change set can tell
		case !template.Known(text) && isUnchanged && s.deployedTexts[name] != nil:
			given[name] = s.deployedTexts[name] // the child shows what its parent cannot
		case slices.Contains(template.Outcomes(text), nil):
			given[name] = template.Doubtful.Value("%s", template.Why(text))
		}
	}
	return given
}

func (s *stack) childTags(r *template.Resource, child *stack) stackTags {
	c := s.change(r)
	own := ownTags(c.after)
	change := s.tags.change.Or(template.Compare(ownTags(c.before), own))
	if !change.Possible() {
		return child.tags
	}
	after := map[string]string{}
	maps.Copy(after, s.tags.after)
	for _, tag := range own.Fields() {
		after[tag.Key] = tag.Value.Text()
	}
	return stackTags{change, after}
}

// ownTags returns a nested stack's tags, less those that SAM's transform adds.
func ownTags(properties *tree.Node) *tree.Node {
	return template.NestedTags(properties).Rewrite(func(key string, value *tree.Node) *tree.Node {
		if key == "lambda:createdBy" || strings.HasPrefix(key, "serverlessrepo:") {
			return nil
		}
		return value
	})
}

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
func (s *stack) childOutput(r *template.Resource, name string) *tree.Node {
	child := s.children[r.ID]
	switch {
	case child == nil:
		return template.Invalid.Value("the nested stack %s will not exist", s.name(r.ID))
	case child.unseen == "":
		return child.output(name)
	case s.change(r).isNew || s.movesChild(r):
		return template.Doubtful.Value("the nested stack %s changes, and cannot be read", child.path)
	}
	return deployedOutput(child.deployed, name)
}

// movesChild reports whether a deployed child may get another template or other parameters.
func (s *stack) movesChild(r *template.Resource) bool {
	c := s.change(r)
	if template.Compare(template.At(c.before, "Parameters"), template.At(c.after, "Parameters")).Possible() {
		return true
	}
	before := cmp.Or(c.before.Get("TemplateURL"), c.before.Get("Location"))
	after := cmp.Or(c.after.Get("TemplateURL"), c.after.Get("Location"))
	return template.Compare(before, after).Possible()
}
