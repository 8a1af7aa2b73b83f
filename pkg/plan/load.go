package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/wire"
)

// planner holds one forecast's facts. Some are read on demand, in the middle of evaluating
// a template, so it carries the context and keeps the first error.
type planner struct {
	ctx context.Context
	aws *live.Client
	err error

	stack       live.Stack // zero for a stack that does not exist yet
	resources   map[string]live.Resource
	services    map[string]*live.Service // the ACTIVE ones, by logical id
	events      *live.Events
	exports     map[string]string
	tags        map[string]string // nil if they stay
	tagsChange  bool
	unreadable  string // why the planned template cannot be known at all
	deployed    *template.Scope
	planned     *template.Scope
	changes     map[string]*change
	forecasts   []*forecast
	definitions map[string]*tree.Node
	unplaceable map[constraint]string
}

func (p *planner) load(deploy Deploy) error {
	t, err := template.Parse(deploy.Template)
	if err != nil {
		return err
	}
	deployed, err := p.readStack(deploy.Stack)
	if err != nil {
		return err
	}
	p.tags, p.tagsChange = deploy.Tags, deploy.Tags != nil && !maps.Equal(deploy.Tags, p.stack.Tags)
	before, after, err := p.parameters(deploy, deployed, t)
	if err != nil {
		return err
	}
	p.deployed = template.NewScope(deployed, before, deployedWorld{p})
	if t, err = p.transform(t, after); err != nil {
		return err
	}
	p.planned = template.NewScope(t, after, plannedWorld{deployedWorld{p}})
	if _, err := t.Waves(); err != nil {
		return err
	}
	return p.readServices()
}

// readStack returns the deployed template, which is empty for a stack yet to be created.
func (p *planner) readStack(name string) (deployed *template.Template, err error) {
	p.stack, err = p.aws.Stack(p.ctx, name)
	switch {
	case errors.Is(err, live.ErrNoStack), p.stack.Status == "REVIEW_IN_PROGRESS", p.stack.Status == "ROLLBACK_COMPLETE":
		p.stack = live.Stack{}
		return template.New(tree.Pair("Resources", tree.NewMap()))
	case err != nil:
		return nil, err
	case strings.HasSuffix(p.stack.Status, "_IN_PROGRESS"):
		return nil, fmt.Errorf("stack %s is in %s; plan again when it is at rest", name, p.stack.Status)
	}
	p.events = p.aws.Events(p.stack.ID)
	err = live.Together(p.ctx,
		func(ctx context.Context) (err error) {
			deployed, err = p.aws.Template(ctx, p.stack.ID)
			return err
		},
		func(ctx context.Context) (err error) {
			p.resources, err = p.aws.Resources(ctx, p.stack.ID)
			return err
		})
	return deployed, err
}

// transform runs the macros that can run here. SAM's leaves services as they are.
func (p *planner) transform(t *template.Template, values map[string]*tree.Node) (_ *template.Template, err error) {
	for _, name := range t.Transforms() {
		switch name {
		case template.ServerlessTransform:
		case template.LanguageTransform:
			t, err = template.NewScope(t, values, deployedWorld{p}).ExpandLoops()
		case template.HeadcountTransform:
			t, err = t.Through(wire.Macro{}.Invoke, "the next deploy")
		default:
			p.unreadable = "the transform " + name + " runs only inside CloudFormation"
		}
		if err != nil {
			return nil, fmt.Errorf("transform %s: %w", name, err)
		}
	}
	return t, nil
}

func (p *planner) readServices() error {
	addresses := map[string]live.Address{}
	var all []live.Address
	for _, r := range p.deployed.OfType(template.ServiceType) {
		if !p.isDeployed(r.ID) {
			continue
		}
		address := live.AddressOf(p.resources[r.ID].PhysicalID)
		if address.Cluster == "" { // a short ARN
			cluster := p.deployed.Eval(r.Properties).Get("Cluster")
			if !template.Resolved(cluster) {
				continue
			}
			address.Cluster = cmp.Or(service.Name(cluster.Text()), "default")
		}
		addresses[r.ID], all = address, append(all, address)
	}
	found, err := p.aws.Services(p.ctx, all)
	p.services = map[string]*live.Service{}
	for id, address := range addresses {
		p.services[id] = found[address]
	}
	return err
}

func (p *planner) isDeployed(logicalID string) bool {
	r := p.resources[logicalID]
	return r.PhysicalID != "" && r.Status != "DELETE_COMPLETE"
}

// note keeps the error of a read made on demand.
func (p *planner) note(err error) { p.err = cmp.Or(p.err, err) }
