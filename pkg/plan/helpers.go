package plan

import (
	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// This file gives Headcount's own resources the facts that the Lambda would observe.

// answer is the DesiredCount of a Custom::DesiredCount that runs, or may.
func (p *planner) answer(helper *template.Resource, c *change) *tree.Node {
	if !c.edit.Certain {
		return template.Doubtful.Value("%s", c.edit.Doubt)
	}
	settings, doubt := p.settings(helper)
	if r := p.planned.Resource(settings.ServiceLogicalID); doubt == nil && (r == nil || r.Type != template.ServiceType) {
		return template.Invalid.Value("%s will fail: %s is not a service of the template", helper.ID, settings.ServiceLogicalID)
	}
	old, _ := wiring.ParseSettings(helper.Type, c.before)
	var f count.Facts
	outgoing := p.services[settings.ServiceLogicalID]
	if f.Live = outgoing.Count(); outgoing == nil {
		outgoing = p.largest(settings.Predecessors(old))
		f.Predecessor = outgoing.Count()
	} else if c.before != nil {
		f.ReplacedBy = service.ReplacedBy(old.Service, settings.Service, outgoing.Properties)
		f.Spare = settings.Service != nil && tree.Equal(old.Service, settings.Service) && service.RunsOtherTask(settings.Service, outgoing.Properties)
	}
	if f.Spare && !service.LacksStackTag(p.tags, settings.Service, p.stack.Tags) {
		f.Stored = p.storedCount(settings.ServiceLogicalID)
	}
	if f.Live == nil || f.ReplacedBy != "" {
		f.LiveMinimum = p.minimum(settings, outgoing)
	}
	// An update needs none of the settings that might be unknown.
	decision := count.Decide(settings.Settings, f)
	if doubt != nil && (decision.Action != count.Update || template.Unknowns(doubt)[0].Kind == template.Invalid) {
		return doubt
	}
	return tree.Int(decision.Count)
}

// settings returns a helper's planned settings, and an Unknown if some cannot be used.
func (p *planner) settings(helper *template.Resource) (wiring.Settings, *tree.Node) {
	properties := p.change(helper).after
	if helper.Type == wiring.HandoffType {
		properties = properties.With("ServiceArn", tree.String("arn:aws:ecs:::service/planned"))
	}
	settings, err := wiring.ParseSettings(helper.Type, properties)
	if err == nil {
		return settings, nil
	}
	if unknowns := template.Unknowns(properties.With("Service", nil).With("Cluster", nil)); unknowns != nil {
		return settings, template.Doubtful.Value("%s", unknowns[0].What)
	}
	if !template.Resolved(properties.With("Service", nil)) {
		return settings, template.Doubtful.Value("%s has a dynamic reference", helper.ID)
	}
	return settings, template.Invalid.Value("%s will fail: %v", helper.ID, err)
}

// handOff returns the count at which a handoff leaves a service that starts at start.
func (p *planner) handOff(f *forecast, start int) *tree.Node {
	settings, doubt := p.settings(f.helper)
	if doubt != nil {
		return doubt
	}
	outgoing := p.largest(append(p.predecessors(f), f.LogicalID))
	return tree.Int(count.Handoff(settings.Settings, count.Facts{Predecessor: outgoing.Count(), LiveMinimum: p.minimum(settings, outgoing)}, start).Count)
}

// predecessors returns the logical ids that a service's helper will take over from.
func (p *planner) predecessors(f *forecast) []string {
	if f.helper == nil {
		return nil
	}
	settings, _ := p.settings(f.helper)
	var old wiring.Settings
	if deployed := p.deployed.Resource(f.helper.ID); deployed != nil {
		old.ServiceLogicalID = wiring.ServiceOf(deployed)
	}
	return settings.Predecessors(old)
}

func (p *planner) largest(logicalIDs []string) (largest *live.Service) {
	for _, id := range logicalIDs {
		largest = live.Largest(largest, p.services[id])
	}
	return largest
}

func (p *planner) minimum(settings wiring.Settings, outgoing *live.Service) *int {
	if outgoing == nil || settings.OnReplacement != count.Minimum || p.err != nil {
		return nil
	}
	minimum, err := p.aws.Minimum(p.ctx, outgoing.Address)
	p.note(err)
	return minimum
}
