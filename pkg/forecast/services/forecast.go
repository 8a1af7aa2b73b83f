// Package services works out each ECS service's action and count under a deploy, as plain rows.
// It does no I/O: it computes from a snapshot, under snapshot.Reader.Settle.
//
// A service's count depends on its CustomResource, which is the Headcount resource that names it, and on
// its scalable Target. The rows hold facts. Package checks judges them.
package services

import (
	"sync"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// Forecast is what a deploy does to the services of a stack and its nested stacks.
type Forecast struct {
	Region          string
	Stacks          []*Stack // parents first
	Services        []*Service
	Targets         []*Target
	CustomResources []*CustomResource
	Autoscaling     []*Autoscaling // of the services whose scaling the deploy may change
	Unscaled        []Owner        // the targets that go, of services that no planned template holds
	// ProviderFault is why the provider, which takes part in the deploy, may not do what is forecast.
	ProviderFault error

	app             *changes.Application
	customResources map[customKey]*CustomResource
	owners          map[awsclient.Address]Owner
	parts           map[string]sides // by resource type
}

// Run forecasts a deploy.
func Run(snap *snapshot.Snapshot, deploy changes.Deploy) (*Forecast, error) {
	f := newForecast(snap)
	app, err := changes.Of(snap, deploy, f.answer)
	if err != nil {
		return nil, err
	}
	otherEdit := sync.OnceValue(f.otherEdit)
	f.fill(app, func(r *Service) {
		if r.RollbackLowers() && !r.Planned.CustomResource.Guards() {
			r.OtherEdit = otherEdit()
		}
		r.Account.Overwritten = r.overwritten()
		r.Account.Placement = f.placementOf(r)
		r.Account.NameHolder = f.nameHolder(r)
		r.Planned.IsMasked = r.stack.MayBeMasked(r.After.Get("ServiceName")) || r.stack.MayBeMasked(r.After.Get("Cluster"))
		r.Routes = f.routesOf(r)
	})
	f.findAutoscaling()
	return f.finish()
}

// Audit forecasts a deploy of the deployed templates that gives every service a new task definition.
func Audit(snap *snapshot.Snapshot) (*Forecast, error) {
	f := newForecast(snap)
	app, err := changes.OfRelease(snap, f.answer)
	if err != nil {
		return nil, err
	}
	f.fill(app, func(r *Service) {
		r.OtherEdit.Certain = true
		if source := r.CountSource(); source != nil {
			source.MayNotRun = !r.stack.RunsOnEveryDeploy(r.stack.Before.Resource(source.ID))
		}
	})
	return f.finish()
}

func newForecast(snap *snapshot.Snapshot) *Forecast {
	return &Forecast{Region: snap.Region, customResources: map[customKey]*CustomResource{}, owners: map[awsclient.Address]Owner{}, parts: map[string]sides{}}
}

// fill makes the rows. lookFurther adds the facts about a planned service that cost reads, and
// that only one kind of forecast needs.
func (f *Forecast) fill(app *changes.Application, lookFurther func(*Service)) {
	f.app = app
	for _, s := range app.Stacks {
		stack := &Stack{Outline: &s.Outline, Planned: s.After.Template, Written: s.AsWritten, RevertsDrift: s.RevertsDrift(), stack: s}
		f.Stacks = append(f.Stacks, stack)
		f.Services = append(f.Services, f.servicesOf(stack)...)
	}
	f.findTargets()
	for _, r := range f.Services {
		if r.IsPlanned() {
			f.forecastScaling(r)
			r.forecastCount()
		}
	}
	for _, r := range f.Services {
		r.IsForeseen = r.IsPlanned() && r.NewFault() == ""
		if r.IsForeseen {
			f.completeCount(r)
		}
	}
	f.findTakeovers()
	for _, r := range f.Services {
		if r.IsForeseen {
			r.Rollout = r.rollout()
			lookFurther(r)
		}
	}
	f.findUnscaled()
}

func (f *Forecast) finish() (*Forecast, error) {
	for _, stack := range f.Stacks {
		f.addCustomResources(stack.stack)
		f.completeStack(stack)
	}
	f.ProviderFault = f.providerFault()
	for _, r := range f.Services {
		if r.Stack.Err != nil { // the stack is reported as not examined
			r.set(Unknown, r.Stack.Err.Error())
			r.CountAfter = nil
		}
	}
	return f, f.Stacks[0].Err
}
