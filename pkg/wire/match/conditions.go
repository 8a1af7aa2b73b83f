package match

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// maxTrials bounds the search through a template's conditions, and so also ends a circular one.
const maxTrials = 20000

// CanBe reports whether some values of the parameters make every condition in on true and
// every one in off false. The condition "" is always true. In doubt the answer is yes.
func CanBe(t *template.Template, on, off []string) bool {
	var demands []*tree.Node
	for _, name := range on {
		demands = append(demands, tree.Pair("Condition", tree.String(name)))
	}
	for _, name := range off {
		demands = append(demands, tree.Pair("Fn::Not", tree.NewList(tree.Pair("Condition", tree.String(name)))))
	}
	s := search{template: t, assumed: map[string]assumption{}}
	return s.satisfies(tree.Pair("Fn::And", tree.NewList(demands...)))
}

// search tries each comparison that the conditions make as true and as false.
type search struct {
	template *template.Template
	assumed  map[string]assumption
	trials   int
}

// comparison is a leaf of a condition. Most compare a subject, such as a parameter, with fixed text.
type comparison struct {
	key     string
	subject *tree.Node // nil for any other kind
	text    string
}

type assumption struct {
	comparison
	holds bool
}

func (s *search) satisfies(condition *tree.Node) bool {
	holds, open := s.test(condition)
	if s.trials > maxTrials {
		return true
	}
	if open == nil {
		return holds
	}
	defer delete(s.assumed, open.key)
	for _, guess := range []bool{true, false} {
		s.assumed[open.key] = assumption{*open, guess}
		if s.consistent(open.subject) && s.satisfies(condition) {
			return true
		}
	}
	return false
}

// test returns a condition's value, or else the first comparison that it still depends on.
func (s *search) test(condition *tree.Node) (holds bool, open *comparison) {
	s.trials++
	if s.trials > maxTrials {
		return true, nil
	}
	if name := condition.Get("Condition"); name != nil {
		if name.Text() == "" {
			return true, nil
		}
		if definition := s.template.Root.Get("Conditions", name.Text()); definition != nil {
			return s.test(definition)
		}
	}
	function, operands := condition.Call()
	switch function {
	case "Fn::Not":
		holds, open = s.test(operands.Item(0))
		return !holds, open
	case "Fn::And", "Fn::Or":
		decisive := function == "Fn::Or"
		for _, operand := range operands.Items() {
			holds, open = s.test(operand)
			if open != nil || holds == decisive {
				return holds, open
			}
		}
		return !decisive, nil
	}
	return s.compare(condition)
}

func (s *search) compare(condition *tree.Node) (holds bool, open *comparison) {
	leaf := comparison{key: string(condition.JSON())}
	operands := condition.Get("Fn::Equals")
	subject := operands.Item(0)
	text := operands.Item(1)
	if subject.Kind() == tree.Scalar {
		subject, text = text, subject
	}
	if subject.Kind() == tree.Scalar {
		return tree.Equal(subject, text), nil
	}
	if text.Kind() == tree.Scalar {
		leaf = comparison{key: string(subject.JSON()) + text.Text(), subject: subject, text: text.Text()}
	}
	if assumed, found := s.assumed[leaf.key]; found {
		return assumed.holds, nil
	}
	return false, &leaf
}

// consistent reports whether the subject has a value that fits all that is assumed of it.
func (s *search) consistent(subject *tree.Node) bool {
	if subject == nil {
		return true
	}
	var is, isNot []string
	for _, assumed := range s.assumed {
		if !tree.Equal(assumed.subject, subject) {
			continue
		}
		if assumed.holds {
			is = append(is, assumed.text)
		} else {
			isNot = append(isNot, assumed.text)
		}
	}
	if len(is) > 0 {
		return len(is) == 1
	}
	allowed := s.template.Root.Get("Parameters", subject.Get("Ref").Text(), "AllowedValues").Texts()
	isLeft := func(value string) bool { return !slices.Contains(isNot, value) }
	return allowed == nil || slices.ContainsFunc(allowed, isLeft)
}
