package tree

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// yamlReader turns the parser's nodes into Nodes that know their bytes.
type yamlReader struct {
	cursor
	anchors map[*yaml.Node]anchored
	size    int // of the values so far, with aliases expanded
	aliased int // the part of size that aliases add
	deepest int // since the innermost open anchor
}

// anchored is what an alias stands for, and what it adds to the limits.
type anchored struct {
	node         *Node
	size, height int
}

func (r *yamlReader) node(y *yaml.Node, depth int) (*Node, error) {
	start := r.seek(y.Line, y.Column)
	sizeBefore, deepestBefore := r.size, r.deepest
	r.size, r.deepest = r.size+len(y.Value)+len(`"": {}, `), depth
	read := r.written
	if y.Kind == yaml.AliasNode {
		read = r.alias
	}
	n, err := read(y, start, depth)
	switch {
	case err != nil:
		return nil, err
	case r.aliased > MaxBytes:
		return nil, &Error{y.Line, fmt.Sprintf("the aliases expand to more than the limit of %d MB", MaxBytes>>20)}
	case r.deepest > maxDepth:
		return nil, &Error{y.Line, errTooDeep}
	}
	if y.Anchor != "" {
		r.anchors[y] = anchored{n, r.size - sizeBefore, r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepestBefore)
	return n, nil
}

func (r *yamlReader) alias(y *yaml.Node, start, depth int) (*Node, error) {
	target, closed := r.anchors[y.Alias]
	if !closed {
		return nil, &Error{y.Line, fmt.Sprintf("the alias *%s is inside its own anchor", y.Value)}
	}
	r.size, r.aliased, r.deepest = r.size+target.size, r.aliased+target.size, depth+target.height
	target.node.anchor = y.Value
	target.node.frozen = fmt.Sprintf("is shared through the anchor &%s; write it out in each place", y.Value)
	n := *target.node
	n.line, n.start, n.end, n.anchor = y.Line, start, min(start+len("*")+len(y.Value), len(r.text)), ""
	return &n, nil
}

func (r *yamlReader) written(y *yaml.Node, start, depth int) (*Node, error) {
	n := &Node{origin: origin{line: y.Line, start: start, end: endOfProperties(r.text, start, y)}}
	if y.Kind == yaml.ScalarNode {
		y.Value = strings.ReplaceAll(y.Value, dashStandIn, "-")
		n.end = endOfScalar(r.text, n.end, y)
		n.setScalar(y)
	} else if err := r.collection(n, y, depth); err != nil {
		return nil, err
	}
	if n.repeatable(r.text[n.start:n.end], y) {
		n.raw = r.text[n.start:n.end]
	}
	if name, local := strings.CutPrefix(y.Tag, "!"); local && name != "" && name[0] != '!' {
		return longForm(name, n), nil
	}
	return n, nil
}

func (n *Node) setScalar(y *yaml.Node) {
	n.kind, n.text = Scalar, y.Value
	switch y.Tag {
	case "!!null":
		n.kind, n.text = Null, ""
	case "!!bool":
		n.bare, n.text = true, strings.ToLower(y.Value)
	case "!!int", "!!float":
		n.bare = true
	}
}

// repeatable reports whether a node's text means the same wherever it is pasted.
func (n *Node) repeatable(raw string, y *yaml.Node) bool {
	if y.Kind == yaml.ScalarNode {
		return y.Value != "" && y.Anchor == "" && !strings.ContainsFunc(raw, isLineBreak)
	}
	return n.flow && n.frozen == "" && !strings.ContainsAny(raw, "&*") && !strings.ContainsFunc(raw, isLineBreak)
}

func (r *yamlReader) collection(n *Node, y *yaml.Node, depth int) error {
	n.kind, n.flow = List, y.Style&yaml.FlowStyle != 0
	if y.Kind == yaml.MappingNode {
		n.kind = Map
	}
	open := skipBlank(r.text, n.end, "")
	bracketed := n.flow && (n.kind == List || byteAt(r.text, open) == '{')
	if bracketed {
		n.end = open + 1
	}
	var key *Node
	var merged []*Node
	for i, content := range y.Content {
		child, err := r.node(content, depth+1)
		switch {
		case err != nil:
			return err
		case n.kind == List && n.flow:
			n.items, n.entries = append(n.items, child), append(n.entries, entry{child.start, child.start})
		case n.kind == List:
			dash := skipBlank(r.text, n.end, "")
			n.items, n.entries = append(n.items, child), append(n.entries, entry{dash, dash + 1})
		case i%2 == 0 && child.kind != Scalar && child.kind != Null:
			return child.Errorf("a key must be text; if this is a {{placeholder}}, render the template first")
		case i%2 == 0:
			key = child
		case y.Content[i-1].Tag == "!!merge":
			merged = append(append(merged, child), child.items...)
		default:
			n.fields = append(n.fields, Field{y.Content[i-1].Value, child})
			n.entries = append(n.entries, entry{key.start, key.end})
		}
		n.end = max(n.end, child.end)
	}
	if bracketed {
		n.end = min(skipBlank(r.text, n.end, ",:")+1, len(r.text))
	}
	if n.flow && (!bracketed || merged != nil) {
		n.frozen = "is a flow mapping with a merge key or no braces; write it in block style"
	}
	y.Content = nil // so that both trees are never whole at once
	n.keepLastOfEachKey()
	n.merge(merged)
	return nil
}

// merge appends the fields that a merge key brings in and n lacks.
func (n *Node) merge(sources []*Node) {
	if sources == nil {
		return
	}
	has := map[string]bool{}
	for _, source := range slices.Concat([]*Node{n}, sources) {
		for _, f := range source.fields {
			if !has[f.Key] && source != n {
				n.fields = append(n.fields, f)
			}
			has[f.Key] = true
		}
	}
}

// longForm turns a short tag into the one-field map that it stands for.
func longForm(tag string, argument *Node) *Node {
	call := &Node{kind: Map, origin: origin{
		line: argument.line, start: argument.start, end: argument.end, raw: argument.raw, tagged: true,
	}}
	argument.raw = ""
	if resource, attribute, dotted := strings.Cut(argument.text, "."); tag == "GetAtt" && dotted {
		argument = Strings(resource, attribute)
	}
	if tag != "Ref" && tag != "Condition" {
		tag = "Fn::" + tag
	}
	call.fields = []Field{{tag, argument}}
	return call
}
