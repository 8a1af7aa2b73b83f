package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// In this file nil stands for AWS::NoValue.

var noValue = template.Ref("AWS::NoValue")

// fork is a Fn::If.
type fork struct {
	condition string
	yes, no   *tree.Node
}

// forkOf returns the Fn::If that an expression is, or nil.
func forkOf(n *tree.Node) *fork {
	function, arguments := n.Call()
	if function != "Fn::If" || len(arguments.Items()) != 3 {
		return nil
	}
	return &fork{condition: arguments.Item(0).Text(), yes: orNil(arguments.Item(1)), no: orNil(arguments.Item(2))}
}

func orNil(n *tree.Node) *tree.Node {
	if n.Kind() == tree.Null || tree.Equal(n, noValue) {
		return nil
	}
	return n
}

func isCall(n *tree.Node) bool {
	function, _ := n.Call()
	return function != ""
}

// choose builds a Fn::If, unless neither branch has a value.
func choose(condition string, yes, no *tree.Node) *tree.Node {
	if yes == nil && no == nil {
		return nil
	}
	return tree.Pair("Fn::If", tree.NewList(tree.String(condition), cmp.Or(yes, noValue), cmp.Or(no, noValue)))
}

// mapBranches passes each value that an expression can take through change.
func mapBranches(n *tree.Node, change func(branch *tree.Node) *tree.Node) *tree.Node {
	f := forkOf(n)
	if f == nil {
		return change(orNil(n))
	}
	changed := choose(f.condition, mapBranches(f.yes, change), mapBranches(f.no, change))
	if tree.Equal(changed, n) {
		return n // as it was spelled
	}
	return changed
}

// branches returns each value that an expression can take.
func branches(n *tree.Node) []*tree.Node {
	f := forkOf(n)
	if f == nil {
		return []*tree.Node{orNil(n)}
	}
	return append(branches(f.yes), branches(f.no)...)
}

// withoutForks drops every Fn::If, and so leaves what holds whatever the conditions are.
func withoutForks(n *tree.Node) *tree.Node {
	if forkOf(n) != nil {
		return noValue
	}
	return n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return withoutForks(child) })
}

// whenOn takes the true branch of an expression's leading Fn::Ifs on a condition.
func whenOn(n *tree.Node, condition string) *tree.Node {
	if f := forkOf(n); f != nil && f.condition == condition {
		return whenOn(f.yes, condition)
	}
	return orNil(n)
}

// whenOff takes the false branch of an expression's leading Fn::Ifs on any of the conditions.
func whenOff(n *tree.Node, conditions []string) *tree.Node {
	if f := forkOf(n); f != nil && slices.Contains(conditions, f.condition) {
		return whenOff(f.no, conditions)
	}
	return orNil(n)
}

// whenAnyOn shortens a chain of Fn::Ifs on the conditions, given that one of them holds.
func whenAnyOn(n *tree.Node, conditions []string) *tree.Node {
	if len(conditions) == 1 {
		return whenOn(n, conditions[0])
	}
	f := forkOf(n)
	if f == nil || f.condition != conditions[0] {
		return n
	}
	return choose(f.condition, f.yes, whenAnyOn(f.no, conditions[1:]))
}
