package services

import (
	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/wire/match"
)

// Service is the forecast for one service: a row of the report.
type Service struct {
	Stack     *Stack
	LogicalID string
	Path      string // as App/Api/Web
	Construct string // its path in a CDK app, or ""
	Express   bool
	Daemon    bool

	Live            Live
	Planned         Planned
	*changes.Change // from the deployed properties to the planned ones

	Action      Action
	Reason      string
	LiveCount   *int // nil where it cannot be known, as is CountAfter
	CountAfter  *int
	Update      template.Difference // whether CloudFormation updates it, for any reason
	OutsideEdit template.Difference // whether something other than its properties makes it do so

	// What follows from the deploy. Most of it is empty unless the service is planned and can be evaluated.
	IsForeseen bool
	Counts     Counts
	Scaling    Scaling
	Rollout    Rollout
	Routes     []Route
	Takeover   Takeover
	Account    Account
	// OtherEdit is whether the deploy, anywhere in the application, does more than wire or unwire services.
	// It is worked out only where a rollback would lower the count, unguarded.
	OtherEdit template.Difference

	stack    *changes.Stack
	retained bool // it leaves its stack, and keeps running
}

// Live is a service before the deploy. It is empty for a new one.
type Live struct {
	ARN     string
	Cluster string
	Service *awsclient.Service // nil unless it is ACTIVE
	IsGone  bool               // the stack holds it, and ECS does not
	Range   *awsclient.Range   // nil without a scalable target
	Target  *tree.Node         // the properties of the resource behind Range, if the application has it
	Wiring  match.Mode
}

// Planned is a service as the planned template has it. It is empty for one that leaves.
type Planned struct {
	Resource       *template.Resource
	Doubt          string            // why it may or may not exist after the deploy
	Address        awsclient.Address // where it will be, as far as that is known
	IsMasked       bool              // a change set may hide a new NoEcho value in its name or cluster
	Task           *Task             // its task definition, if the template has that
	Wiring         match.Mode
	CustomResource *CustomResource    // the Headcount resource that names it, or nil
	SwitchedOff    *template.Resource // one that names it, and whose condition is false
}

// Task is a task definition in a planned template.
type Task struct {
	ID string
	*changes.Change
}

// Account is what the deploy of a service meets outside the templates. An audit leaves it empty.
type Account struct {
	Overwritten []string // the properties that were changed outside the stack, and that the deploy sends again
	Placement   Placement
	NameHolder  *NameHolder
}

// Updates reports whether the running service certainly changes, and may do so in place.
func (r *Service) Updates() bool { return r.MayUpdate() && r.Update.Certain }

// MayUpdate reports whether the running service may be updated in place.
func (r *Service) MayUpdate() bool {
	return r.Live.Service != nil && r.Update.Possible() && !r.Replacement.Certain
}

// Redeploys reports whether the service is updated or replaced.
func (r *Service) Redeploys() bool { return r.Updates() || r.Action == Replace }

// IsRunning reports whether the service has tasks now.
func (r *Service) IsRunning() bool { return r.Live.Service != nil && r.Live.Service.Desired > 0 }

// RunsAt reports whether the service is active at an address.
func (r *Service) RunsAt(address awsclient.Address) bool {
	return r.Live.Service != nil && r.Live.Service.Address == address
}

// IsPlanned reports whether the row is of an ordinary service that the planned template holds.
func (r *Service) IsPlanned() bool { return r.Planned.Resource != nil && !r.Express }

func (r *Service) plannedCluster() *tree.Node {
	if r.Live.Cluster != "" && !r.Properties["Cluster"].Possible() {
		return tree.String(r.Live.Cluster)
	}
	return ClusterOf(r.After)
}

// IsDeleted reports whether the deploy certainly deletes the service from ECS.
func (r *Service) IsDeleted() bool { return r.Action == Delete && !r.retained }

// HasNoTarget reports whether the service has no scalable target now, and the deploy declares none.
func (r *Service) HasNoTarget() bool { return r.Live.Range == nil && r.Scaling.Target == nil }

// FollowsTemplate reports whether nothing scales the service, and it runs what its template last said.
func (r *Service) FollowsTemplate() bool {
	said := template.Number(r.Counts.Stored)
	if r.AppliesCountEdit() {
		said = r.Planned.CustomResource.Request.Old.Initial
	}
	return r.HasNoTarget() && r.Live.Service != nil && said != nil && *said == r.Live.Service.Desired
}
