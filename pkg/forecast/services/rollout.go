package services

import (
	"cmp"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// Rollout is how ECS exchanges a service's tasks, once the deploy has sent it its settings.
type Rollout struct {
	Minimum, Maximum *int // the percentages; nil where one is not known
	Rebalances       bool // AvailabilityZoneRebalancing is certainly on

	MayStart  bool // the deploy may start a rolling update of tasks that run
	MayDouble bool // or a blue/green one, which starts every new task before it stops an old one
	IsCertain bool // it does, at that count
	Tasks     int  // the desired count while it runs
}

var percentages = []string{"MinimumHealthyPercent", "MaximumPercent"}

func (r *Service) rollout() Rollout {
	minimum, maximum := 100, 200
	if r.Daemon {
		minimum, maximum = 0, 100
	}
	rollout := Rollout{
		Minimum:    template.Number(cmp.Or(r.inEffect("DeploymentConfiguration", "MinimumHealthyPercent"), tree.Int(minimum))),
		Maximum:    template.Number(cmp.Or(r.inEffect("DeploymentConfiguration", "MaximumPercent"), tree.Int(maximum))),
		Rebalances: r.inEffect("AvailabilityZoneRebalancing").Text() == "ENABLED",
	}
	if !r.MayUpdate() || !r.IsRunning() {
		return rollout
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
	counts := r.countsAfterUpdate()
	rollout.MayStart = start.Possible() && r.MayRoll()
	rollout.MayDouble = start.Possible() && !r.MayRoll()
	rollout.IsCertain = start.Certain && len(counts) == 1 && template.Number(counts[0]) != nil && !r.Replacement.Possible()
	rollout.Tasks = *cmp.Or(LowestOf(counts), r.LiveCount)
	return rollout
}

// MayRoll reports whether the service is released by rolling updates, or may be.
func (r *Service) MayRoll() bool {
	mayBe := func(value *tree.Node, text string) bool { return cmp.Or(value.Text(), text) == text }
	return mayBe(r.After.Get("DeploymentController", "Type"), "ECS") && mayBe(r.inEffect("DeploymentConfiguration", "Strategy"), "ROLLING")
}

// inEffect returns a setting that an update leaves as it is, unless the template states it. The live
// value also stands for one that is hidden and unchanged.
func (r *Service) inEffect(path ...string) *tree.Node {
	planned := template.At(r.After, path...)
	isKept := !template.Known(planned) && !r.Properties[path[0]].Possible()
	if r.Live.Service != nil && !r.Replacement.Certain && (planned == nil || isKept) {
		return r.Live.Service.Properties.Get(path...)
	}
	return planned
}
