package template

import (
	"strconv"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// World answers for what a template does not hold.
type World interface {
	// Lookup returns a resource's attribute, or its Ref where attribute is "".
	Lookup(logicalID, attribute string) *tree.Node
	Import(name string) *tree.Node
}

// Scope evaluates a template's expressions. It never fails: what it cannot work out
// comes back as an Unknown.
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

// Eval returns the value of an expression, or nil for AWS::NoValue.
func (s *Scope) Eval(n *tree.Node) *tree.Node {
	n = s.Branch(n)
	function, argument := n.Call()
	switch function {
	case "":
		if n.Get("Fn::Transform") != nil {
			return includedValue
		}
		return n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return s.Eval(child) })
	case "Ref":
		return s.ref(s.Eval(argument).Text())
	case "Fn::GetAtt":
		return s.world.Lookup(Referent(tree.Pair(function, s.Eval(argument))))
	case "Fn::Sub":
		return tree.String(Substitute(argument, func(variable *tree.Node) string { return s.Eval(variable).Text() }))
	case "Fn::If":
		return pending(function, tree.NewList(s.condition(argument.Item(0).Text()), s.Eval(argument.Item(1)), s.Eval(argument.Item(2))))
	case "Fn::Transform":
		return includedValue
	}
	return s.apply(function, s.Eval(argument))
}

// Branch follows an expression's leading Fn::Ifs as far as their conditions are known.
func (s *Scope) Branch(n *tree.Node) *tree.Node {
	if function, argument := n.Call(); function == "Fn::If" {
		switch s.condition(argument.Item(0).Text()).Text() {
		case "true":
			return s.Branch(argument.Item(1))
		case "false":
			return s.Branch(argument.Item(2))
		}
	}
	return n
}

var includedValue = Doubtful.Value("Fn::Transform runs only inside CloudFormation")

func (s *Scope) ref(name string) *tree.Node {
	if name == "AWS::NoValue" {
		return nil
	}
	if value, isParameter := s.values[name]; isParameter {
		return value
	}
	return s.world.Lookup(name, "")
}

// Exists returns "true" or "false", by the resource's condition, or an Unknown.
func (s *Scope) Exists(r *Resource) *tree.Node {
	if r == nil || r.Condition == "" {
		return boolean(r != nil)
	}
	return s.condition(r.Condition)
}

func (s *Scope) condition(name string) *tree.Node {
	if s.conditions[name] == nil {
		s.conditions[name] = Invalid.Value("the condition %s is not declared, or refers to itself", name)
		if definition := s.Root.Get("Conditions", name); definition != nil {
			s.conditions[name] = s.test(definition)
		}
	}
	return s.conditions[name]
}

func (s *Scope) test(n *tree.Node) *tree.Node {
	if name := n.Get("Condition"); name != nil {
		return s.condition(name.Text())
	}
	function, argument := n.Call()
	if function != "Fn::And" && function != "Fn::Or" && function != "Fn::Not" {
		return s.Eval(n)
	}
	operands := argument.Rewrite(func(_ string, operand *tree.Node) *tree.Node { return s.test(operand) })
	// One true decides Or and Not, one false decides And, whatever else is unknown.
	decisive := boolean(function != "Fn::And")
	switch {
	case operands.Contains(func(operand *tree.Node) bool { return tree.Equal(operand, decisive) }):
		return boolean(function == "Fn::Or")
	case Known(operands):
		return boolean(function != "Fn::Or")
	}
	return pending(function, operands)
}

func boolean(b bool) *tree.Node { return tree.String(strconv.FormatBool(b)) }
