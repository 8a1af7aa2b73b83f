package template

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// Unknown stands in for a value that cannot be worked out. It travels inside text, between
// control characters that no template holds, so Fn::Join and Fn::Sub carry it along.
type Unknown struct {
	Kind UnknownKind
	What string
}

// UnknownKind says how an Unknown relates to the value that was deployed.
type UnknownKind byte

// The kinds of Unknown.
const (
	Kept     UnknownKind = 'k' // the same as long as What is the same, like a NoEcho parameter
	Fresh    UnknownKind = 'f' // certainly another, like the id of a replaced resource
	Doubtful UnknownKind = 'd' // may be either
	Invalid  UnknownKind = 'i' // the expression is wrong, or the values that it was given are
)

const unknownOpen, unknownClose = "\x02", "\x03"

// Value returns a scalar that holds an Unknown of this kind.
func (k UnknownKind) Value(format string, args ...any) *tree.Node {
	return tree.String(unknownOpen + string(k) + fmt.Sprintf(format, args...) + unknownClose)
}

// Unknowns returns the Unknowns in a value, in order.
func Unknowns(n *tree.Node) []Unknown {
	var found []Unknown
	n.Contains(func(inner *tree.Node) bool {
		for _, rest, ok := strings.Cut(inner.Text(), unknownOpen); ok && rest != ""; _, rest, ok = strings.Cut(rest, unknownOpen) {
			what, _, _ := strings.Cut(rest[1:], unknownClose)
			found = append(found, Unknown{UnknownKind(rest[0]), what})
		}
		return false
	})
	return found
}

// Known reports whether a value holds no Unknown.
func Known(n *tree.Node) bool {
	return !n.Contains(func(inner *tree.Node) bool { return strings.Contains(inner.Text(), unknownOpen) })
}

// Resolved reports whether a value holds neither an Unknown nor a dynamic reference.
func Resolved(n *tree.Node) bool {
	return Known(n) && !n.Contains(func(inner *tree.Node) bool { return strings.Contains(inner.Text(), "{{resolve:") })
}

// Difference is how a value compares with the deployed one. The zero value is "the same".
type Difference struct {
	Certain bool
	Doubt   string // if not Certain: why it may differ all the same
}

// Possible reports whether the value differs or may.
func (d Difference) Possible() bool { return d.Certain || d.Doubt != "" }

// Or returns the stronger of two differences.
func (d Difference) Or(other Difference) Difference {
	if d.Certain || d.Possible() && !other.Certain {
		return d
	}
	return other
}

// Compare tells whether two evaluated values differ, as far as their Unknowns let it.
func Compare(deployed, planned *tree.Node) Difference {
	var d Difference
	switch {
	case deployed.Kind() == tree.Map && planned.Kind() == tree.Map:
		for _, key := range Keys(deployed, planned) {
			d = d.Or(Compare(deployed.Get(key), planned.Get(key)))
		}
		return d
	case deployed.Kind() == tree.List && planned.Kind() == tree.List:
		d.Certain = len(deployed.Items()) != len(planned.Items())
		for i, item := range deployed.Items() {
			d = d.Or(Compare(item, planned.Item(i)))
		}
		return d
	}
	before, after := Unknowns(deployed), Unknowns(planned)
	if slices.ContainsFunc(after, func(u Unknown) bool { return u.Kind == Fresh }) {
		return Difference{Certain: true}
	}
	for _, u := range slices.Concat(after, before) {
		if u.Kind == Doubtful {
			return Difference{Doubt: u.What}
		}
	}
	if tree.Equal(deployed, planned) {
		return d
	}
	// Only a Fn::If that is not settled can turn out to be no value at all.
	comesOrGoes := (deployed == nil || planned == nil) && !strings.HasPrefix(deployed.Text()+planned.Text(), "Fn::If")
	if slices.Equal(before, after) || comesOrGoes {
		return Difference{Certain: true}
	}
	return Difference{Doubt: slices.Concat(after, before)[0].What}
}

// Keys returns the keys that any of the maps has, in order of appearance.
func Keys(maps ...*tree.Node) []string {
	var keys []string
	for _, m := range maps {
		for _, f := range m.Fields() {
			if !slices.Contains(keys, f.Key) {
				keys = append(keys, f.Key)
			}
		}
	}
	return keys
}
