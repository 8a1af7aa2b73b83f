package template

import (
	"math"
	"regexp"
	"strconv"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// decimal leaves out what else ParseFloat takes, such as Inf and 0x1p4.
var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// Number reads a whole number that fits AWS's 32 bits, and returns nil for any other value.
// Tools write one in many ways: 3, "3", 3.0, 3e0, 03 and +3 are all 3.
func Number(value *tree.Node) *int {
	if !decimal.MatchString(value.Text()) {
		return nil
	}
	n, err := strconv.ParseFloat(value.Text(), 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		return nil
	}
	return new(int(n))
}

// SameValue is tree.Equal, except that two spellings of one whole number are the same.
func SameValue(a, b *tree.Node) bool {
	if Number(a) != nil && Number(b) != nil {
		return *Number(a) == *Number(b)
	}
	return tree.Equal(a, b)
}
