package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Difference is how a value compares with the deployed one. The zero value is "the same".
type Difference struct {
	Certain bool
	Doubt   string // if not Certain: why it may differ all the same
}

// Possible reports whether the value differs or may.
func (d Difference) Possible() bool { return d.Certain || d.Doubt != "" }

// Or returns the stronger of two differences.
func (d Difference) Or(other Difference) Difference {
	if other.Certain || !d.Possible() {
		return other
	}
	return d
}

// Compare tells whether two evaluated values differ, as far as their unknowns let it.
func Compare(deployed, planned *tree.Node) Difference {
	before, wasChoice := choiceOf(deployed)
	after, isChoice := choiceOf(planned)
	switch {
	case wasChoice && isChoice && !Compare(before.condition, after.condition).Possible():
		return either(after, Compare(before.whenTrue, after.whenTrue), Compare(before.whenFalse, after.whenFalse))
	case isChoice:
		return either(after, Compare(deployed, after.whenTrue), Compare(deployed, after.whenFalse))
	case wasChoice:
		return either(before, Compare(before.whenTrue, planned), Compare(before.whenFalse, planned))
	case deployed.Kind() == tree.Unknown || planned.Kind() == tree.Unknown:
		return compareUnknown(deployed, planned)
	case deployed.Kind() != planned.Kind():
		return Difference{Certain: true}
	case deployed.Kind() == tree.List:
		return compareLists(deployed, planned)
	case deployed.Kind() == tree.Map:
		var d Difference
		for _, key := range Keys(deployed, planned) {
			d = d.Or(Compare(deployed.Get(key), planned.Get(key)))
		}
		return d
	}
	return Difference{Certain: deployed.Text() != planned.Text()}
}

// either is the difference where only one of two holds, and nobody knows which.
func either(c choice, a, b Difference) Difference {
	if a == b {
		return a
	}
	return Difference{Doubt: cmp.Or(a.Doubt, b.Doubt, Why(c.condition))}
}

func compareLists(deployed, planned *tree.Node) Difference {
	d := Difference{Certain: len(deployed.Items()) != len(planned.Items())}
	for i, item := range deployed.Items() {
		d = d.Or(Compare(item, planned.Item(i)))
	}
	// An item that may turn out to be AWS::NoValue moves those after it.
	for _, item := range slices.Concat(planned.Items(), deployed.Items()) {
		mayVanish := slices.Contains(Outcomes(item), nil)
		if d.Certain && mayVanish && !holdsNewItem(deployed, planned) {
			return Difference{Doubt: Why(item)}
		}
	}
	return d
}

// holdsNewItem reports whether the planned list certainly has an item that the deployed one lacks.
func holdsNewItem(deployed, planned *tree.Node) bool {
	return slices.ContainsFunc(planned.Items(), func(item *tree.Node) bool {
		mayMatch := func(old *tree.Node) bool { return !Compare(old, item).Certain }
		return !slices.Contains(Outcomes(item), nil) && !slices.ContainsFunc(deployed.Items(), mayMatch)
	})
}

// compareUnknown compares two values of which one or both are unknown, and neither is a choice.
func compareUnknown(deployed, planned *tree.Node) Difference {
	both := tree.NewList(planned, deployed)
	_, doubtful := Cause(both, Doubtful)
	switch {
	case IsFresh(planned):
		return Difference{Certain: true}
	case tree.Equal(deployed, planned) && !doubtful:
		return Difference{}
	case mayBeNoValue(deployed) || mayBeNoValue(planned):
		return Difference{Doubt: Why(both)}
	case deployed == nil || planned == nil || textsConflict(deployed, planned):
		return Difference{Certain: true}
	}
	before := pendingOf(deployed)
	after := pendingOf(planned)
	if before.function == after.function && after.function != concatenation && keepsWholeArgument(after.function) {
		return Compare(before.argument, after.argument)
	}
	return Difference{Doubt: Why(both)}
}

// mayBeNoValue reports whether an unknown is picked from among values, so that it may be none.
func mayBeNoValue(n *tree.Node) bool {
	return slices.Contains([]string{partFunction, "Fn::Select", "Fn::FindInMap"}, pendingOf(n).function)
}

// textsConflict reports whether two texts differ whatever their unknown stretches hold.
func textsConflict(a, b *tree.Node) bool {
	left := Parts(a)
	right := Parts(b)
	isSame := func(x, y *tree.Node) bool {
		_, doubtful := Cause(x, Doubtful)
		return tree.Equal(x, y) && !doubtful
	}
	for len(left) > 0 && len(right) > 0 && isSame(left[0], right[0]) {
		left = left[1:]
		right = right[1:]
	}
	for len(left) > 0 && len(right) > 0 && isSame(last(left), last(right)) {
		left = left[:len(left)-1]
		right = right[:len(right)-1]
	}
	if len(left) == 0 || len(right) == 0 {
		return slices.ContainsFunc(slices.Concat(left, right), func(part *tree.Node) bool { return part.Text() != "" })
	}
	if Known(tree.NewList(slices.Concat(left, right)...)) {
		return true
	}
	agree := func(has func(s, affix string) bool, x, y *tree.Node) bool {
		return has(x.Text(), y.Text()) || has(y.Text(), x.Text())
	}
	return !agree(strings.HasPrefix, left[0], right[0]) || !agree(strings.HasSuffix, last(left), last(right))
}

func last(parts []*tree.Node) *tree.Node { return parts[len(parts)-1] }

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
