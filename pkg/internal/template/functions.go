package template

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// apply computes a function whose argument is already evaluated.
func (s *Scope) apply(function string, argument *tree.Node) *tree.Node {
	first, second := argument.Item(0), argument.Item(1)
	switch {
	case function == "Fn::Join" && second.Kind() == tree.List:
		return tree.String(strings.Join(second.Texts(), first.Text()))
	case function == "Fn::Select" && second.Kind() == tree.List && Known(first):
		if i, err := strconv.Atoi(first.Text()); err == nil && second.Item(i) != nil {
			return second.Item(i)
		}
		return Invalid.Value("Fn::Select finds no item %s in a list of %d", first.Text(), len(second.Items()))
	case !Known(argument):
		return pending(function, argument)
	}
	switch function {
	case "Fn::Equals":
		return boolean(tree.Equal(first, second))
	case "Fn::Split":
		return tree.Strings(strings.Split(second.Text(), first.Text())...)
	case "Fn::FindInMap":
		return s.findInMap(argument)
	case "Fn::ImportValue":
		return s.world.Import(argument.Text())
	case "Fn::Base64":
		return tree.String(base64.StdEncoding.EncodeToString([]byte(argument.Text())))
	case "Fn::Length":
		return tree.Int(len(argument.Items()))
	case "Fn::ToJsonString":
		return tree.String(string(argument.JSON()))
	case "Fn::GetAZs", "Fn::Cidr":
		return Kept.Value("the result of %s %s is not visible", function, argument.JSON())
	case "Fn::Join", "Fn::Select":
		return Invalid.Value("%s needs a list", function)
	}
	return Doubtful.Value("%s is not evaluated outside CloudFormation", function)
}

func (s *Scope) findInMap(argument *tree.Node) *tree.Node {
	path := []string{argument.Item(0).Text(), argument.Item(1).Text(), argument.Item(2).Text()}
	if value := s.Root.Get("Mappings").Get(path...); value != nil {
		return value
	}
	if options := argument.Item(3); options != nil {
		return options.Get("DefaultValue")
	}
	return Invalid.Value("the Mappings have no entry %s", strings.Join(path, "."))
}

// pending is the value of a function that waits on an Unknown: text that holds the same
// Unknowns, and is equal to another only if the function and its argument are.
func pending(function string, argument *tree.Node) *tree.Node {
	return tree.String(function + restoreUnknowns.Replace(string(argument.JSON())))
}

var restoreUnknowns = strings.NewReplacer(`\u0002`, unknownOpen, `\u0003`, unknownClose)
