package services

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// This file finds the service that a new one takes over from, or collides with.

// Takeover says whose work a service does after the deploy, and whose count it starts at.
type Takeover struct {
	Outgoing     *Service // the running service whose work it does: itself, unless it is new
	RenamedFrom  *Service // the service that goes and that it resembles most
	IsHandedOver bool     // its Headcount resource will take over from RenamedFrom, or from a larger one
	Predecessor  *Service // the other service whose count its Headcount resource goes by
	named        []string // the paths of the services that its Headcount resource names
}

// findTakeovers needs every service's count.
func (f *Forecast) findTakeovers() {
	foreseen := slices.DeleteFunc(slices.Clone(f.Services), func(r *Service) bool { return !r.IsForeseen })
	for _, r := range foreseen {
		f.findOutgoing(r)
	}
	// Where nothing else tells them apart, the first new service stays with the largest old one.
	for _, r := range slices.Backward(foreseen) {
		f.yieldToRival(r)
	}
	for _, r := range foreseen {
		r.explainPredecessor()
	}
}

func (f *Forecast) findOutgoing(r *Service) {
	r.Takeover.named = r.namedPaths()
	r.Takeover.Predecessor = f.predecessorOf(r)
	r.Takeover.RenamedFrom = r.mostAlike(f.Services)
	if old := r.handedOver(); old != nil {
		r.Takeover.IsHandedOver = true
		r.Takeover.RenamedFrom = old
	}
	r.Takeover.Outgoing = f.outgoing(r)
}

func (f *Forecast) predecessorOf(r *Service) *Service {
	if r.Planned.CustomResource == nil || r.Planned.CustomResource.predecessor == nil {
		return nil
	}
	for _, other := range f.Services {
		if other != r && other.RunsAt(r.Planned.CustomResource.predecessor.Address) {
			return other
		}
	}
	return nil
}

// handedOver returns the service that goes, and whose tasks a new one's Headcount resource provides for.
// A search errs on the large side, so that may be a smaller service than the one whose count it takes.
func (r *Service) handedOver() *Service {
	if !r.IsNew || r.Takeover.Predecessor == nil {
		return nil
	}
	goes := r.Takeover.Predecessor.Action == Delete
	switch {
	case goes && (r.Names(r.Takeover.Predecessor) || r.Takeover.RenamedFrom == nil):
		return r.Takeover.Predecessor
	case r.Takeover.RenamedFrom != nil && r.Takeover.RenamedFrom.Live.Service != nil && r.Takeover.RenamedFrom.tasks() <= r.Takeover.Predecessor.tasks():
		return r.Takeover.RenamedFrom
	}
	return nil
}

func (f *Forecast) outgoing(r *Service) *Service {
	switch {
	case r.Takeover.IsHandedOver:
		return r.Takeover.RenamedFrom
	case !r.IsNew && r.Live.Service != nil:
		return r
	}
	var largest *Service
	for _, other := range f.Services {
		isCandidate := other.Live.Service != nil && (r.Names(other) || other == r.Takeover.RenamedFrom)
		if isCandidate && (largest == nil || other.tasks() > largest.tasks()) {
			largest = other
		}
	}
	return largest
}

// explainPredecessor names the predecessor and its sign, so that a wrong match is seen in review.
func (r *Service) explainPredecessor() {
	if r.Takeover.Predecessor == nil {
		return
	}
	source := r.Takeover.Predecessor.Path + " (named)"
	if r.Planned.CustomResource.foundBy != "" {
		source = r.Takeover.Predecessor.Path + " (same " + r.Planned.CustomResource.foundBy + ")"
	}
	switch {
	case !r.Takeover.IsHandedOver:
		r.addReason("starts at the count of " + source)
	case r.Takeover.Outgoing == r.Takeover.Predecessor:
		r.addReason("takes over from " + source)
	default:
		r.addReason("takes over from " + r.Takeover.Outgoing.Path + ", at the count of " + source)
	}
}

func (r *Service) namedPaths() []string {
	if r.Planned.CustomResource == nil {
		return nil
	}
	var old schema.Settings
	if deployed := r.stack.Before.Resource(r.Planned.CustomResource.ID); deployed != nil {
		old.ServiceLogicalID = match.ServiceIn(r.stack.Before, deployed)
	}
	var paths []string
	for _, name := range r.Planned.CustomResource.Request.Settings.Predecessors(old) {
		if !strings.Contains(name, "/") {
			name = r.stack.Name(name)
		}
		paths = append(paths, strings.TrimPrefix(name, "/"))
	}
	return paths
}

// Names reports whether the service's Headcount resource names another as its predecessor.
func (r *Service) Names(other *Service) bool { return slices.Contains(r.Takeover.named, other.Path) }

// NameFor returns how the service's PreviousLogicalIds would name another.
func (r *Service) NameFor(other *Service) string {
	switch {
	case other.stack == r.stack:
		return other.LogicalID
	case other.stack.Parent == nil:
		return "/" + other.LogicalID
	}
	return other.Path
}

// TakesOverFrom reports whether the service does the work of one that goes, or has tasks enough for it.
func (r *Service) TakesOverFrom(old *Service) bool {
	hasItsCount := r.Takeover.Predecessor == old && r.hasTasksFor(old)
	return r.Takeover.Outgoing == old || hasItsCount || (r.IsNew && r.Names(old))
}

func (r *Service) hasTasksFor(old *Service) bool {
	return r.CountAfter != nil && *r.CountAfter >= old.tasks()
}

// NameHolder is a running service with the name and cluster that a new one is given.
type NameHolder struct {
	Path string // "" for one outside the application
	awsclient.Address
	InDoubt bool // the new name is not known, and may be this one
}

func (f *Forecast) nameHolder(r *Service) *NameHolder {
	name := r.After.Get("ServiceName")
	if name == nil || !r.Replacement.Possible() {
		return nil
	}
	keepsName := !r.IsNew && !r.Properties["ServiceName"].Possible()
	if keepsName && r.Live.Service != nil && r.Planned.Address.Cluster == r.Live.Service.Cluster {
		return &NameHolder{Path: r.Path, Address: r.Live.Service.Address}
	}
	address := awsclient.Address{Cluster: r.Planned.Address.Cluster, Name: name.Text()}
	for _, other := range f.Services {
		if other.Live.Service == nil {
			continue
		}
		// Values that are not known can still be seen to be the same.
		sameName := tree.Equal(other.Before.Get("ServiceName"), name)
		isWrittenAlike := other != r && sameName && !template.Compare(ClusterOf(other.Before), ClusterOf(r.After)).Possible()
		if other.RunsAt(address) || isWrittenAlike {
			return &NameHolder{Path: other.Path, Address: other.Live.Service.Address}
		}
		isHeld := func(outcome *tree.Node) bool {
			return other.RunsAt(awsclient.Address{Cluster: address.Cluster, Name: outcome.Text()})
		}
		if other != r && slices.ContainsFunc(template.Outcomes(name), isHeld) {
			return &NameHolder{Path: other.Path, Address: other.Live.Service.Address, InDoubt: true}
		}
	}
	if address.Cluster == "" || address.Name == "" {
		return nil
	}
	if outsider, _ := f.app.Snapshot.Services.Get(address); outsider != nil {
		return &NameHolder{Address: address}
	}
	return nil
}
