package services

import (
	"cmp"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/schema"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Service is the forecast for one service.
type Service struct {
	Stack      *Stack
	LogicalID  string
	Path       string // as App/Api/Web
	Construct  string // its path in a CDK app, or ""
	Action     Action
	Reason     string
	LiveCount  *int // nil where it cannot be known, as is CountAfter
	CountAfter *int
	Express    bool
	Daemon     bool
	IsForeseen bool // it is planned, and can be evaluated; otherwise most of what follows is empty

	// As it is deployed.
	ARN          string
	Cluster      string
	Live         *awsclient.Service // nil unless it is ACTIVE
	IsGone       bool               // the stack holds it, and ECS does not
	Range        *awsclient.Range   // nil without a scalable target
	WiringBefore match.Mode
	OldTarget    *tree.Node // the properties of the resource behind Range, if the application has it

	// What the deploy does to it.
	*changes.Change                     // of its own properties
	Declared        *template.Resource  // in the planned template; nil if it is not there
	Doubt           string              // why it may not exist after the deploy
	Update          template.Difference // whether CloudFormation touches it, for any reason
	OutsideEdit     template.Difference // whether something other than its properties makes it do so
	Rollout         *Rollout
	Task            *Task             // its task definition, if the planned template has that
	Address         awsclient.Address // where it will be, as far as that is known
	Wiring          match.Mode
	CustomResource  *CustomResource    // the Headcount resource that names it, or nil
	SwitchedOff     *template.Resource // one that names it, and whose condition is false
	Counts          Counts

	// How it will be scaled.
	Target       *Target          // its planned scalable target, or nil
	IsScaled     bool             // it will have a target, declared here or elsewhere
	HasOwnTarget bool             // that target is in its own template, and is written to point at it
	RangeAfter   *awsclient.Range // nil if it has none that is known

	Policies Policies

	// What it takes over.
	Outgoing     *Service // the running service whose work it does: itself, unless it is new
	RenamedFrom  *Service // the service that goes and that it resembles most
	IsHandedOver bool     // its Headcount resource will take over from RenamedFrom, or from a larger one
	Predecessor  *Service // the other service whose count its Headcount resource goes by
	named        []string // the paths of the services that its Headcount resource names

	// What it meets in the account. An audit leaves these out.
	Overwritten []string // the properties that were changed outside the stack, and that the deploy sends again
	Unmet       []Unmet
	NameHolder  *NameHolder
	IsMasked    bool // a change set may hide a new NoEcho value in its name or cluster

	stack    *changes.Stack
	retained bool // it leaves its stack, and keeps running
}

// Task is a task definition in a planned template.
type Task struct {
	ID string
	*changes.Change
}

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
		Change:    changed,
		stack:     s,
	}
	if !s.Deployed.Has(resource.ID) {
		return r
	}
	r.ARN = s.Deployed.Resources[resource.ID].PhysicalID
	if old := s.Before.Resource(resource.ID); old != nil && !r.Express {
		r.WiringBefore = match.Of(s.Before, old).Mode
	}
	address, isPlaced := addressOf(s, resource.ID)
	if r.Express || !isPlaced {
		return r
	}
	var serviceErr, rangeErr error
	r.Live, serviceErr = s.App.Snapshot.Services.Get(address)
	r.Range, rangeErr = s.App.Snapshot.Ranges.Get(address)
	s.Fail(cmp.Or(serviceErr, rangeErr))
	r.IsGone = r.Live == nil && serviceErr == nil
	r.Cluster = address.Cluster
	r.LiveCount = r.Live.Count()
	return r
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
	return lastPiece(cluster)
}

func lastPiece(text *tree.Node) *tree.Node {
	pieces := template.Split(text, "/")
	return pieces[len(pieces)-1]
}

func (r *Service) set(action Action, reason string) {
	r.Action = action
	r.Reason = reason
}

func (r *Service) addReason(reason string) {
	r.Reason = strings.TrimPrefix(r.Reason+"; "+reason, "; ")
}

func leavingRow(stack *Stack, old *template.Resource) *Service {
	s := stack.stack
	r := newRow(stack, old, &changes.Change{Before: s.EvalBefore(changes.WithoutCount(s.Before, old))})
	r.Doubt = s.MayStillDeclare(old.ID)
	r.Daemon = ecsconfig.IsDaemon(r.Before)
	r.retained = s.Retains(old)
	switch {
	case r.Doubt != "":
		r.set(Unknown, r.Doubt)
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
	r.Declared = declared
	r.Doubt = cmp.Or(s.Doubt, s.PresenceOf(declared).Doubt)
	r.Daemon = ecsconfig.IsDaemon(r.After)
	r.OutsideEdit = s.OutsideEdit(declared.ID)
	r.Update = r.Edit.Or(r.OutsideEdit)
	if r.Express {
		r.chooseExpressAction()
		return r
	}
	wired := match.Of(s.After, declared)
	r.Wiring = wired.Mode
	if wired.CustomResource != nil {
		r.CustomResource = f.custom(s, wired.CustomResource)
	}
	for _, custom := range s.After.OfType(schema.AttributeType, schema.HandoffType) {
		if schema.ServiceOf(custom) == r.LogicalID && !s.Keeps(custom.ID) {
			r.SwitchedOff = cmp.Or(r.SwitchedOff, custom)
		}
	}
	if definition := taskDefinitionOf(s.After, r.LogicalID); definition != nil {
		r.Task = &Task{definition.ID, s.Change(definition)}
	}
	if !r.Update.Certain {
		r.Counts.Edit = r.countEdit()
		r.Update = r.Update.Or(r.Counts.Edit)
	}
	r.chooseAction()
	return r
}

// Updates reports whether the running service certainly changes, and may do so in place.
func (r *Service) Updates() bool { return r.MayUpdate() && r.Update.Certain }

// MayUpdate reports whether the running service may be updated in place.
func (r *Service) MayUpdate() bool {
	return r.Live != nil && r.Update.Possible() && !r.Replacement.Certain
}

// Redeploys reports whether the service is updated or replaced.
func (r *Service) Redeploys() bool { return r.Updates() || r.Action == Replace }

// IsRunning reports whether the service has tasks now.
func (r *Service) IsRunning() bool { return r.Live != nil && r.Live.Desired > 0 }

// RunsAt reports whether the service is active at an address.
func (r *Service) RunsAt(address awsclient.Address) bool {
	return r.Live != nil && r.Live.Address == address
}

// IsPlanned reports whether the row is of an ordinary service that the planned template holds.
func (r *Service) IsPlanned() bool { return r.Declared != nil && !r.Express }

func (r *Service) plannedCluster() *tree.Node {
	if r.Cluster != "" && !r.Properties["Cluster"].Possible() {
		return tree.String(r.Cluster)
	}
	return ClusterOf(r.After)
}

// IsDeleted reports whether the deploy certainly deletes the service from ECS.
func (r *Service) IsDeleted() bool { return r.Action == Delete && !r.retained }

// HasNoTarget reports whether the service has no scalable target now, and the deploy declares none.
func (r *Service) HasNoTarget() bool { return r.Range == nil && r.Target == nil }

// FollowsTemplate reports whether nothing scales the service, and it runs what its template last said.
func (r *Service) FollowsTemplate() bool {
	said := Number(r.Counts.Stored)
	if r.AppliesCountEdit() {
		said = r.CustomResource.Request.Old.Initial
	}
	return r.HasNoTarget() && r.Live != nil && said != nil && *said == r.Live.Desired
}
