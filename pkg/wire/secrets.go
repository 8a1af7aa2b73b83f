package wire

import (
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// withoutSecrets leaves out each value that holds a secure dynamic reference, which
// CloudFormation does not support in a custom resource.
func withoutSecrets(n *tree.Node) *tree.Node {
	isSecure := func(inner *tree.Node) bool {
		return strings.Count(inner.Text(), "{{resolve:") > strings.Count(inner.Text(), "{{resolve:ssm:")
	}
	if !n.Contains(isSecure) {
		return n
	}
	return mapBranches(n, func(branch *tree.Node) *tree.Node {
		if function, _ := branch.Call(); (function != "" || branch.Kind() == tree.Scalar) && branch.Contains(isSecure) {
			return nil
		}
		return branch.Rewrite(func(_ string, child *tree.Node) *tree.Node { return withoutSecrets(child) })
	})
}
