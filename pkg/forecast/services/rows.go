package services

import (
	"cmp"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file starts each service's row: what is live, what is planned, and the action between them.

// Why a service that the stack holds has no live count.
const (
	Unplaced  = "its ARN names no cluster, and its Cluster is not known"
	notActive = "the stack's service is not active in ECS"
)

// servicesOf returns the stack's planned services, then those that go.
func (f *Forecast) servicesOf(stack *Stack) []*Service {
	s := stack.stack
	var rows []*Service
	for _, declared := range s.Existing(template.ServiceType, template.ExpressType) {
		rows = append(rows, f.plannedRow(stack, declared))
	}
	for _, old := range s.Leaving(template.ServiceType, template.ExpressType) {
		rows = append(rows, leavingRow(stack, old))
	}
	for _, written := range s.Unplanned(template.ServiceType, template.ExpressType) {
		if !s.Deployed.Has(written.ID) {
			r := newRow(stack, written, &changes.Change{})
			r.set(Unknown, s.Unseen)
			rows = append(rows, r)
		}
	}
	return rows
}

func newRow(stack *Stack, resource *template.Resource, changed *changes.Change) *Service {
	s := stack.stack
	r := &Service{
		Stack:     stack,
		LogicalID: resource.ID,
		Path:      s.Name(resource.ID),
		Construct: resource.ConstructPath(),
		Express:   resource.Type == template.ExpressType,
		Live:      liveSide(s, resource),
		Change:    changed,
		stack:     s,
	}
	r.LiveCount = r.Live.Service.Count()
	return r
}

func liveSide(s *changes.Stack, resource *template.Resource) Live {
	if !s.Deployed.Has(resource.ID) {
		return Live{}
	}
	live := Live{ARN: s.Deployed.Resources[resource.ID].PhysicalID}
	if resource.Type == template.ExpressType {
		return live
	}
	if deployed := s.Before.Resource(resource.ID); deployed != nil {
		live.Wiring = match.Of(s.Before, deployed).Mode
	}
	address, isPlaced := addressOf(s, resource.ID)
	if !isPlaced {
		return live
	}
	var serviceErr, rangeErr error
	live.Cluster = address.Cluster
	live.Service, serviceErr = s.App.Snapshot.Services.Get(address)
	live.Range, rangeErr = s.App.Snapshot.Ranges.Get(address)
	live.IsGone = live.Service == nil && serviceErr == nil
	s.Fail(cmp.Or(serviceErr, rangeErr))
	return live
}

// addressOf returns where a deployed service is, if that can be told.
func addressOf(s *changes.Stack, logicalID string) (address awsclient.Address, isPlaced bool) {
	address = awsclient.AddressOf(s.Deployed.Resources[logicalID].PhysicalID)
	declared := s.Before.Resource(logicalID)
	if address.Cluster == "" && declared != nil { // a short ARN
		address.Cluster = ClusterOf(s.EvalBefore(changes.WithoutCount(s.Before, declared))).Text()
	}
	return address, address.Cluster != ""
}

// ClusterOf returns the name of the cluster in a service's evaluated properties.
func ClusterOf(properties *tree.Node) *tree.Node {
	cluster := template.At(properties, "Cluster")
	if template.Known(cluster) {
		return tree.String(ecsconfig.ResourceIDOf(cluster.Text(), "").Cluster)
	}
	pieces := template.Split(cluster, "/")
	return pieces[len(pieces)-1]
}

func leavingRow(stack *Stack, old *template.Resource) *Service {
	s := stack.stack
	r := newRow(stack, old, &changes.Change{Before: s.EvalBefore(changes.WithoutCount(s.Before, old))})
	r.Planned.Doubt = s.MayStillDeclare(old.ID)
	r.Daemon = ecsconfig.IsDaemon(r.Before)
	r.retained = s.Retains(old)
	switch {
	case r.Planned.Doubt != "":
		r.set(Unknown, r.Planned.Doubt)
	case r.retained:
		r.set(Delete, "leaves the stack, and a DeletionPolicy keeps it running")
		r.CountAfter = r.LiveCount
	case s.After.Resource(old.ID) != nil:
		r.set(Delete, "its condition "+s.After.Resource(old.ID).Condition+" turns false")
		r.CountAfter = new(0)
	default:
		r.set(Delete, "is no longer in the template")
		r.CountAfter = new(0)
	}
	return r
}

func (f *Forecast) plannedRow(stack *Stack, declared *template.Resource) *Service {
	s := stack.stack
	r := newRow(stack, declared, s.Change(declared))
	r.Planned.Resource = declared
	r.Planned.Doubt = cmp.Or(s.Doubt, s.PresenceOf(declared).Doubt)
	r.Daemon = ecsconfig.IsDaemon(r.After)
	r.OutsideEdit = s.OutsideEdit(declared.ID)
	r.Update = r.Edit.Or(r.OutsideEdit)
	if r.Express {
		r.chooseExpressAction()
		return r
	}
	f.findWiring(r)
	if definition := taskDefinitionOf(s.After, r.LogicalID); definition != nil {
		r.Planned.Task = &Task{definition.ID, s.Change(definition)}
	}
	// Comparing the counts may cost a read of the stack's events.
	if !r.Update.Certain {
		r.Counts.Edit = r.countEdit()
		r.Update = r.Update.Or(r.Counts.Edit)
	}
	r.chooseAction()
	return r
}

func (f *Forecast) findWiring(r *Service) {
	s := r.stack
	wired := match.Of(s.After, r.Planned.Resource)
	r.Planned.Wiring = wired.Mode
	if wired.CustomResource != nil {
		r.Planned.CustomResource = f.customResource(s, wired.CustomResource)
	}
	for _, custom := range s.After.OfType(schema.AttributeType, schema.HandoffType) {
		if schema.ServiceOf(custom) == r.LogicalID && !s.Keeps(custom.ID) {
			r.Planned.SwitchedOff = custom
			return
		}
	}
}
