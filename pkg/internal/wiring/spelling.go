package wiring

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// A spelling is the text of an expression, the same whether Fn::Sub or Fn::Join builds it.
// Each part that has no value yet, such as a parameter, is one character: its symbol.
// Symbols are private-use characters, which no name in ECS can hold.
const firstSymbol = '\U000F0000'

// maxConditions bounds the branches that are told apart. Further conditions count as true.
const maxConditions = 6

type speller struct {
	template    *template.Template
	scope       *template.Scope // nil where the parameters have no values
	symbols     map[string]rune
	expressions []*tree.Node // by symbol
	naming      []string     // the clusters whose names are being spelled
}

// choice is one way for the conditions to fall: it lists those that are false.
type choice []string

// choices returns each way that the conditions in the expressions can fall.
func (s *speller) choices(expressions ...*tree.Node) []choice {
	var conditions []string
	tree.NewList(expressions...).Contains(func(n *tree.Node) bool {
		name := n.Get("Fn::If").Item(0).Text()
		if name != "" && !slices.Contains(conditions, name) {
			conditions = append(conditions, name)
		}
		return len(conditions) == maxConditions
	})
	all := []choice{nil}
	for _, name := range conditions {
		for _, earlier := range all {
			all = append(all, append(slices.Clip(earlier), name))
		}
	}
	return all
}

// choose takes one branch of every Fn::If in an expression.
func (s *speller) choose(n *tree.Node, c choice) *tree.Node {
	if s.scope != nil {
		n = s.scope.Branch(n)
	}
	arguments := n.Get("Fn::If")
	if arguments == nil {
		return n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return s.choose(child, c) })
	}
	if slices.Contains(c, arguments.Item(0).Text()) {
		return s.choose(arguments.Item(2), c)
	}
	return s.choose(arguments.Item(1), c)
}

func (s *speller) spell(n *tree.Node, c choice) string {
	return s.spellChosen(s.choose(n, c), c)
}

func (s *speller) spellChosen(n *tree.Node, c choice) string {
	function, argument := n.Call()
	name, attribute := template.Referent(n)
	switch {
	case function == "", name == "AWS::NoValue":
		return n.Text()
	case function == "Fn::Sub":
		return template.Substitute(argument, func(variable *tree.Node) string { return s.spellChosen(variable, c) })
	case function == "Fn::Join" && argument.Item(1).Kind() == tree.List:
		var parts []string
		for _, item := range argument.Item(1).Items() {
			parts = append(parts, s.spellChosen(item, c))
		}
		return strings.Join(parts, argument.Item(0).Text())
	case s.isOfType(name, template.ClusterType):
		return s.spellCluster(name, attribute, c)
	case name != "":
		return s.spellReference(n)
	}
	if arn := s.clusterCutFrom(n); arn != nil {
		return lastPart(s.spellChosen(arn, c))
	}
	return s.symbol(string(n.JSON()), n)
}

// spellCluster spells a Ref of a cluster of the template, or its ARN.
func (s *speller) spellCluster(id, attribute string, c choice) string {
	if attribute != "" {
		return "arn:cluster/" + s.spellCluster(id, "", c)
	}
	properties := s.choose(s.template.Resource(id).Properties, c)
	if properties.Get("Fn::Transform") != nil {
		return s.symbol("the included name of "+id, properties)
	}
	name := ""
	if !slices.Contains(s.naming, id) {
		s.naming = append(s.naming, id)
		name = s.spell(properties.Get("ClusterName"), c)
		s.naming = s.naming[:len(s.naming)-1]
	}
	if name == "" {
		return s.spellReference(template.Ref(id))
	}
	return name
}

func (s *speller) spellReference(n *tree.Node) string {
	name, attribute := template.Referent(n)
	if s.scope != nil && s.template.Resource(name) == nil {
		value := s.scope.Eval(n)
		if value.Kind() == tree.Scalar && template.Resolved(value) {
			return value.Text()
		}
	}
	return s.symbol(name+"."+attribute, n)
}

// clusterCutFrom returns the ARN in !Select [1, !Split [/, ARN]], the usual way to a cluster's name.
func (s *speller) clusterCutFrom(n *tree.Node) *tree.Node {
	selection := n.Get("Fn::Select")
	split := selection.Item(1).Get("Fn::Split")
	if selection.Item(0).Text() != "1" || split.Item(0).Text() != "/" {
		return nil
	}
	if s.servicesIn(split.Item(1)) != nil {
		return nil // a service's ARN
	}
	return split.Item(1)
}

func (s *speller) symbol(key string, n *tree.Node) string {
	if _, known := s.symbols[key]; !known {
		s.symbols[key] = firstSymbol + rune(len(s.expressions))
		s.expressions = append(s.expressions, n)
	}
	return string(s.symbols[key])
}

// unspell returns the expressions that the symbols in a spelling stand for.
func (s *speller) unspell(spelling string) *tree.Node {
	var found []*tree.Node
	for _, symbol := range spelling {
		if isSymbol(symbol) && int(symbol-firstSymbol) < len(s.expressions) {
			found = append(found, s.expressions[symbol-firstSymbol])
		}
	}
	return tree.NewList(found...)
}

func isSymbol(r rune) bool { return r >= firstSymbol }

func (s *speller) isOfType(id, resourceType string) bool {
	r := s.template.Resource(id)
	return r != nil && r.Type == resourceType
}

// servicesIn returns the services that an expression refers to.
func (s *speller) servicesIn(n *tree.Node) []*template.Resource {
	var services []*template.Resource
	for _, name := range template.References(n) {
		if s.isOfType(name, template.ServiceType) {
			services = append(services, s.template.Resource(name))
		}
	}
	return services
}

// likeness is how two clusters compare before a deploy.
type likeness int

const (
	different likeness = iota
	possible
	same
)

// compareClusters compares the spellings of two clusters' names.
func (s *speller) compareClusters(a, b string) likeness {
	if a == b {
		return same
	}
	if strings.Contains(a+b, "{{resolve:") {
		return possible
	}
	if s.generatedApart(a, b) || s.generatedApart(b, a) {
		return different
	}
	first := []rune(a)
	second := []rune(b)
	if startsDiffer(first, second) {
		return different
	}
	slices.Reverse(first)
	slices.Reverse(second)
	if startsDiffer(first, second) {
		return different
	}
	return possible
}

// generatedApart reports whether CloudFormation makes the name up, and the other cannot come by it.
func (s *speller) generatedApart(name, other string) bool {
	cluster := s.unspell(name).Item(0).Get("Ref").Text()
	isGenerated := len([]rune(name)) == 1 && s.isOfType(cluster, template.ClusterType)
	// Such a name is <stack>-<logical id>-<random>, and someone may have pasted it in.
	if !isGenerated || strings.Contains(other, "-"+cluster+"-") {
		return false
	}
	mayLeadToIt := func(id string) bool {
		isOtherCluster := id != cluster && s.isOfType(id, template.ClusterType)
		return s.template.Resource(id) != nil && !isOtherCluster
	}
	return !slices.ContainsFunc(template.References(s.unspell(other)), mayLeadToIt)
}

// startsDiffer reports whether two unequal spellings part at fixed text, and not at a symbol.
func startsDiffer(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		isFixed := func(r rune) bool { return !isSymbol(r) }
		return slices.ContainsFunc(slices.Concat(a, b), isFixed)
	}
	return !isSymbol(a[0]) && !isSymbol(b[0])
}
