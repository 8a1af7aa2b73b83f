package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// Parameter is one entry of the Parameters section.
type Parameter struct {
	Name string
	Node *tree.Node
}

// Parameters returns the template's parameters, in the order written.
func (t *Template) Parameters() []Parameter {
	var parameters []Parameter
	for _, f := range t.Root.Get("Parameters").Fields() {
		parameters = append(parameters, Parameter{f.Key, f.Value})
	}
	return parameters
}

// Secret reports whether CloudFormation masks the parameter's value.
func (p Parameter) Secret() bool { return strings.EqualFold(p.Node.Get("NoEcho").Text(), "true") }

// FromStore reports whether the parameter's text names a value in Parameter Store.
func (p Parameter) FromStore() bool {
	return strings.HasPrefix(p.Node.Get("Type").Text(), "AWS::SSM::Parameter::Value<")
}

// IsList reports whether a Ref of the parameter gives a list.
func (p Parameter) IsList() bool {
	kind := p.Node.Get("Type").Text()
	return strings.Contains(kind, "List<") || strings.Contains(kind, "CommaDelimitedList")
}

// Value returns what a Ref of the parameter gives for text.
func (p Parameter) Value(text string) *tree.Node {
	if !p.IsList() {
		return tree.String(text)
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return tree.Strings(items...)
}

// ChooseParameters returns the text of every parameter: the given one, else the previous
// one, else its default.
func (t *Template) ChooseParameters(given, previous map[string]string) (map[string]string, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if t.Root.Get("Parameters", name) == nil {
			return nil, fmt.Errorf("the template has no parameter %s", name)
		}
	}
	chosen := map[string]string{}
	for _, p := range t.Parameters() {
		text, found := given[p.Name]
		if allowed := p.Node.Get("AllowedValues").Texts(); found && allowed != nil && !p.IsList() && !slices.Contains(allowed, text) {
			return nil, fmt.Errorf("parameter %s must be one of %s", p.Name, strings.Join(allowed, ", "))
		}
		if !found {
			text, found = previous[p.Name]
		}
		if !found {
			if p.Node.Get("Default") == nil {
				return nil, fmt.Errorf("parameter %s has no default and no value", p.Name)
			}
			text = strings.Join(p.Node.Get("Default").Texts(), ",")
		}
		chosen[p.Name] = text
	}
	return chosen, nil
}

// PseudoParameters returns the AWS:: parameters of a stack.
func PseudoParameters(partition, region, account, stackName, stackID string) map[string]*tree.Node {
	suffix := "amazonaws.com"
	if partition == "aws-cn" {
		suffix += ".cn"
	}
	return map[string]*tree.Node{
		"AWS::Partition":        tree.String(partition),
		"AWS::Region":           tree.String(region),
		"AWS::AccountId":        tree.String(account),
		"AWS::StackName":        tree.String(stackName),
		"AWS::StackId":          tree.String(stackID),
		"AWS::URLSuffix":        tree.String(suffix),
		"AWS::NotificationARNs": tree.NewList(),
	}
}
