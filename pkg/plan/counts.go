package plan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// forecastCount works out the count under each outcome that the action allows. It is known
// where they all agree.
func (p *planner) forecastCount(f *forecast, targets map[string][]*change) {
	if service.IsDaemon(f.after) || p.unreadable != "" {
		if f.Action == None || f.Action == Update {
			f.CountAfter = f.LiveCount
		}
		return
	}
	target := p.targetOf(f, targets)
	kept := template.Doubtful.Value("the service was not found active in ECS")
	if f.live != nil {
		kept = tree.Int(f.live.Desired)
	}
	updated := cmp.Or(f.after.Get("DesiredCount"), kept)
	if target != nil && target.edit.Certain {
		kept, updated = inRange(kept, target), inRange(updated, target)
	}
	var outcomes []*tree.Node
	if f.replacement.Possible() {
		outcomes = append(outcomes, p.startingCount(f, target))
		f.newCount = number(outcomes[0])
	}
	if !f.replacement.Certain && f.Action != None {
		outcomes = append(outcomes, updated)
	}
	if f.Action == None || f.Action == Unknown && !f.changes {
		outcomes = append(outcomes, kept)
	}
	for _, outcome := range outcomes {
		if unknowns := template.Unknowns(outcome); unknowns != nil && f.Action != Unknown {
			f.Reason = strings.TrimPrefix(f.Reason+"; its count is not known: "+unknowns[0].What, "; ")
			return
		}
		if !tree.Equal(outcome, outcomes[0]) {
			return
		}
	}
	if _, doubt := p.exists(p.planned.Resource(f.LogicalID)); doubt == "" {
		f.CountAfter = number(outcomes[0])
	}
}

// startingCount is the count of a new service, once any handoff and target have acted.
func (p *planner) startingCount(f *forecast, target *change) *tree.Node {
	start := cmp.Or(f.after.Get("DesiredCount"), tree.Int(1))
	if n := number(start); n != nil && f.helper != nil && f.helper.Type == wiring.HandoffType {
		start = p.handOff(f, *n)
	}
	if target == nil {
		return start
	}
	return inRange(start, target)
}

// inRange is what registering a scalable target does to a count.
func inRange(n *tree.Node, target *change) *tree.Node {
	values := []*tree.Node{n, target.after.Get("MinCapacity"), target.after.Get("MaxCapacity")}
	for _, value := range values {
		if number(value) == nil {
			return cmp.Or(value, template.Invalid.Value("its scalable target lacks a bound"))
		}
	}
	return tree.Int(min(max(*number(values[0]), *number(values[1])), *number(values[2])))
}

// targetsByName indexes the planned scalable targets by the name of the service.
func (p *planner) targetsByName() map[string][]*change {
	targets := map[string][]*change{}
	for _, r := range p.existing(template.TargetType) {
		if c := p.change(r); c.after.Get("ServiceNamespace").Text() == "ecs" {
			name := nameIn(c.after.Get("ResourceId"))
			targets[name] = append(targets[name], c)
		}
	}
	return targets
}

func (p *planner) targetOf(f *forecast, targets map[string][]*change) *change {
	candidates := targets[nameIn(p.planned.Eval(template.GetAtt(f.LogicalID, "Name")))]
	for _, c := range candidates {
		if len(candidates) == 1 || strings.HasPrefix(c.after.Get("ResourceId").Text(), "service/"+address(f.after).Cluster+"/") {
			return c
		}
	}
	return nil
}

func number(n *tree.Node) *int {
	if value, err := strconv.Atoi(n.Text()); err == nil {
		return &value
	}
	return nil
}

func nameIn(id *tree.Node) string {
	pieces := template.Split(id, "/")
	return string(pieces[len(pieces)-1].JSON())
}
