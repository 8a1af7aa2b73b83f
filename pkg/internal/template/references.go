package template

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// maxText is CloudFormation's limit on a whole template. Nested variables could grow without bound.
const maxText = 1 << 20

// Substitute fills in the text of a Fn::Sub. Each variable reaches text once, as the
// expression that it stands for: its entry in the variable map, a Ref or a Fn::GetAtt.
func Substitute(argument *tree.Node, text func(expression *tree.Node) string) string {
	var out strings.Builder
	values := map[string]string{"": ""}
	for literal, name := range subParts(argument) {
		if _, known := values[name]; !known {
			expression := Ref(name)
			if resource, attribute, dotted := strings.Cut(name, "."); dotted {
				expression = GetAtt(resource, attribute)
			}
			values[name] = text(cmp.Or(argument.Item(1).Get(name), expression))
		}
		if out.WriteString(literal + values[name]); out.Len() > maxText {
			return Invalid.Value("Fn::Sub makes more than 1 MB of text").Text()
		}
	}
	return out.String()
}

// subParts yields each stretch of a Fn::Sub's text, with the variable that follows it, or "".
func subParts(argument *tree.Node) iter.Seq2[string, string] {
	return func(yield func(literal, name string) bool) {
		for text := argument.Text() + argument.Item(0).Text(); text != ""; {
			literal, variable, _ := strings.Cut(text, "${")
			name, rest, closed := strings.Cut(variable, "}")
			if !closed {
				literal, name = text, ""
			} else if escaped, isEscape := strings.CutPrefix(name, "!"); isEscape {
				literal, name = literal+"${"+escaped+"}", ""
			}
			if text = rest; !yield(literal, strings.TrimSpace(name)) {
				return
			}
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
	switch function, argument := n.Call(); function {
	case "Ref":
		return argument.Text(), ""
	case "Fn::GetAtt":
		name, attribute, _ = strings.Cut(strings.Join(argument.Texts(), "."), ".")
	}
	return name, attribute
}

// References returns every name that an expression refers to, in any branch.
func References(n *tree.Node) []string {
	var names []string
	n.Contains(func(inner *tree.Node) bool {
		if name, _ := Referent(inner); name != "" {
			names = append(names, name)
		} else if function, argument := inner.Call(); function == "Fn::Sub" {
			for _, variable := range subParts(argument) {
				if name, _, _ := strings.Cut(variable, "."); name != "" && argument.Item(1).Get(variable) == nil {
					names = append(names, name)
				}
			}
		}
		return false
	})
	return names
}

// Needs returns the names that must exist before the resource.
func (r *Resource) Needs() []string {
	return slices.Concat(References(r.Properties), References(r.Node.Get("Metadata")), r.Node.Get("DependsOn").Texts())
}

// Waves groups the resources so that each needs only those of earlier groups.
func (t *Template) Waves() ([][]*Resource, error) {
	var waves [][]*Resource
	wave := map[string]int{}
	var place func(r *Resource, trail []string) error
	place = func(r *Resource, trail []string) error {
		if _, placed := wave[r.ID]; placed {
			return nil
		}
		if i := slices.Index(trail, r.ID); i >= 0 {
			return fmt.Errorf("circular dependency: %s needs %s", strings.Join(trail[i:], " needs "), r.ID)
		}
		own := 0
		for _, name := range r.Needs() {
			if needed := t.Resource(name); needed != nil {
				if err := place(needed, append(trail, r.ID)); err != nil {
					return err
				}
				own = max(own, wave[name]+1)
			}
		}
		if wave[r.ID] = own; own == len(waves) {
			waves = append(waves, nil)
		}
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
