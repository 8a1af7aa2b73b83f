package template

import (
	"regexp"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

const (
	// concatenation is the pending function of text that has unknown parts.
	concatenation = "text"
	// maxText is CloudFormation's limit on a whole template. Nested variables could grow without bound.
	maxText = 1 << 20
)

// Concat joins values into one text, which is unknown if any of them is.
func Concat(values ...*tree.Node) *tree.Node {
	var parts []*tree.Node
	var literal strings.Builder
	endLiteral := func() {
		if literal.Len() > 0 {
			parts = append(parts, tree.String(literal.String()))
			literal.Reset()
		}
	}
	size := 0
	for _, value := range values {
		for _, part := range Parts(value) {
			size += len(part.Text()) + len(pendingOf(part).label)
			if size > maxText {
				return Invalid.Value("Fn::Sub or Fn::Join makes more than 1 MB of text")
			}
			if part.Kind() == tree.Unknown {
				endLiteral()
				parts = append(parts, part)
			}
			literal.WriteString(part.Text())
		}
	}
	if parts == nil {
		return tree.String(literal.String())
	}
	endLiteral()
	if len(parts) == 1 {
		return parts[0]
	}
	return wait(concatenation, tree.NewList(parts...))
}

// Parts returns the known and unknown stretches of a text, in order.
func Parts(n *tree.Node) []*tree.Node {
	if p := pendingOf(n); p.function == concatenation {
		return p.argument.Items()
	}
	return []*tree.Node{n}
}

// Split cuts a text at each separator in its known stretches. An unknown stretch stays whole.
func Split(text *tree.Node, separator string) []*tree.Node {
	var pieces, current []*tree.Node
	for _, part := range Parts(text) {
		if part.Kind() == tree.Unknown {
			current = append(current, part)
			continue
		}
		for i, stretch := range strings.Split(part.Text(), separator) {
			if i > 0 {
				pieces = append(pieces, Concat(current...))
				current = nil
			}
			current = append(current, tree.String(stretch))
		}
	}
	return append(pieces, Concat(current...))
}

const referenceOpen = "{{resolve:"

var dynamicReference = regexp.MustCompile(`\{\{resolve:([a-z-]+):([^{}]*)\}\}`)

// DynamicReference is a {{resolve:Service:Key}} in a template's text.
type DynamicReference struct {
	Service string // ssm, ssm-secure or secretsmanager
	Key     string // with any version
}

// ResolveReferences replaces each dynamic reference in an evaluated value.
func ResolveReferences(n *tree.Node, resolve func(DynamicReference) *tree.Node) *tree.Node {
	if c, isChoice := choiceOf(n); isChoice {
		return choice{c.condition, ResolveReferences(c.whenTrue, resolve), ResolveReferences(c.whenFalse, resolve)}.value()
	}
	if pendingOf(n).function == concatenation {
		return Concat(ResolveReferences(pendingOf(n).argument, resolve).Items()...)
	}
	text := n.Text()
	if !strings.Contains(text, referenceOpen) {
		return n.Rewrite(func(_ string, child *tree.Node) *tree.Node { return ResolveReferences(child, resolve) })
	}
	var parts []*tree.Node
	done := 0
	for _, at := range dynamicReference.FindAllStringSubmatchIndex(text, -1) {
		reference := DynamicReference{Service: text[at[2]:at[3]], Key: text[at[4]:at[5]]}
		parts = append(parts, tree.String(text[done:at[0]]), resolve(reference))
		done = at[1]
	}
	return Concat(append(parts, tree.String(text[done:]))...)
}
