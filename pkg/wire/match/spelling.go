package match

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// maxSpellings bounds the branches of one expression that are told apart.
const maxSpellings = 64

// spellings returns an expression's text for each branch of its Fn::Ifs. Whatever it refers to stays
// unknown, so two spellings are equal if they are written alike, whether by Fn::Sub or by Fn::Join.
func spellings(n *tree.Node) []*tree.Node {
	text := template.NewScope(template.Empty(), nil, symbols{}).Eval(n)
	open := []*tree.Node{text}
	var done []*tree.Node
	for len(open) > 0 && len(done)+len(open) < maxSpellings {
		parts := template.Parts(open[0])
		i := slices.IndexFunc(parts, func(part *tree.Node) bool { return len(template.Outcomes(part)) > 1 })
		if i < 0 {
			done = append(done, open[0])
		} else {
			for _, branch := range template.Outcomes(parts[i]) {
				open = append(open, template.Concat(slices.Replace(slices.Clone(parts), i, i+1, branch)...))
			}
		}
		open = open[1:]
	}
	return append(done, open...)
}

// symbols answers each reference with an unknown that is named after it.
type symbols struct{}

func (symbols) Lookup(id, attribute string) *tree.Node {
	if attribute == "Arn" {
		attribute = "" // a service takes its cluster by name or by ARN
	}
	return template.Kept.Value("%s.%s", id, attribute)
}

func (symbols) Import(name string) *tree.Node { return template.Kept.Value("the export %s", name) }

// refersTo reports whether a spelling is made from a resource's Ref or attribute.
func refersTo(spelling *tree.Node, id string) bool {
	return slices.ContainsFunc(template.Unknowns(spelling), func(u template.Unknown) bool { return strings.HasPrefix(u.What, id+".") })
}

// lastTwo returns the last two of the parts between a spelling's slashes. The first is nil if there is no slash.
func lastTwo(spelling *tree.Node) (before, last *tree.Node) {
	parts := tree.NewList(template.Split(spelling, "/")...)
	count := len(parts.Items())
	return parts.Item(count - 2), parts.Item(count - 1)
}

func includes(spellings []*tree.Node, wanted *tree.Node) bool {
	return slices.ContainsFunc(spellings, func(s *tree.Node) bool { return tree.Equal(s, wanted) })
}

// mayInclude is false only where plain text shows that none of the spellings is the wanted one.
func mayInclude(spellings []*tree.Node, wanted *tree.Node) bool {
	isPlain := func(n *tree.Node) bool { return n != nil && template.Resolved(n) && !strings.Contains(n.Text(), "}}") }
	return slices.ContainsFunc(spellings, func(s *tree.Node) bool { return tree.Equal(s, wanted) || !isPlain(s) || !isPlain(wanted) })
}
