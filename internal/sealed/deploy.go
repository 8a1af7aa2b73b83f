package sealed

import (
	"github.com/headcount/headcount/internal/hook"
	"github.com/headcount/headcount/pkg/cfn/cdkout"
)

// Deploy is what a plan.Deploy carries.
type Deploy struct {
	Outputs *cdkout.Outputs // for a stack of a CDK app
	Hook    *hook.Deploy    // from the gate, in place of everything else
}
