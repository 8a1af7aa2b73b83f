package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// Rollout is a rolling update, in which ECS exchanges the tasks of a running service.
type Rollout struct {
	IsCertain        bool
	Tasks            int  // the desired count while it runs
	Minimum, Maximum *int // the percentages; nil where one is not known
}

var percentages = []string{"MinimumHealthyPercent", "MaximumPercent"}

// rollout returns nil unless the deploy may start a rolling update.
func (r *Service) rollout() *Rollout {
	if !r.MayUpdate() || r.Daemon || !r.IsRunning() {
		return nil
	}
	var start template.Difference
	for key, difference := range r.Properties {
		if ecsconfig.MayRoll(key) && !slices.Contains(ecsconfig.Replacing[template.ServiceType], key) {
			start = start.Or(difference)
		}
	}
	// Any update sends the template's values again, and so may undo a release made outside the stack.
	if slices.ContainsFunc(r.drifted(), ecsconfig.MayRoll) {
		start = start.Or(r.Update)
	}
	mayBe := func(value *tree.Node, text string) bool { return cmp.Or(value.Text(), text) == text }
	isRolling := mayBe(r.After.Get("DeploymentController", "Type"), "ECS") && mayBe(r.deploymentSetting("Strategy"), "ROLLING")
	if !start.Possible() || !isRolling {
		return nil
	}
	counts := r.countsAfterUpdate()
	return &Rollout{
		IsCertain: start.Certain && len(counts) == 1 && Number(counts[0]) != nil && !r.Replacement.Possible(),
		Tasks:     *cmp.Or(LowestOf(counts), r.LiveCount),
		Minimum:   Number(cmp.Or(r.deploymentSetting("MinimumHealthyPercent"), tree.Int(100))),
		Maximum:   Number(cmp.Or(r.deploymentSetting("MaximumPercent"), tree.Int(200))),
	}
}

// deploymentSetting returns a value of DeploymentConfiguration. The live one stands for one that is
// left out, and for one that is hidden and unchanged.
func (r *Service) deploymentSetting(key string) *tree.Node {
	planned := template.At(r.After, "DeploymentConfiguration", key)
	isKept := !template.Known(planned) && !r.Properties["DeploymentConfiguration"].Possible()
	if planned == nil || isKept {
		return r.Live.Service.Properties.Get("DeploymentConfiguration", key)
	}
	return planned
}
