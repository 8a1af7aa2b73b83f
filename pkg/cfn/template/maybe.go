package template

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// MayBe reports whether the value at a path in an expression is text, or can be by a
// condition, a parameter or a mapping.
func (t *Template) MayBe(text string, n *tree.Node, path ...string) bool {
	function, argument := n.Call()
	switch {
	case function == "Fn::If" && len(argument.Items()) == 3:
		return t.MayBe(text, argument.Item(1), path...) || t.MayBe(text, argument.Item(2), path...)
	case len(path) > 0:
		return t.MayBe(text, n.Get(path[0]), path[1:]...)
	case function == "Ref":
		return parameterMayBe(t.Root.Get("Parameters", argument.Text()), text)
	case function == "Fn::FindInMap":
		return mappingMayGive(t.Root.Get("Mappings", argument.Item(0).Text()), argument.Item(2), text)
	}
	return SameValue(n, tree.String(text))
}

func parameterMayBe(parameter *tree.Node, text string) bool {
	isText := func(value *tree.Node) bool { return SameValue(value, tree.String(text)) }
	return isText(parameter.Get("Default")) || slices.ContainsFunc(parameter.Get("AllowedValues").Items(), isText)
}

func mappingMayGive(mapping, secondKey *tree.Node, text string) bool {
	// A boolean has several spellings, so a key that no entry spells this way may be any of them.
	hasKey := func(entry *tree.Node) bool { return entry.Get(secondKey.Text()) != nil }
	isBoolean := secondKey.Text() == "true" || secondKey.Text() == "false"
	isKnown := secondKey.Kind() == tree.Scalar && (!isBoolean || mapping.Contains(hasKey))
	return mapping.Contains(func(entry *tree.Node) bool {
		if isKnown {
			entry = entry.Get(secondKey.Text())
		}
		return SameValue(entry, tree.String(text))
	})
}
