package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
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

// FromSSM reports whether the parameter's text names a value in Parameter Store.
func (p Parameter) FromSSM() bool {
	return strings.HasPrefix(p.Node.Get("Type").Text(), "AWS::SSM::Parameter::Value<")
}

// IsList reports whether a Ref of the parameter gives a list.
func (p Parameter) IsList() bool {
	kind := p.Node.Get("Type").Text()
	return strings.Contains(kind, "List<") || strings.Contains(kind, "CommaDelimitedList")
}

// Value returns what a Ref of the parameter gives for text.
func (p Parameter) Value(text string) *tree.Node { return p.ValueOf(tree.String(text)) }

// ValueOf is Value for text that may be unknown.
func (p Parameter) ValueOf(text *tree.Node) *tree.Node {
	if !p.IsList() {
		return text
	}
	if !Known(text) {
		return wait("Fn::Split", tree.NewList(tree.String(","), text))
	}
	items := strings.Split(text.Text(), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return tree.Strings(items...)
}

// Arguments is what a deploy brings to a template. Each text may be unknown.
type Arguments struct {
	Given    map[string]*tree.Node
	Previous map[string]*tree.Node // for parameters that are not given; a nested stack has none
	Pseudo   map[string]*tree.Node
	// ParameterStore returns the text that Parameter Store holds under a name.
	ParameterStore func(p Parameter, name string) *tree.Node
}

// Binding is a template's parameters in one deploy.
type Binding struct {
	Texts  map[string]*tree.Node // of each parameter: the given one, else the previous one, else its default
	Stored map[string]*tree.Node // the text that each Parameter Store parameter resolved to
	Values map[string]*tree.Node // what each Ref gives, pseudo parameters included; for NewScope
}

// Texts turns a map of strings into one for Arguments.
func Texts(texts map[string]string) map[string]*tree.Node {
	nodes := make(map[string]*tree.Node, len(texts))
	for name, text := range texts {
		nodes[name] = tree.String(text)
	}
	return nodes
}

// Bind gives each parameter its value, and refuses what CloudFormation would.
func (t *Template) Bind(arguments Arguments) (Binding, error) {
	for _, name := range slices.Sorted(maps.Keys(arguments.Given)) {
		if t.Root.Get("Parameters", name) == nil {
			return Binding{}, fmt.Errorf("the template has no parameter %s", name)
		}
	}
	b := Binding{Texts: map[string]*tree.Node{}, Stored: map[string]*tree.Node{}, Values: map[string]*tree.Node{}}
	maps.Copy(b.Values, arguments.Pseudo)
	for _, p := range t.Parameters() {
		text, err := p.choose(arguments)
		if err != nil {
			return Binding{}, err
		}
		b.Texts[p.Name] = text
		if p.FromSSM() {
			text = p.lookUp(text, arguments)
			b.Stored[p.Name] = text
		}
		b.Values[p.Name] = p.ValueOf(text)
	}
	return b, nil
}

func (p Parameter) choose(arguments Arguments) (*tree.Node, error) {
	if given := arguments.Given[p.Name]; given != nil {
		return given, p.check(given)
	}
	if previous := arguments.Previous[p.Name]; previous != nil {
		return previous, nil
	}
	if fallback := p.Node.Get("Default"); fallback != nil {
		return tree.String(strings.Join(fallback.Texts(), ",")), nil
	}
	return nil, fmt.Errorf("parameter %s has no default and no value", p.Name)
}

func (p Parameter) check(given *tree.Node) error {
	allowed := p.Node.Get("AllowedValues").Texts()
	canJudge := allowed != nil && !p.IsList() && Resolved(given)
	if canJudge && !slices.Contains(allowed, given.Text()) {
		return fmt.Errorf("parameter %s must be one of %s", p.Name, strings.Join(allowed, ", "))
	}
	return nil
}

func (p Parameter) lookUp(name *tree.Node, arguments Arguments) *tree.Node {
	if arguments.ParameterStore == nil {
		return Doubtful.Value("parameter %s is read from Parameter Store", p.Name)
	}
	if !Known(name) {
		return Doubtful.Value("parameter %s is read from Parameter Store, under a name that is not known (%s)", p.Name, Why(name))
	}
	return arguments.ParameterStore(p, name.Text())
}

// PseudoParameters returns the AWS:: parameters of a stack.
func PseudoParameters(partition, region, account, stackName, stackID string) map[string]*tree.Node {
	return map[string]*tree.Node{
		"AWS::Partition":        tree.String(partition),
		"AWS::Region":           tree.String(region),
		"AWS::AccountId":        tree.String(account),
		"AWS::StackName":        tree.String(stackName),
		"AWS::StackId":          tree.String(stackID),
		"AWS::URLSuffix":        tree.String(PartitionOf(region).URLSuffix),
		"AWS::NotificationARNs": tree.NewList(),
	}
}
