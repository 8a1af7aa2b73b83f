package sandbox

import (
	"fmt"
	"strconv"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// integer reads a property whose schema says integer. To JSON Schema that is any number with no
// fraction, and CloudFormation takes a number as text too.
func integer(value *tree.Node) (int, error) {
	number, err := strconv.ParseFloat(value.Text(), 64)
	if err != nil || number != float64(int32(number)) {
		return 0, fmt.Errorf("expected type: Integer, found: %s", value.JSON())
	}
	return int(number), nil
}
