package services

import (
	"cmp"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file holds what a service's settings would do in other deploys than the one at hand.

// SettingsBefore returns those of the deployed Headcount resource of a service whose WiringBefore is wired.
func (r *Service) SettingsBefore() schema.Settings {
	before := r.stack.Before
	deployed := match.Of(before, before.Resource(r.LogicalID)).CustomResource
	settings, _ := schema.ParseSettings(deployed.Type, knownSettings(r.stack.EvalBefore(deployed.Properties))) // the good ones will do
	return settings
}

// StartUnderLive returns the count at which a wired service would be made, had it OnReplacement: Live. It is nil if that is not known.
func (r *Service) StartUnderLive() *int {
	if !r.Planned.Wiring.IsWired() || !r.Planned.CustomResource.MayRun() {
		return nil
	}
	trial := *r.Planned.CustomResource
	trial.Request.Settings.OnReplacement = count.Live
	if r.Planned.Wiring == match.Handoff {
		return r.onceScaled(trial.handOff(r, tree.Int(1), true))
	}
	trial.observeAttribute()
	return r.onceScaled(trial.answer)
}

// ReplacementCount returns the count that a replacement of the running service would start at, or nil if that is not known.
func (r *Service) ReplacementCount() *int {
	if !r.IsForeseen || r.Live.Service == nil {
		return nil
	}
	start := cmp.Or(r.Counts.Planned, tree.Int(1))
	if !r.Planned.Wiring.IsWired() {
		return r.onceScaled(start)
	}
	if r.Planned.CustomResource.Failure != "" || r.Planned.CustomResource.doubtAboutCount(count.Replace) != nil {
		return nil
	}
	facts := count.Facts{Predecessor: &r.Live.Service.Desired}
	if r.Live.Range != nil {
		facts.LiveMinimum = &r.Live.Range.Min
	}
	tasks := count.Decide(r.Planned.CustomResource.Request.Settings.Settings, facts).Count
	if r.Planned.Wiring == match.Handoff {
		tasks = max(tasks, 1)
	}
	return r.onceScaled(tree.Int(tasks))
}

// onceScaled returns a new service's count once its scalable target has acted, or nil.
func (r *Service) onceScaled(tasks *tree.Node) *int {
	if r.Scaling.Target == nil {
		return template.Number(tasks)
	}
	return template.Number(r.Scaling.Target.inRange(tasks))
}
