package wire

import (
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

const (
	dynamicReference = "{{resolve:"
	plainReference   = dynamicReference + "ssm:"
)

// withoutSecrets leaves out each value that holds a secure dynamic reference, which
// CloudFormation does not support in a custom resource.
func withoutSecrets(n *tree.Node) *tree.Node {
	if !n.Contains(isSecret) {
		return n
	}
	return mapBranches(n, func(branch *tree.Node) *tree.Node {
		isOneValue := isCall(branch) || branch.Kind() == tree.Scalar
		if isOneValue && branch.Contains(isSecret) {
			return nil
		}
		return branch.Rewrite(func(_ string, child *tree.Node) *tree.Node { return withoutSecrets(child) })
	})
}

func isSecret(n *tree.Node) bool {
	return strings.Count(n.Text(), dynamicReference) > strings.Count(n.Text(), plainReference)
}
