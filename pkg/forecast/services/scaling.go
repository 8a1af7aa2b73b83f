package services

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
)

// This file works out which services keep a scalable target.

// Scaling is how a service will be scaled after the deploy.
type Scaling struct {
	HasTarget    bool             // it will have a scalable target, declared here or elsewhere
	Target       *Target          // the planned one, or nil
	HasOwnTarget bool             // that one is in its own template, and is written to point at it
	Range        *awsclient.Range // nil if it has none that is known
}

// Owner is the deployed resource behind a live scalable target.
type Owner struct {
	Path    string
	Address awsclient.Address // of its service
	Doubt   string            // why it may stay, though the planned template lacks it

	stack    *changes.Stack
	resource *template.Resource
}

// ownerOf reports whether a target of the deployed template scales a service.
func ownerOf(s *changes.Stack, old *template.Resource) (holder Owner, found bool) {
	if !s.Deployed.Has(old.ID) {
		return Owner{}, false
	}
	resourceID, _, _ := strings.Cut(s.Deployed.Resources[old.ID].PhysicalID, "|")
	address, found := addressIn(resourceID)
	if !found {
		address, found = addressIn(s.EvalBefore(old.Properties.Get("ResourceId")).Text())
	}
	return Owner{Path: s.Name(old.ID), Address: address, Doubt: s.MayStillDeclare(old.ID), stack: s, resource: old}, found
}

// properties returns nil for the zero Owner.
func (o Owner) properties() *tree.Node {
	if o.resource == nil {
		return nil
	}
	return o.stack.LastOfTarget(o.resource)
}

// mayStay reports whether a target that no planned resource declares may stay registered.
func (o Owner) mayStay() bool {
	if o.stack.Keeps(o.resource.ID) {
		planned := o.stack.Change(o.stack.After.Resource(o.resource.ID))
		return !planned.Properties["ResourceId"].Certain
	}
	return o.Doubt != "" || o.stack.Retains(o.resource)
}

func (f *Forecast) forecastScaling(r *Service) {
	r.Scaling.HasOwnTarget = r.Scaling.Target != nil && r.Scaling.Target.stack == r.stack && slices.Contains(r.Scaling.Target.named, r.LogicalID)
	r.Scaling.HasTarget = r.Scaling.Target != nil || f.keepsLiveTarget(r)
	switch {
	case !r.Scaling.HasTarget:
	case r.Scaling.Target == nil || !r.Scaling.Target.Edit.Possible():
		r.Scaling.Range = r.Live.Range
	default:
		r.Scaling.Range = RangeOf(r.Scaling.Target.After)
	}
}

func (f *Forecast) keepsLiveTarget(r *Service) bool {
	if r.Live.Range == nil || r.Live.Service == nil || r.Replacement.Certain {
		return false
	}
	holder, isOurs := f.owners[r.Live.Service.Address]
	return !isOurs || holder.mayStay()
}

func (f *Forecast) findUnscaled() {
	for address, holder := range f.owners {
		// A planned service has its own row, and a deleted one needs no target.
		isCovered := slices.ContainsFunc(f.Services, func(r *Service) bool { return r.RunsAt(address) && !r.retained })
		isTakenOver := slices.ContainsFunc(f.Targets, func(t *Target) bool { return t.Address == address })
		if isCovered || isTakenOver || holder.mayStay() {
			continue
		}
		registered, err := f.app.Snapshot.Ranges.Get(address)
		holder.stack.Fail(err)
		if registered != nil {
			f.Unscaled = append(f.Unscaled, holder)
		}
	}
	slices.SortFunc(f.Unscaled, func(a, b Owner) int { return strings.Compare(a.Path, b.Path) })
}
