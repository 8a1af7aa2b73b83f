package plan

import (
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

const severe, warning = "error", "warning"

// checks are the findings, in the order in which they are shown. Their codes are stable.
var checks = []struct {
	code, severity string
	find           func(*planner, *forecast) []string
}{
	{"count-reset", severe, (*planner).countReset},
	{"name-collision", severe, (*planner).nameCollision},
	{"stale-copy", severe, (*planner).staleCopy},
	{"unplaceable", severe, (*planner).unplaceableTasks},
	{"replacement-drop", warning, (*planner).replacementDrop},
	{"unguarded-rollback", warning, (*planner).unguardedRollback},
	{"likely-rename", warning, (*planner).likelyRename},
	{"equivalent-edit", warning, (*planner).equivalentEdit},
	{"drift", warning, (*planner).drift},
	{"stopped", warning, (*planner).stopped},
}

func say(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

func (p *planner) countReset(f *forecast) []string {
	if !f.updates() || f.sent() == nil || *f.sent() >= f.live.Desired {
		return nil
	}
	remedy := "wire the service (headcount wire), or leave DesiredCount out"
	if p.countSource(f) != nil {
		remedy = "that is the stored count, so see the other findings for why it is resent"
	}
	return say("the update will set the count from %d to %d; %s", f.live.Desired, *f.sent(), remedy)
}

func (p *planner) nameCollision(f *forecast) []string {
	if f.Action != Create && f.Action != Replace {
		return nil
	}
	for _, other := range p.forecasts {
		if other.live != nil && f.after.Get("ServiceName") != nil && (other.live.Address == address(f.after) || address(other.before) == address(f.after)) {
			return say("the new service is created while %s still holds the name %s in cluster %s, so the deploy will fail; change ServiceName, or leave it out",
				other.LogicalID, other.live.Name, other.live.Cluster)
		}
	}
	return nil
}

// countSource returns the Custom::DesiredCount that the service's count will come from, if any.
func (p *planner) countSource(f *forecast) *template.Resource {
	if f.helper == nil || f.helper.Type != wiring.AttributeType {
		return nil
	}
	desired := p.planned.Resource(f.LogicalID).Properties.Get("DesiredCount")
	if !slices.Contains(template.References(p.planned.Branch(desired)), f.helper.ID) {
		return nil
	}
	return f.helper
}

func (p *planner) staleCopy(f *forecast) []string {
	helper := p.countSource(f)
	if helper == nil || !f.redeploys() || p.change(helper).edit.Possible() {
		return nil
	}
	remedy := "bring its Service up to date (headcount wire -w)"
	if !f.edit.Certain {
		remedy = "give its Refresh a new value"
	}
	return say("the service changes but %s does not run, so its old answer is used again; %s", helper.ID, remedy)
}

func (p *planner) replacementDrop(f *forecast) []string {
	outgoing, verb := f.live, "starts"
	switch f.Action {
	case Create:
		outgoing = p.largest(p.predecessors(f))
		if like := p.renamedFrom(f); outgoing == nil && like != nil {
			outgoing = like.live
		}
	case MaybeReplace:
		verb = "would start"
	case Replace:
	default:
		return nil
	}
	if outgoing == nil || f.newCount == nil || *f.newCount >= outgoing.Desired {
		return nil
	}
	return say("the new service %s at %d, where the old one has %d; wiring with OnReplacement: Live keeps the count, up to MaxCapacity", verb, *f.newCount, outgoing.Desired)
}

func (p *planner) unguardedRollback(f *forecast) []string {
	stored := number(f.before.Get("DesiredCount"))
	if !f.updates() || stored == nil || *stored >= f.live.Desired {
		return nil
	}
	// The guard runs in the rollback of a Custom::DesiredCount that this deploy updates.
	if f.helper != nil && f.helper.Type == wiring.AttributeType && p.change(f.helper).before != nil && p.change(f.helper).edit.Possible() {
		return nil
	}
	remedy := "to be safe, wire the service or leave its count out, in a deploy that changes nothing else"
	if p.countSource(f) != nil && p.change(f.helper).before != nil {
		remedy = "the guard needs " + f.helper.ID + " to run"
	}
	return say("if this deploy fails, the rollback will set the count from %d to %d, and nothing will restore it; %s", f.live.Desired, *stored, remedy)
}

// staysPut lists the properties whose update starts no new tasks.
var staysPut = []string{
	"DeploymentConfiguration", "DesiredCount", "EnableECSManagedTags", "EnableExecuteCommand", "HealthCheckGracePeriodSeconds", "PropagateTags", "Tags",
}

func (p *planner) equivalentEdit(f *forecast) (messages []string) {
	if !f.redeploys() {
		return nil
	}
	for _, key := range f.edited {
		if !slices.Contains(staysPut, key) && service.Same(key, f.before, f.after) {
			messages = append(messages, "the edit of "+key+" means the same to ECS, yet may roll or replace the service; keep the old spelling")
		}
	}
	if definition := taskDefinitionOf(p.planned, f.LogicalID); definition != nil {
		c := p.change(definition)
		if c.before != nil && c.replacement.Certain && slices.Contains(f.edited, "TaskDefinition") && service.SameTask(c.before, c.after) {
			messages = append(messages, "the edit of "+definition.ID+" means the same to ECS, yet makes a new revision and rolls every task; keep the old spelling")
		}
	}
	return messages
}

func (p *planner) stopped(f *forecast) []string {
	if f.Action == None || f.Action == Delete || f.CountAfter == nil || *f.CountAfter > 0 {
		return nil
	}
	return say("the deploy will succeed with no tasks, so nothing checks that they can start; if that is not meant, give the service a count or a minimum")
}
