package template

import (
	"slices"
	"strings"
	"unicode"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file holds the ways in which CloudFormation's copy of a template differs from the text sent.

// yamlBooleans are the words that are booleans to CloudFormation, which reads YAML 1.1.
var yamlBooleans = map[string]string{
	"yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

func isYAMLBoolean(n *tree.Node) bool { return n.Unquoted() && yamlBooleans[n.Text()] != "" }

// readBooleans turns yes, no, on and off into booleans. Names stay, to match the keys that they name.
func readBooleans(key string, n *tree.Node) *tree.Node {
	switch {
	case slices.Contains([]string{"Ref", "Fn::GetAtt", "Condition", "DependsOn"}, key):
		return n
	case isYAMLBoolean(n):
		return tree.Bare(yamlBooleans[n.Text()])
	}
	return n.Rewrite(func(childKey string, child *tree.Node) *tree.Node {
		namesCondition := key == ifFunction && child == n.Item(0)
		if namesCondition {
			return child
		}
		return readBooleans(childKey, child)
	})
}

// Mangle returns text as GetTemplate gives it back: with ? for each character beyond ASCII.
func Mangle(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
}

// Spellings is a set of texts, by what Mangle makes of them.
type Spellings map[string][]string

// SpellingsIn collects the keys and texts of some values that Mangle could have turned into another.
func SpellingsIn(values ...*tree.Node) Spellings {
	s := Spellings{}
	add := func(text string) {
		mangled := Mangle(text)
		if strings.Contains(mangled, "?") && !slices.Contains(s[mangled], text) {
			s[mangled] = append(s[mangled], text)
		}
	}
	tree.NewList(values...).Contains(func(n *tree.Node) bool {
		add(n.Text())
		for _, f := range n.Fields() {
			add(f.Key)
		}
		return false
	})
	return s
}

// Text returns the set's spelling of a text: the text itself if the set has it, else one that
// differs from it only where Mangle would hide that. A mangled spelling proves nothing.
func (s Spellings) Text(text string) string {
	mangled := Mangle(text)
	if slices.Contains(s[mangled], text) {
		return text
	}
	for _, spelling := range s[mangled] {
		if spelling != mangled {
			return spelling
		}
	}
	return text
}

// Respell gives every key and text of a value the set's spelling.
func (s Spellings) Respell(n *tree.Node) *tree.Node {
	if len(s) == 0 {
		return n
	}
	if spelling := s.Text(n.Text()); spelling != n.Text() {
		return tree.String(spelling)
	}
	n = n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return s.Respell(child) })
	fields := slices.Clone(n.Fields())
	for i, f := range fields {
		fields[i].Key = s.Text(f.Key)
	}
	if slices.Equal(fields, n.Fields()) {
		return n
	}
	return tree.NewMap(fields...)
}

// Unmangle restores a deployed value from the one that is planned. Each text is first held
// against the one in the same place, since two texts may be mangled alike.
func Unmangle(deployed, planned *tree.Node) *tree.Node {
	spellings := SpellingsIn(planned)
	if len(spellings) == 0 {
		return deployed
	}
	return spellings.Respell(unmangleInPlace(deployed, planned))
}

func unmangleInPlace(deployed, planned *tree.Node) *tree.Node {
	if deployed.Text() != planned.Text() && deployed.Text() == Mangle(planned.Text()) {
		return planned
	}
	index := -1
	return deployed.Rewrite(func(key string, child *tree.Node) *tree.Node {
		index++
		if deployed.Kind() == tree.List {
			return unmangleInPlace(child, planned.Item(index))
		}
		return unmangleInPlace(child, planned.Get(key))
	})
}
