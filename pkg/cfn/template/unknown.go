package template

import (
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Unknown is why a value cannot be worked out.
type Unknown struct {
	Kind UnknownKind
	What string
}

// UnknownKind says how an Unknown relates to the value that was deployed.
type UnknownKind string

// The kinds of Unknown.
const (
	Kept     UnknownKind = "kept"     // the same as long as What is the same, like a NoEcho parameter
	Fresh    UnknownKind = "fresh"    // certainly another, like the id of a replaced resource
	Doubtful UnknownKind = "doubtful" // may be either
	Invalid  UnknownKind = "invalid"  // the expression is wrong, or the values that it was given are
)

// Value returns a node that stands for an unknown value of this kind.
func (k UnknownKind) Value(format string, args ...any) *tree.Node {
	cause := Unknown{k, fmt.Sprintf(format, args...)}
	return tree.NewUnknown(&pending{causes: []Unknown{cause}, label: fmt.Sprintf("(%s: %s)", k, cause.What)})
}

// pending is what an unknown node holds: a function that waits on its argument, or with no
// function, an unknown value itself.
type pending struct {
	function string
	argument *tree.Node // evaluated as far as it can be
	causes   []Unknown
	label    string
}

func (p *pending) Label() string { return p.label }

// pendingOf returns what an unknown node holds, and the zero value for any other node.
func pendingOf(n *tree.Node) pending {
	if p, ok := n.Placeholder().(*pending); ok {
		return *p
	}
	return pending{}
}

// wait returns the value of a function whose argument is not known.
func wait(function string, argument *tree.Node) *tree.Node {
	causes := Unknowns(argument)
	for i, cause := range causes {
		switch {
		case cause.Kind == Fresh && !keepsWholeArgument(function):
			causes[i].Kind = Doubtful // the new part may be the one that is dropped
		case cause.Kind == Invalid && function == ifFunction && !slices.Contains(Unknowns(argument.Item(0)), cause):
			causes[i].Kind = Kept // the fault may be in the branch that is not taken
		}
	}
	digest := fnv.New128a()
	writeCanonical(digest, argument)
	label := fmt.Sprintf("(%s of an unknown value, %x)", function, digest.Sum(nil))
	return tree.NewUnknown(&pending{function, argument, causes, label})
}

func keepsWholeArgument(function string) bool {
	return slices.Contains([]string{concatenation, "Fn::Join", "Fn::Base64", "Fn::ToJsonString"}, function)
}

// writeCanonical writes the same bytes for values that are tree.Equal.
func writeCanonical(out io.Writer, n *tree.Node) {
	_, _ = fmt.Fprintf(out, "%d%q%q(", n.Kind(), n.Text(), pendingOf(n).label)
	for _, item := range n.Items() {
		writeCanonical(out, item)
	}
	for _, key := range slices.Sorted(slices.Values(Keys(n))) {
		_, _ = fmt.Fprintf(out, "%q", key)
		writeCanonical(out, n.Get(key))
	}
	_, _ = io.WriteString(out, ")")
}

// Unknowns returns why a value is not known: each cause once, in order.
func Unknowns(n *tree.Node) []Unknown {
	var found []Unknown
	n.Contains(func(inner *tree.Node) bool {
		for _, cause := range pendingOf(inner).causes {
			if !slices.Contains(found, cause) {
				found = append(found, cause)
			}
		}
		return false
	})
	return found
}

// Cause returns the first of a value's Unknowns that is of one of the kinds.
func Cause(n *tree.Node, kinds ...UnknownKind) (cause Unknown, found bool) {
	for _, cause := range Unknowns(n) {
		if slices.Contains(kinds, cause.Kind) {
			return cause, true
		}
	}
	return Unknown{}, false
}

// Why says why a value is not known, and returns "" for one that is.
func Why(n *tree.Node) string {
	if cause, found := Cause(n, Invalid, Doubtful); found {
		return cause.What
	}
	cause, _ := Cause(n, Kept, Fresh)
	return cause.What
}

// Known reports whether a value holds no unknown.
func Known(n *tree.Node) bool {
	return !n.Contains(func(inner *tree.Node) bool { return inner.Kind() == tree.Unknown })
}

// Resolved reports whether a value holds neither an unknown nor a dynamic reference.
func Resolved(n *tree.Node) bool {
	hasReference := func(inner *tree.Node) bool { return strings.Contains(inner.Text(), referenceOpen) }
	return Known(n) && !n.Contains(hasReference)
}

// IsFresh reports whether a value is unknown, yet certainly differs from any that was deployed.
func IsFresh(n *tree.Node) bool {
	return slices.ContainsFunc(pendingOf(n).causes, func(cause Unknown) bool { return cause.Kind == Fresh })
}

// Outcomes returns each value that an Fn::If with an unknown condition may give, with nil
// for AWS::NoValue. Any other value is its own one outcome.
func Outcomes(n *tree.Node) []*tree.Node {
	c, isChoice := choiceOf(n)
	if !isChoice {
		return []*tree.Node{n}
	}
	return slices.Concat(Outcomes(c.whenTrue), Outcomes(c.whenFalse))
}

// At is Get for an evaluated value: a part of an unknown is unknown, and not absent.
func At(n *tree.Node, path ...string) *tree.Node {
	for i, key := range path {
		if c, isChoice := choiceOf(n); isChoice {
			return choice{c.condition, At(c.whenTrue, path[i:]...), At(c.whenFalse, path[i:]...)}.value()
		}
		if n.Kind() == tree.Unknown {
			return wait(partFunction, tree.NewList(n, tree.Strings(path[i:]...)))
		}
		n = n.Get(key)
	}
	return n
}

const (
	ifFunction   = "Fn::If"
	partFunction = "a part" // what At gives of an unknown
)

// choice is an Fn::If whose condition is not known. A nil branch is AWS::NoValue.
type choice struct{ condition, whenTrue, whenFalse *tree.Node }

func (c choice) value() *tree.Node {
	_, isInvalid := Cause(c.condition, Invalid)
	if tree.Equal(c.whenTrue, c.whenFalse) && !isInvalid {
		return c.whenTrue
	}
	// A list of one item, or of none, keeps the place of a branch that has no value.
	return wait(ifFunction, tree.NewList(c.condition, tree.NewList(c.whenTrue), tree.NewList(c.whenFalse)))
}

func choiceOf(n *tree.Node) (c choice, isChoice bool) {
	p := pendingOf(n)
	if p.function != ifFunction {
		return choice{}, false
	}
	return choice{p.argument.Item(0), p.argument.Item(1).Item(0), p.argument.Item(2).Item(0)}, true
}
