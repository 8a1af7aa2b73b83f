package template

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// apply computes a function whose argument is already evaluated.
func (s *Scope) apply(function string, argument *tree.Node) *tree.Node {
	// These three can do something with an argument that is known only in part.
	switch function {
	case "Fn::Join":
		return join(argument)
	case "Fn::Select":
		return selectItem(argument)
	case "Fn::FindInMap":
		return s.findInMap(argument)
	}
	if !Known(argument) {
		return wait(function, argument)
	}
	switch function {
	case "Fn::Equals":
		return boolean(tree.Equal(argument.Item(0), argument.Item(1)))
	case "Fn::Split":
		return tree.NewList(Split(argument.Item(1), argument.Item(0).Text())...)
	case "Fn::ImportValue":
		return s.world.Import(argument.Text())
	case "Fn::GetStackOutput":
		return s.stackOutput(argument)
	case "Fn::Base64":
		return tree.String(base64.StdEncoding.EncodeToString([]byte(argument.Text())))
	case "Fn::Length":
		return tree.Int(len(argument.Items()))
	case "Fn::ToJsonString":
		return tree.String(string(argument.JSON()))
	case "Fn::GetAZs", "Fn::Cidr":
		return Kept.Value("the result of %s %s is not visible", function, argument.JSON())
	}
	return Doubtful.Value("%s is not evaluated outside CloudFormation", function)
}

// hasFixedItems reports whether a list's length is known, though its items may not be.
func hasFixedItems(list *tree.Node) bool {
	for _, item := range list.Items() {
		for _, outcome := range Outcomes(item) {
			if outcome == nil {
				return false
			}
		}
	}
	return list.Kind() == tree.List
}

func join(argument *tree.Node) *tree.Node {
	list := argument.Item(1)
	if !hasFixedItems(list) {
		return waitForList("Fn::Join", argument)
	}
	var parts []*tree.Node
	for i, item := range list.Items() {
		if i > 0 {
			parts = append(parts, argument.Item(0))
		}
		parts = append(parts, item)
	}
	return Concat(parts...)
}

func selectItem(argument *tree.Node) *tree.Node {
	index := argument.Item(0)
	list := argument.Item(1)
	if !hasFixedItems(list) || !Known(index) {
		return waitForList("Fn::Select", argument)
	}
	i, err := strconv.Atoi(index.Text())
	if err != nil || list.Item(i) == nil {
		return Invalid.Value("Fn::Select finds no item %s in a list of %d", index.Text(), len(list.Items()))
	}
	return list.Item(i)
}

func waitForList(function string, argument *tree.Node) *tree.Node {
	if Known(argument) {
		return Invalid.Value("%s needs a list", function)
	}
	return wait(function, argument)
}

func (s *Scope) findInMap(argument *tree.Node) *tree.Node {
	keys := tree.NewList(argument.Item(0), argument.Item(1), argument.Item(2))
	options := argument.Item(3)
	found := entriesAt(s.Root.Get("Mappings"), keys.Items())
	switch {
	case !Known(keys):
		// The entries go along, so that an edit of any that the keys may pick is seen.
		return wait("Fn::FindInMap", tree.NewList(argument, found))
	case found != nil:
		return found
	case options != nil:
		return At(options, "DefaultValue")
	case s.Root.Get("Mappings").Contains(isIncluded):
		return includedValue
	}
	return Invalid.Value("the Mappings have no entry %s", strings.Join(keys.Texts(), "."))
}

// entriesAt follows keys into a mapping. An unknown key follows every entry.
func entriesAt(mapping *tree.Node, keys []*tree.Node) *tree.Node {
	if len(keys) == 0 {
		return mapping
	}
	if !Known(keys[0]) {
		return mapping.Rewrite(func(_ string, entry *tree.Node) *tree.Node { return entriesAt(entry, keys[1:]) })
	}
	if entry := mapping.Get(keys[0].Text()); entry != nil {
		return entriesAt(entry, keys[1:])
	}
	for _, entry := range mapping.Fields() {
		// A key keeps its spelling, such as yes or True, while a value has become true or false.
		meaning := cmp.Or(yamlBooleans[entry.Key], strings.ToLower(entry.Key))
		isBoolean := meaning == "true" || meaning == "false"
		if isBoolean && meaning == keys[0].Text() {
			return entriesAt(entry.Value, keys[1:])
		}
	}
	return nil
}

func (s *Scope) stackOutput(argument *tree.Node) *tree.Node {
	output := StackOutput{
		Stack:   argument.Get("StackName").Text(),
		Name:    argument.Get("OutputName").Text(),
		Region:  argument.Get("Region").Text(),
		RoleARN: argument.Get("RoleArn").Text(),
	}
	if output.Stack == "" || output.Name == "" {
		return Invalid.Value("Fn::GetStackOutput needs a StackName and an OutputName")
	}
	if world, ok := s.world.(OutputWorld); ok {
		return world.StackOutput(output)
	}
	return Kept.Value("the output %s of stack %s is not visible", output.Name, output.Stack)
}
