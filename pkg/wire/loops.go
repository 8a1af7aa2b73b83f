package wire

import (
	"fmt"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// reportLoop speaks up for a service or a target that is hidden in an unexpanded Fn::ForEach.
func (w *wirer) reportLoop(loop *template.Resource) error {
	if !holdsService(loop) {
		return nil
	}
	message := fmt.Sprintf("this loop holds a service or its scalable target and has not been expanded; use the macro, listed after the expansion: Transform: [%s, %s]",
		template.LanguageTransform, template.HeadcountTransform)
	if w.isMacro() {
		return fmt.Errorf("%s: %s", loop.ID, message)
	}
	w.warn(loop.ID, "left alone: "+message)
	return nil
}

func holdsService(loop *template.Resource) bool {
	return loop.Node.Contains(func(n *tree.Node) bool {
		resourceType := n.Get("Type").Text()
		isTarget := resourceType == template.TargetType && ecsconfig.ScalesService(n.Get("Properties"))
		return isTarget || resourceType == template.ServiceType
	})
}
