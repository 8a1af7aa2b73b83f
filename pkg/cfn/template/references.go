package template

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// subVariable returns the expression that a variable of a Fn::Sub stands for.
func subVariable(argument *tree.Node, name string) *tree.Node {
	if given := argument.Item(1).Get(name); given != nil {
		return given
	}
	if resource, attribute, dotted := strings.Cut(name, "."); dotted {
		return GetAtt(resource, attribute)
	}
	return Ref(name)
}

// subParts yields each stretch of a Fn::Sub's text, with the variable that follows it, or "".
func subParts(argument *tree.Node) iter.Seq2[string, string] {
	return func(yield func(literal, name string) bool) {
		text := argument.Text() + argument.Item(0).Text()
		for text != "" {
			literal, variable, _ := strings.Cut(text, "${")
			name, rest, closed := strings.Cut(variable, "}")
			if !closed {
				yield(text, "")
				return
			}
			if escaped, isEscape := strings.CutPrefix(name, "!"); isEscape {
				literal += "${" + escaped + "}"
				name = ""
			}
			if !yield(literal, strings.TrimSpace(name)) {
				return
			}
			text = rest
		}
	}
}

// Ref builds a Ref.
func Ref(name string) *tree.Node { return tree.Pair("Ref", tree.String(name)) }

// GetAtt builds a Fn::GetAtt.
func GetAtt(resource, attribute string) *tree.Node {
	return tree.Pair("Fn::GetAtt", tree.Strings(resource, attribute))
}

// Referent returns what a Ref or a Fn::GetAtt names, and "" for any other node.
func Referent(n *tree.Node) (name, attribute string) {
	function, argument := n.Call()
	switch function {
	case "Ref":
		return argument.Text(), ""
	case "Fn::GetAtt":
		name, attribute, _ = strings.Cut(strings.Join(argument.Texts(), "."), ".")
		return name, attribute
	}
	return "", ""
}

// References returns every name that an expression refers to, in any branch.
func References(n *tree.Node) []string {
	var names []string
	n.Contains(func(inner *tree.Node) bool {
		if name, _ := Referent(inner); name != "" {
			names = append(names, name)
		}
		if function, argument := inner.Call(); function == "Fn::Sub" {
			names = append(names, subReferences(argument)...)
		}
		return false
	})
	return names
}

// subReferences returns the names in a Fn::Sub's text that its variable map does not define.
func subReferences(argument *tree.Node) []string {
	var names []string
	for _, variable := range subParts(argument) {
		name, _, _ := strings.Cut(variable, ".")
		if name != "" && argument.Item(1).Get(variable) == nil {
			names = append(names, name)
		}
	}
	return names
}

// Needs returns the names that must exist before the resource.
func (r *Resource) Needs() []string {
	return slices.Concat(References(r.Properties), References(r.Node.Get("Metadata")), r.Node.Get("DependsOn").Texts())
}

// Waves groups the resources so that each needs only those of earlier groups.
func (t *Template) Waves() ([][]*Resource, error) {
	var waves [][]*Resource
	waveOf := map[string]int{}
	var place func(r *Resource, trail []string) error
	place = func(r *Resource, trail []string) error {
		if _, placed := waveOf[r.ID]; placed {
			return nil
		}
		if i := slices.Index(trail, r.ID); i >= 0 {
			return fmt.Errorf("circular dependency: %s needs %s", strings.Join(trail[i:], " needs "), r.ID)
		}
		own := 0
		for _, name := range r.Needs() {
			needed := t.Resource(name)
			if needed == nil {
				continue
			}
			if err := place(needed, append(trail, r.ID)); err != nil {
				return err
			}
			own = max(own, waveOf[name]+1)
		}
		if own == len(waves) {
			waves = append(waves, nil)
		}
		waveOf[r.ID] = own
		waves[own] = append(waves[own], r)
		return nil
	}
	for _, r := range t.Resources {
		if err := place(r, nil); err != nil {
			return nil, err
		}
	}
	return waves, nil
}
