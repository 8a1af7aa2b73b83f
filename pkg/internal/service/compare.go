package service

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// Same reports whether a property means the same in two services. It takes them whole, since
// one property can set another's default.
func Same(property string, a, b *tree.Node) bool {
	return tree.Equal(Normal(property, a), Normal(property, b))
}

// Normal returns a service's property in its one spelling, without its defaults.
func Normal(property string, service *tree.Node) *tree.Node {
	return normal(serviceRules, property, service)
}

// SameTask reports whether two task definitions would run the same tasks.
func SameTask(a, b *tree.Node) bool {
	return !slices.ContainsFunc(Replacing[template.TaskDefinitionType], func(property string) bool {
		return !tree.Equal(normal(taskRules, property, a), normal(taskRules, property, b))
	})
}

func normal(rules map[string]rule, property string, definition *tree.Node) *tree.Node {
	return normalise(rules, property, definition.Get(property), context{definition, definition})
}

// normalise returns the one spelling of a value: keys sorted, and nil for a default.
func normalise(rules map[string]rule, path string, n *tree.Node, in context) *tree.Node {
	r := rules[path]
	var items []*tree.Node
	var fields []tree.Field
	switch n.Kind() {
	case tree.Null:
		return nil
	case tree.Scalar:
		return r.normalText(n, in)
	case tree.List:
		for _, item := range n.Items() {
			// An empty item still takes a place, as in a command's arguments.
			items = append(items, cmp.Or(normalise(rules, path, item, in), tree.String("")))
		}
		if r.unordered {
			slices.SortFunc(items, func(a, b *tree.Node) int { return bytes.Compare(a.JSON(), b.JSON()) })
		}
	case tree.Map:
		for _, f := range n.Fields() {
			if value := normalise(rules, path+"."+f.Key, f.Value, context{in.root, n}); value != nil {
				fields = append(fields, tree.Field{Key: f.Key, Value: value})
			}
		}
		slices.SortFunc(fields, func(a, b tree.Field) int { return strings.Compare(a.Key, b.Key) })
	}
	switch {
	case items != nil:
		return tree.NewList(items...)
	case fields != nil:
		return tree.NewMap(fields...)
	}
	return nil
}

func (r rule) normalText(n *tree.Node, in context) *tree.Node {
	text, omitted := n.Text(), r.omitted
	if r.spelling != nil && template.Resolved(n) {
		text = r.spelling(text)
	}
	if r.omittedIf != nil {
		omitted = r.omittedIf(in)
	}
	if text == "" || text == omitted {
		return nil
	}
	return tree.String(text)
}

// Matches reports whether a live service's property is what the declared one would have
// produced. Unlike Same it lets ECS fill in what the template leaves out, and gives a value
// that is not resolved the benefit of the doubt.
func Matches(property string, declared, live *tree.Node) bool {
	return matches(property, declared.Get(property), live.Get(property), context{root: live})
}

func matches(path string, declared, live *tree.Node, in context) bool {
	switch r := serviceRules[path]; {
	case declared.Kind() == tree.Map, declared == nil && live.Kind() == tree.Map:
		return !slices.ContainsFunc(template.Keys(declared, live), func(key string) bool {
			return !matches(path+"."+key, declared.Get(key), live.Get(key), in)
		})
	case declared == nil && r.omitted == "" && r.omittedIf == nil: // ECS's to fill in
		return true
	case declared.Kind() == tree.List:
		return matchItems(path, declared.Items(), live.Items(), in)
	case !template.Resolved(declared):
		return true
	default:
		want, got := normalise(serviceRules, path, declared, in), normalise(serviceRules, path, live, in)
		return tree.Equal(want, got) || r.anyLive != nil && r.anyLive(cmp.Or(want.Text(), r.omitted), got.Text())
	}
}

func matchItems(path string, declared, live []*tree.Node, in context) bool {
	if !serviceRules[path].unordered {
		return slices.EqualFunc(declared, live, func(d, l *tree.Node) bool { return matches(path, d, l, in) })
	}
	// Both ways round, because an item that is not resolved matches any.
	covered := func(items, others []*tree.Node, match func(item, other *tree.Node) bool) bool {
		return !slices.ContainsFunc(items, func(item *tree.Node) bool {
			return !slices.ContainsFunc(others, func(other *tree.Node) bool { return match(item, other) })
		})
	}
	return covered(declared, live, func(d, l *tree.Node) bool { return matches(path, d, l, in) }) &&
		covered(live, declared, func(l, d *tree.Node) bool { return matches(path, d, l, in) })
}
