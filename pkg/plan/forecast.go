package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// forecast is a Service, with what its findings are drawn from.
type forecast struct {
	Service
	*change
	live     *live.Service
	helper   *template.Resource // its planned Custom::DesiredCount or handoff
	changes  bool               // certainly, whatever the action
	newCount *int               // where it may be created or replaced: the new service's count
}

// forecastAll covers the planned services, then those that go.
func (p *planner) forecastAll() {
	helpers := map[string]*template.Resource{}
	for _, helper := range p.existing(wiring.AttributeType, wiring.HandoffType) {
		helpers[wiring.ServiceOf(helper)] = helper
	}
	targets := p.targetsByName()
	stays := map[string]bool{}
	for _, r := range p.existing(template.ServiceType) {
		f := p.newForecast(r.ID, p.change(r))
		f.helper, stays[r.ID] = helpers[r.ID], true
		f.Action, f.Reason = p.action(r, f)
		f.changes = (f.edit.Certain || p.tagsChange) && p.unreadable == ""
		p.forecastCount(f, targets)
		if sent := f.sent(); f.Action == Unknown && !f.changes && f.live != nil && sent != nil && *sent < f.live.Desired {
			f.Reason += fmt.Sprintf("; an update would set the count to %d", *sent)
		}
	}
	for _, r := range p.deployed.OfType(template.ServiceType) {
		if p.isDeployed(r.ID) && !stays[r.ID] {
			p.forecastRemoval(r)
		}
	}
}

func (p *planner) newForecast(id string, c *change) *forecast {
	f := &forecast{Service: Service{LogicalID: id, LiveCount: p.services[id].Count()}, change: c, live: p.services[id]}
	p.forecasts = append(p.forecasts, f)
	return f
}

func (p *planner) action(r *template.Resource, f *forecast) (Action, string) {
	_, doubt := p.exists(r)
	invalid := slices.DeleteFunc(template.Unknowns(f.after), func(u template.Unknown) bool { return u.Kind != template.Invalid })
	switch edited := strings.Join(f.edited, ", "); {
	case p.unreadable != "" || doubt != "":
		return Unknown, cmp.Or(p.unreadable, doubt)
	case f.before == nil:
		return Create, ""
	case !f.edit.Possible() && !p.tagsChange:
		return None, ""
	case len(invalid) > 0:
		return Unknown, invalid[0].What
	case f.replacement.Certain:
		return Replace, "changes " + edited
	case f.debatable != "":
		reason := "changes " + edited + "; AWS does not say whether this edit of " + f.debatable + " replaces a service"
		if f.after.Get("ServiceName") != nil {
			reason += ", which would fail on its fixed name"
		}
		return MaybeReplace, reason
	case f.replacement.Doubt != "":
		return Unknown, f.replacement.Doubt
	case f.live == nil:
		return Unknown, "the stack's service was not found active in ECS"
	case f.edit.Certain:
		return Update, "changes " + edited
	case p.tagsChange:
		return Update, "changes the stack's tags"
	}
	return Unknown, f.edit.Doubt
}

func (p *planner) forecastRemoval(r *template.Resource) {
	f := p.newForecast(r.ID, &change{before: p.deployed.Eval(r.Properties)})
	generated := p.planned.Root.Get("Resources", "Fn::Transform") != nil || slices.ContainsFunc(p.planned.Resources, func(other *template.Resource) bool {
		return strings.HasSuffix(other.Type, "::MODULE") && strings.HasPrefix(r.ID, other.ID)
	})
	switch policy := p.deployed.Eval(r.Node.Get("DeletionPolicy")).Text(); {
	case p.unreadable != "" || generated && p.planned.Resource(r.ID) == nil:
		f.Action, f.Reason = Unknown, cmp.Or(p.unreadable, "a module or Fn::Transform may still declare it")
	case strings.HasPrefix(policy, "Retain"):
		f.Action, f.Reason, f.CountAfter = Delete, "leaves the stack, and its DeletionPolicy keeps it running", f.LiveCount
	default:
		f.Action, f.CountAfter = Delete, new(0)
	}
}

// sent returns the DesiredCount that CloudFormation passes to ECS, if it is given and known.
func (f *forecast) sent() *int { return number(f.after.Get("DesiredCount")) }

// updates reports whether the running service certainly changes, and may do so in place.
func (f *forecast) updates() bool { return f.live != nil && f.changes && !f.replacement.Certain }

// redeploys reports whether the service is updated or replaced.
func (f *forecast) redeploys() bool { return f.updates() || f.Action == Replace }

// address returns where a service with these properties is, if they fix its name.
func address(properties *tree.Node) live.Address {
	return live.Address{Cluster: cmp.Or(service.Name(properties.Get("Cluster").Text()), "default"), Name: properties.Get("ServiceName").Text()}
}
