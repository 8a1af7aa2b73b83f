package tree

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// nodeOverhead is about what a node adds to its own text when it is written out.
const nodeOverhead = len(`"": {}, `)

// yamlReader turns the parser's nodes into Nodes that know their bytes.
type yamlReader struct {
	cursor
	anchors map[*yaml.Node]anchored
	size    int // of the values so far, with aliases expanded
	aliased int // the part of size that aliases add
	deepest int // the greatest depth inside the node that is being read
}

// anchored is what an alias stands for, and what it adds to the limits.
type anchored struct {
	node   *Node
	size   int
	height int
}

// node reads one node, and holds it to the limits.
func (r *yamlReader) node(y *yaml.Node, depth int) (*Node, error) {
	sizeBefore := r.size
	deepestBefore := r.deepest
	r.size += len(y.Value) + nodeOverhead
	r.deepest = depth

	n, err := r.read(y, depth)
	switch {
	case err != nil:
		return nil, err
	case r.aliased > MaxBytes:
		return nil, &Error{y.Line, "the aliases expand to more than " + sizeLimit}
	case r.deepest > maxDepth:
		return nil, &Error{y.Line, tooDeep}
	}
	if y.Anchor != "" {
		r.anchors[y] = anchored{node: n, size: r.size - sizeBefore, height: r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepestBefore)
	return n, nil
}

func (r *yamlReader) read(y *yaml.Node, depth int) (*Node, error) {
	start := r.seek(y.Line, y.Column)
	if y.Kind == yaml.AliasNode {
		return r.alias(y, start, depth)
	}
	place := origin{line: y.Line, start: start, end: endOfProperties(r.text, start, y)}
	if y.Kind == yaml.ScalarNode {
		return longForm(y.Tag, r.scalar(y, place)), nil
	}
	n, err := r.collection(y, place, depth)
	if err != nil {
		return nil, err
	}
	return longForm(y.Tag, n), nil
}

func (r *yamlReader) alias(y *yaml.Node, start, depth int) (*Node, error) {
	target, closed := r.anchors[y.Alias]
	if !closed {
		return nil, &Error{y.Line, fmt.Sprintf("the alias *%s is inside its own anchor", y.Value)}
	}
	r.size += target.size
	r.aliased += target.size
	r.deepest = depth + target.height
	target.node.anchor = y.Value
	target.node.frozen = fmt.Sprintf("is shared through the anchor &%s; write it out in each place", y.Value)

	n := *target.node
	n.line = y.Line
	n.start = start
	n.end = min(start+len("*")+len(y.Value), len(r.text))
	n.anchor = ""
	n.openEnded = false
	return &n, nil
}

// scalar reads a scalar. place ends, so far, after its tag and anchor.
func (r *yamlReader) scalar(y *yaml.Node, place origin) *Node {
	y.Value = strings.ReplaceAll(y.Value, dashStandIn, "-")
	n := &Node{kind: Scalar, text: y.Value, origin: place}
	n.end = endOfScalar(r.text, place.end, y)
	if y.Style&blockStyles != 0 {
		n.openEnded = isOpenEnded(r.text, skipBlank(r.text, place.end), n.end, y.Value)
	}
	if y.Value != "" {
		n.raw = r.spelling(y, n.start, n.end)
	}
	switch y.Tag {
	case "!!null":
		n.kind = Null
		n.text = ""
	case "!!bool":
		n.bare = true
		n.text = strings.ToLower(y.Value)
	case "!!int", "!!float":
		n.bare = true
	}
	return n
}

// spelling returns a scalar's text less its anchor, or "" if that cannot be pasted elsewhere.
func (r *yamlReader) spelling(y *yaml.Node, start, end int) string {
	if y.Anchor != "" {
		if y.Style&yaml.TaggedStyle != 0 {
			return ""
		}
		start = min(skipBlank(r.text, endOfWord(r.text, start)), end)
	}
	if strings.ContainsFunc(r.text[start:end], isLineBreak) {
		return ""
	}
	return r.text[start:end]
}

// collection reads a list or a map. place ends, so far, after its tag and anchor.
func (r *yamlReader) collection(y *yaml.Node, place origin, depth int) (*Node, error) {
	place.flow = y.Style&yaml.FlowStyle != 0
	open := skipBlank(r.text, place.end)
	// A pair in a flow list, as in [a: b], is a map with no braces.
	bracketed := place.flow && (y.Kind == yaml.SequenceNode || byteAt(r.text, open) == '{')
	if bracketed {
		place.end = open + 1
	}
	var n *Node
	var err error
	if y.Kind == yaml.SequenceNode {
		n, err = r.list(y, place, depth)
	} else {
		n, err = r.mapping(y, place, depth)
	}
	if err != nil {
		return nil, err
	}
	y.Content = nil // so that both trees are never whole at once

	if !n.flow {
		return n, nil
	}
	if !bracketed {
		n.frozen = "is a flow mapping with no braces; write it in block style"
		return n, nil
	}
	n.end = endOfBrackets(r.text, n.end)
	raw := r.text[n.start:n.end]
	if n.frozen == "" && !strings.ContainsAny(raw, "&*") && !strings.ContainsFunc(raw, isLineBreak) {
		n.raw = raw
	}
	return n, nil
}

func (r *yamlReader) list(y *yaml.Node, place origin, depth int) (*Node, error) {
	n := &Node{kind: List, origin: place, items: make([]*Node, 0, len(y.Content))}
	n.entries = make([]entry, 0, len(y.Content))
	for _, content := range y.Content {
		item, err := r.node(content, depth+1)
		if err != nil {
			return nil, err
		}
		at := entry{item.start, item.start}
		if !n.flow {
			dash := skipBlank(r.text, n.end)
			at = entry{dash, dash + 1}
		}
		n.items = append(n.items, item)
		n.entries = append(n.entries, at)
		n.extendOver(item)
	}
	return n, nil
}

func (r *yamlReader) mapping(y *yaml.Node, place origin, depth int) (*Node, error) {
	n := &Node{kind: Map, origin: place, fields: make([]Field, 0, len(y.Content)/2)}
	n.entries = make([]entry, 0, len(y.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, err := r.key(y.Content[i], depth+1)
		if err != nil {
			return nil, err
		}
		value, err := r.node(y.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		n.end = max(n.end, key.keyEnd)
		n.extendOver(value)
		if y.Content[i].Tag == "!!merge" {
			merged = append(merged, value)
			merged = append(merged, value.items...)
			continue
		}
		n.fields = append(n.fields, Field{y.Content[i].Value, value})
		n.entries = append(n.entries, key)
	}
	if n.flow && merged != nil {
		n.frozen = "is a flow mapping with a merge key; write it in block style"
	}
	n.keepLastOfEachKey()
	n.merge(merged)
	return n, nil
}

// key locates a key. Nearly all are plain words, which need no Node.
func (r *yamlReader) key(y *yaml.Node, depth int) (entry, error) {
	start := r.seek(y.Line, y.Column)
	isPlain := y.Kind == yaml.ScalarNode && y.Style == 0 && y.Anchor == ""
	if isPlain && strings.HasPrefix(r.text[start:], y.Value) {
		r.size += len(y.Value) + nodeOverhead
		return entry{start, start + len(y.Value)}, nil
	}
	key, err := r.node(y, depth)
	if err != nil {
		return entry{}, err
	}
	if key.kind != Scalar && key.kind != Null {
		return entry{}, key.Errorf("a key must be text; if this is a {{placeholder}}, render the template first")
	}
	return entry{key.start, key.end}, nil
}

// extendOver makes a collection end with its latest child.
func (n *Node) extendOver(child *Node) {
	n.end = max(n.end, child.end)
	n.openEnded = child.openEnded
}

// merge appends the fields that a merge key brings in and n lacks.
func (n *Node) merge(sources []*Node) {
	if sources == nil {
		return
	}
	has := map[string]bool{}
	for _, f := range n.fields {
		has[f.Key] = true
	}
	for _, source := range sources {
		for _, f := range source.fields {
			if !has[f.Key] {
				n.fields = append(n.fields, f)
				has[f.Key] = true
			}
		}
	}
}

// longForm turns a node with a short tag, such as !Ref, into the one-field map that it stands
// for. Any other node stays as it is.
func longForm(tag string, argument *Node) *Node {
	name, isLocal := strings.CutPrefix(tag, "!")
	if !isLocal || name == "" || name[0] == '!' {
		return argument
	}
	call := &Node{kind: Map, origin: origin{
		line:      argument.line,
		start:     argument.start,
		end:       argument.end,
		raw:       argument.raw,
		openEnded: argument.openEnded,
		tagged:    true,
	}}
	argument.raw = "" // it holds the tag
	if resource, attribute, dotted := strings.Cut(argument.text, "."); name == "GetAtt" && dotted {
		argument = Strings(resource, attribute)
	}
	if name != "Ref" && name != "Condition" {
		name = "Fn::" + name
	}
	call.fields = []Field{{name, argument}}
	return call
}
