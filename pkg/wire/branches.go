package wire

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// In this file nil stands for AWS::NoValue.

var noValue = template.Ref("AWS::NoValue")

// choose builds a Fn::If, unless neither branch has a value.
func choose(condition string, yes, no *tree.Node) *tree.Node {
	if yes == nil && no == nil {
		return nil
	}
	return tree.Pair("Fn::If", tree.NewList(tree.String(condition), cmp.Or(yes, noValue), cmp.Or(no, noValue)))
}

// mapBranches passes each value that an expression can take through change.
func mapBranches(n *tree.Node, change func(branch *tree.Node) *tree.Node) *tree.Node {
	if n.Kind() == tree.Null || tree.Equal(n, noValue) {
		return change(nil)
	}
	function, arguments := n.Call()
	if function != "Fn::If" || len(arguments.Items()) != 3 {
		return change(n)
	}
	changed := choose(arguments.Item(0).Text(), mapBranches(arguments.Item(1), change), mapBranches(arguments.Item(2), change))
	if tree.Equal(changed, n) {
		return n // as it was spelled
	}
	return changed
}

// branches returns each value that an expression can take.
func branches(n *tree.Node) (all []*tree.Node) {
	mapBranches(n, func(branch *tree.Node) *tree.Node {
		all = append(all, branch)
		return branch
	})
	return all
}

// withoutBranches drops every Fn::If, and so leaves what holds whatever the conditions are.
func withoutBranches(_ string, n *tree.Node) *tree.Node {
	if function, _ := n.Call(); function == "Fn::If" {
		return noValue
	}
	return n.Rewrite(withoutBranches)
}

// assuming takes one branch of an expression's leading Fn::Ifs on the given conditions.
func assuming(n *tree.Node, holds bool, conditions ...string) *tree.Node {
	function, arguments := n.Call()
	switch {
	case tree.Equal(n, noValue):
		return nil
	case function != "Fn::If" || !slices.Contains(conditions, arguments.Item(0).Text()):
		return n
	case holds:
		return assuming(arguments.Item(1), holds, conditions...)
	}
	return assuming(arguments.Item(2), holds, conditions...)
}

// mayBe reports whether the value at a path in an expression is text, or can be by a
// condition, a parameter or a mapping.
func mayBe(t *template.Template, text string, n *tree.Node, path ...string) bool {
	return slices.ContainsFunc(branches(n), func(branch *tree.Node) bool {
		if len(path) > 0 {
			return mayBe(t, text, branch.Get(path[0]), path[1:]...)
		}
		switch function, argument := branch.Call(); function {
		case "Ref":
			parameter := t.Root.Get("Parameters", argument.Text())
			return parameter.Get("Default").Text() == text || slices.Contains(parameter.Get("AllowedValues").Texts(), text)
		case "Fn::FindInMap":
			return t.Root.Get("Mappings", argument.Item(0).Text()).Contains(func(entry *tree.Node) bool {
				if key := argument.Item(2); key.Kind() == tree.Scalar {
					entry = entry.Get(key.Text())
				}
				return entry.Text() == text
			})
		}
		return branch.Text() == text
	})
}
