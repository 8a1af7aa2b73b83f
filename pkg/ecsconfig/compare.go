package ecsconfig

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Same reports whether a property means the same in two services. It takes them whole, since
// one property can set another's default.
func Same(property string, a, b *tree.Node) bool {
	return tree.Equal(Normal(property, a), Normal(property, b))
}

// SameOn is Same for an edit of a live service, where leaving a property out may mean the
// value that ECS filled in.
func SameOn(live *tree.Node, property string, a, b *tree.Node) bool {
	filledIn := func(declared *tree.Node) *tree.Node {
		if declared.Get(property) == nil && serviceRules[property].filledIn {
			return declared.With(property, live.Get(property))
		}
		return declared
	}
	return Same(property, filledIn(a), filledIn(b))
}

// Normal returns a service's property in its one spelling, without its defaults.
func Normal(property string, service *tree.Node) *tree.Node {
	return normal(serviceRules, property, service)
}

// SameTask reports whether two task definitions would run the same tasks.
func SameTask(a, b *tree.Node) bool {
	for _, property := range Replacing[template.TaskDefinitionType] {
		if !tree.Equal(normal(taskRules, property, a), normal(taskRules, property, b)) {
			return false
		}
	}
	return true
}

func normal(rules ruleTable, property string, definition *tree.Node) *tree.Node {
	return rules.normalise(property, definition.Get(property), place{root: definition, parent: definition})
}

// normalise returns the one spelling of a value: keys sorted, and nil for a default.
func (rules ruleTable) normalise(path string, n *tree.Node, in place) *tree.Node {
	switch n.Kind() {
	case tree.Scalar:
		return rules[path].normalText(n, in)
	case tree.List:
		return rules.normalList(path, n, in)
	case tree.Map:
		return rules.normalMap(path, n, in)
	case tree.Unknown:
		return n
	}
	return nil
}

func (r rule) normalText(n *tree.Node, in place) *tree.Node {
	text := n.Text()
	if r.spelling != nil && template.Resolved(n) {
		text = r.spelling(text)
	}
	omitted := r.omitted
	if r.omittedIf != nil {
		omitted = r.omittedIf(in)
	}
	if text == "" || text == omitted {
		return nil
	}
	return tree.String(text)
}

func (rules ruleTable) normalList(path string, list *tree.Node, in place) *tree.Node {
	var items []*tree.Node
	for _, item := range list.Items() {
		// An empty item still takes a place, as in a command's arguments.
		items = append(items, cmp.Or(rules.normalise(path, item, in), tree.String("")))
	}
	if items == nil {
		return nil
	}
	if rules[path].unordered {
		slices.SortFunc(items, func(a, b *tree.Node) int { return bytes.Compare(a.JSON(), b.JSON()) })
	}
	return tree.NewList(items...)
}

func (rules ruleTable) normalMap(path string, n *tree.Node, in place) *tree.Node {
	var fields []tree.Field
	for _, f := range n.Fields() {
		if value := rules.normalise(path+"."+f.Key, f.Value, place{root: in.root, parent: n}); value != nil {
			fields = append(fields, tree.Field{Key: f.Key, Value: value})
		}
	}
	if fields == nil {
		return nil
	}
	slices.SortFunc(fields, func(a, b tree.Field) int { return strings.Compare(a.Key, b.Key) })
	return tree.NewMap(fields...)
}

// Matches reports whether a live service's property is what the declared one would have
// produced. Unlike Same it lets ECS fill in what the template leaves out, and gives a value
// that is not resolved the benefit of the doubt.
func Matches(property string, declared, live *tree.Node) bool {
	return matches(property, template.At(declared, property), live.Get(property), place{root: live})
}

func matches(path string, declared, live *tree.Node, in place) bool {
	r := serviceRules[path]
	leftOut := declared == nil
	hasDefault := r.omitted != "" || r.omittedIf != nil
	switch {
	case r.opaque:
		return true
	case declared.Kind() == tree.Map, leftOut && live.Kind() == tree.Map:
		return matchFields(path, declared, live, in)
	case declared.Kind() == tree.List:
		return matchItems(path, declared.Items(), live.Items(), in)
	case leftOut && !hasDefault, !template.Resolved(declared):
		return true
	}
	want := serviceRules.normalise(path, declared, in)
	got := serviceRules.normalise(path, live, in)
	if tree.Equal(want, got) {
		return true
	}
	return r.anyLive != nil && r.anyLive(cmp.Or(want.Text(), r.omitted), got.Text())
}

func matchFields(path string, declared, live *tree.Node, in place) bool {
	for _, key := range template.Keys(declared, live) {
		if !matches(path+"."+key, declared.Get(key), live.Get(key), in) {
			return false
		}
	}
	return true
}

func matchItems(path string, declared, live []*tree.Node, in place) bool {
	match := func(d, l *tree.Node) bool { return matches(path, d, l, in) }
	if !serviceRules[path].unordered {
		return slices.EqualFunc(declared, live, match)
	}
	// Both ways round, because an item that is not resolved matches any.
	for _, d := range declared {
		if !slices.ContainsFunc(live, func(l *tree.Node) bool { return match(d, l) }) {
			return false
		}
	}
	for _, l := range live {
		if !slices.ContainsFunc(declared, func(d *tree.Node) bool { return match(d, l) }) {
			return false
		}
	}
	return true
}
