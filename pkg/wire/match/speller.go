package match

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// maxConditions bounds the branches that are told apart. Further conditions count as true.
const maxConditions = 6

// speller turns a template's expressions into spellings.
type speller struct {
	template *template.Template
	scope    *template.Scope // nil where the parameters have no values
	unknowns map[string]*tree.Node
	naming   []string // the clusters whose names are being spelled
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

func (s *speller) spell(n *tree.Node, c choice) spelling {
	return s.spellChosen(s.choose(n, c), c)
}

func (s *speller) spellChosen(n *tree.Node, c choice) spelling {
	function, argument := n.Call()
	name, attribute := template.Referent(n)
	switch {
	case function == "", name == "AWS::NoValue":
		return plain(n.Text())
	case function == "Fn::Sub":
		return template.Substitute(argument, func(part *tree.Node) spelling { return s.spellChosen(part, c) })
	case function == "Fn::Join" && argument.Item(1).Kind() == tree.List:
		return s.spellJoin(plain(argument.Item(0).Text()), argument.Item(1), c)
	case s.isOfType(name, template.ClusterType):
		return s.spellCluster(name, attribute, c)
	case name != "":
		return s.spellReference(n)
	}
	if arn := s.clusterCutFrom(n); arn != nil {
		return s.spellChosen(arn, c).lastPart()
	}
	return s.unknown(string(n.JSON()), n)
}

func (s *speller) spellJoin(separator spelling, list *tree.Node, c choice) spelling {
	var joined spelling
	for i, item := range list.Items() {
		if i > 0 {
			joined = append(joined, separator...)
		}
		joined = append(joined, s.spellChosen(item, c)...)
	}
	return joined
}

// spellCluster spells a Ref of a cluster of the template, or its ARN.
func (s *speller) spellCluster(id, attribute string, c choice) spelling {
	if attribute != "" {
		return slices.Concat(plain("arn:cluster/"), s.spellCluster(id, "", c))
	}
	properties := s.choose(s.template.Resource(id).Properties, c)
	if properties.Get("Fn::Transform") != nil {
		return s.unknown("the included name of "+id, properties)
	}
	var name spelling
	if !slices.Contains(s.naming, id) {
		s.naming = append(s.naming, id)
		name = s.spell(properties.Get("ClusterName"), c)
		s.naming = s.naming[:len(s.naming)-1]
	}
	if len(name) == 0 {
		return s.spellReference(template.Ref(id))
	}
	return name
}

func (s *speller) spellReference(n *tree.Node) spelling {
	name, attribute := template.Referent(n)
	if s.scope != nil && s.template.Resource(name) == nil {
		value := s.scope.Eval(n)
		if value.Kind() == tree.Scalar && template.Resolved(value) {
			return plain(value.Text())
		}
	}
	return s.unknown(name+"."+attribute, n)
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

// unknown spells an expression that has no value yet. Those with one key are the same letter.
func (s *speller) unknown(key string, expression *tree.Node) spelling {
	if s.unknowns[key] == nil {
		s.unknowns[key] = expression
	}
	return spelling{{unknown: s.unknowns[key]}}
}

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
