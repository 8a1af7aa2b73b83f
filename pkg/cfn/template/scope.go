package template

import (
	"slices"
	"strconv"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// World answers for what a template does not hold.
type World interface {
	// Lookup returns a resource's attribute, or its Ref where attribute is "".
	Lookup(logicalID, attribute string) *tree.Node
	Import(name string) *tree.Node
}

// OutputWorld is a World that also answers Fn::GetStackOutput.
type OutputWorld interface {
	World
	StackOutput(StackOutput) *tree.Node
}

// StackOutput is the argument of Fn::GetStackOutput. Region and RoleARN may be empty.
type StackOutput struct{ Stack, Name, Region, RoleARN string }

// Scope evaluates a template's expressions. It never fails: what it cannot work out
// comes back as an unknown.
type Scope struct {
	*Template
	values     map[string]*tree.Node
	world      World
	conditions map[string]*tree.Node
}

// NewScope binds a template to the values of its parameters and pseudo parameters.
func NewScope(t *Template, values map[string]*tree.Node, world World) *Scope {
	return &Scope{t, values, world, map[string]*tree.Node{}}
}

var includedValue = Doubtful.Value("Fn::Transform runs only inside CloudFormation")

func isIncluded(n *tree.Node) bool { return n.Get("Fn::Transform") != nil }

// Eval returns the value of an expression, or nil for AWS::NoValue.
func (s *Scope) Eval(n *tree.Node) *tree.Node {
	n = s.Branch(n)
	if isIncluded(n) {
		return includedValue
	}
	function, argument := n.Call()
	switch function {
	case "":
		return n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return s.Eval(child) })
	case "Ref", "Fn::GetAtt":
		return s.reference(function, s.Eval(argument))
	case "Fn::Sub":
		return s.substitute(argument)
	case ifFunction:
		return choice{s.Condition(argument.Item(0).Text()), s.Eval(argument.Item(1)), s.Eval(argument.Item(2))}.value()
	}
	return s.apply(function, s.Eval(argument))
}

// Branch follows an expression's leading Fn::Ifs as far as their conditions are known.
func (s *Scope) Branch(n *tree.Node) *tree.Node {
	function, argument := n.Call()
	if function != ifFunction {
		return n
	}
	switch s.Condition(argument.Item(0).Text()).Text() {
	case "true":
		return s.Branch(argument.Item(1))
	case "false":
		return s.Branch(argument.Item(2))
	}
	return n
}

func (s *Scope) reference(function string, argument *tree.Node) *tree.Node {
	if !Known(argument) {
		return Doubtful.Value("%s names something that is not known: %s", function, Why(argument))
	}
	name, attribute := Referent(tree.Pair(function, argument))
	if name == "AWS::NoValue" {
		return nil
	}
	if value, isParameter := s.values[name]; isParameter && function == "Ref" {
		return value
	}
	return s.world.Lookup(name, attribute)
}

func (s *Scope) substitute(argument *tree.Node) *tree.Node {
	var parts []*tree.Node
	values := map[string]*tree.Node{}
	for literal, name := range subParts(argument) {
		parts = append(parts, tree.String(literal))
		if name == "" {
			continue
		}
		if values[name] == nil {
			values[name] = s.Eval(subVariable(argument, name))
		}
		parts = append(parts, values[name])
	}
	return Concat(parts...)
}

// Exists returns "true" or "false", by the resource's condition, or an unknown.
func (s *Scope) Exists(r *Resource) *tree.Node {
	if r == nil || r.Condition == "" {
		return boolean(r != nil)
	}
	return s.Condition(r.Condition)
}

// Condition returns "true" or "false" for a named condition, or an unknown.
func (s *Scope) Condition(name string) *tree.Node {
	if s.conditions[name] != nil {
		return s.conditions[name]
	}
	s.conditions[name] = Invalid.Value("the condition %s is not declared, or refers to itself", name)
	if definition := s.Root.Get("Conditions", name); definition != nil {
		s.conditions[name] = s.test(definition)
	}
	return s.conditions[name]
}

func (s *Scope) test(n *tree.Node) *tree.Node {
	if name := n.Get("Condition"); name != nil {
		return s.Condition(name.Text())
	}
	function, argument := n.Call()
	if function != "Fn::And" && function != "Fn::Or" && function != "Fn::Not" {
		return s.Eval(n)
	}
	operands := argument.Rewrite(func(_ string, operand *tree.Node) *tree.Node { return s.test(operand) })
	anyTrue := slices.Contains(operands.Texts(), "true")
	anyFalse := slices.Contains(operands.Texts(), "false")
	switch {
	case function == "Fn::And" && anyFalse:
		return boolean(false)
	case function == "Fn::Or" && anyTrue:
		return boolean(true)
	case !Known(operands):
		return wait(function, operands)
	case function == "Fn::Not":
		return boolean(!anyTrue)
	}
	return boolean(function == "Fn::And")
}

func boolean(b bool) *tree.Node { return tree.String(strconv.FormatBool(b)) }
