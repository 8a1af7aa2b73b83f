// Package tree reads YAML and JSON into one immutable tree, and splices a changed
// tree back into the text it came from. Scalars stay text, so 1.10 and 012345678901
// survive, and short tags such as !Ref read as their long form.
package tree

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds of Node. An absent node is Null.
const (
	Null Kind = iota
	Scalar
	List
	Map
	// Unknown is a value that evaluation could not work out. No document holds one.
	Unknown
)

// Node is a value. Every method accepts a nil Node, which stands for absence.
type Node struct {
	kind   Kind
	bare   bool // a number or a boolean, written without quotes
	text   string
	items  []*Node
	fields []Field
	stand  Placeholder
	hidden []Field
	origin
}

// Placeholder is what an Unknown node holds in place of a value.
type Placeholder interface {
	// Label describes it. Two Unknown nodes are Equal if their labels are.
	Label() string
}

// Field is one entry of a Map.
type Field struct {
	Key   string
	Value *Node
}

// String returns a Scalar that holds text.
func String(text string) *Node { return &Node{kind: Scalar, text: text} }

// Int returns a Scalar that holds a number.
func Int(n int) *Node { return &Node{kind: Scalar, bare: true, text: strconv.Itoa(n)} }

// Bare returns a Scalar that is written without quotes if text is a number or a boolean.
func Bare(text string) *Node { return &Node{kind: Scalar, bare: true, text: text} }

// NewUnknown returns an Unknown node. It has no text, items or fields, and is written as its label.
func NewUnknown(p Placeholder) *Node { return &Node{kind: Unknown, text: p.Label(), stand: p} }

// NewList returns a List of the items that are not nil.
func NewList(items ...*Node) *Node {
	return &Node{kind: List, items: slices.DeleteFunc(slices.Clone(items), func(n *Node) bool { return n == nil })}
}

// Strings returns a List of Scalars.
func Strings(texts ...string) *Node {
	list := &Node{kind: List}
	for _, text := range texts {
		list.items = append(list.items, String(text))
	}
	return list
}

// NewMap returns a Map of the fields whose value is not nil.
func NewMap(fields ...Field) *Node {
	return &Node{kind: Map, fields: slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return f.Value == nil })}
}

// Pair returns a Map of one field, the shape of an intrinsic function.
func Pair(key string, value *Node) *Node { return NewMap(Field{key, value}) }

// Kind returns the node's shape.
func (n *Node) Kind() Kind { return n.orNull().kind }

// Text returns a Scalar's text, and "" for anything else.
func (n *Node) Text() string {
	if n.Kind() != Scalar {
		return ""
	}
	return n.text
}

// Placeholder returns what an Unknown holds, and nil for anything else.
func (n *Node) Placeholder() Placeholder { return n.orNull().stand }

// Unquoted reports whether a Scalar was read from text with no quotes or tag.
func (n *Node) Unquoted() bool { return n.Kind() == Scalar && n.raw != "" && n.raw == n.text }

// Items returns a List's items. The caller must not change them.
func (n *Node) Items() []*Node { return n.orNull().items }

// Fields returns a Map's fields in order. The caller must not change them.
func (n *Node) Fields() []Field { return n.orNull().fields }

// Hidden returns the fields of a Map's text that a later one with the same key overrides.
func (n *Node) Hidden() []Field { return n.orNull().hidden }

// Line returns where the node was read, or 0 for one that was built.
func (n *Node) Line() int { return n.orNull().line }

var null Node

func (n *Node) orNull() *Node {
	if n == nil {
		return &null
	}
	return n
}

// Texts returns the text of each item of a List, or of a Scalar itself.
func (n *Node) Texts() []string {
	if n.Kind() == Scalar {
		return []string{n.text}
	}
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Item returns a List's item, or nil where there is none.
func (n *Node) Item(i int) *Node {
	if i < 0 || i >= len(n.Items()) {
		return nil
	}
	return n.items[i]
}

// Get follows a path of keys, and returns nil where it ends early.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return nil
		}
		n = n.fields[i].Value
	}
	return n
}

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.Fields(), func(f Field) bool { return f.Key == key })
}

// With returns a copy of the Map with key set, or removed if value is nil.
func (n *Node) With(key string, value *Node) *Node {
	fields := slices.Clone(n.Fields())
	if i := n.index(key); i >= 0 {
		fields[i].Value = value
	} else {
		fields = append(fields, Field{key, value})
	}
	return NewMap(fields...)
}

// WithAt is With for the last key of a path.
func (n *Node) WithAt(path []string, value *Node) *Node {
	if len(path) == 1 {
		return n.With(path[0], value)
	}
	if value == nil && n.Get(path...) == nil {
		return n
	}
	return n.With(path[0], n.Get(path[0]).WithAt(path[1:], value))
}

// Rewrite passes each child through change, which gets "" as the key of a List's item
// and returns nil to drop the child. If nothing changes, the result is n itself.
func (n *Node) Rewrite(change func(key string, child *Node) *Node) *Node {
	items := slices.Clone(n.Items())
	for i, item := range items {
		items[i] = change("", item)
	}
	fields := slices.Clone(n.Fields())
	for i, f := range fields {
		fields[i].Value = change(f.Key, f.Value)
	}
	switch {
	case !slices.Equal(items, n.Items()):
		return NewList(items...)
	case !slices.Equal(fields, n.Fields()):
		rewritten := NewMap(fields...)
		rewritten.hidden = n.hidden
		return rewritten
	}
	return n
}

// Contains reports whether match holds for n or anything in it.
func (n *Node) Contains(match func(*Node) bool) bool {
	return n != nil && (match(n) ||
		slices.ContainsFunc(n.items, func(item *Node) bool { return item.Contains(match) }) ||
		slices.ContainsFunc(n.fields, func(f Field) bool { return f.Value.Contains(match) }))
}

// Call returns the name and argument of an intrinsic function, or "" if n is none.
func (n *Node) Call() (name string, argument *Node) {
	if len(n.Fields()) != 1 {
		return "", nil
	}
	only := n.fields[0]
	if n.tagged || only.Key == "Ref" || strings.HasPrefix(only.Key, "Fn::") {
		return only.Key, only.Value
	}
	return "", nil
}

// Equal compares as CloudFormation does: 2 equals "2", and the order of keys is free.
func Equal(a, b *Node) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil || a.kind != b.kind || a.text != b.text || len(a.fields) != len(b.fields) {
		return false
	}
	for i, f := range a.fields {
		other := b.fields[i].Value
		if b.fields[i].Key != f.Key {
			other = b.Get(f.Key)
		}
		if !Equal(f.Value, other) {
			return false
		}
	}
	return slices.EqualFunc(a.items, b.items, Equal)
}
