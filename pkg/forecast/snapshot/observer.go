package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/resource/observe"
)

// Observer runs package observe, which the Lambda runs on AWS, on one stack of a snapshot.
type Observer struct {
	Snapshot *Snapshot
	Deployed *Stack
	Incoming *template.Scope
	Provider Provider // the one that answers; the zero one may read everything

	Outer *Observer // of the parent stack, if there is one
	// NewTask returns the task definition of the request's service as declared, where the deploy is yet to register it.
	NewTask func() ecsconfig.Task
}

// LackError says that the snapshot could not read a fact. Any other error is one that the Lambda would give.
type LackError struct {
	error
	IsOptional bool // it takes a permission that a plan can do without
}

// Attribute is observe.Attribute.
func (o Observer) Attribute(q observe.Request, stackTags map[string]string) (observe.Observation, error) {
	r := memory{Observer: o}
	return observe.Attribute(context.Background(), r, q, r.resource(q.Settings.ServiceLogicalID), stackTags)
}

// Subject is a handoff's service, as the deploy will have left it by the time that the handoff runs.
type Subject struct {
	LogicalID string
	ARN       string
	IsNew     bool
	Service   *awsclient.Service
}

// Handoff is observe.Handoff. A handoff that names no planned service has the zero Subject.
func (o Observer) Handoff(q observe.Request, subject Subject) (observe.HandoffObservation, error) {
	isAdoption := !q.IsUpdate && !subject.IsNew
	if isAdoption {
		o.Provider.Clusters = nil // it succeeds without reading ECS
	}
	seen, err := observe.Handoff(context.Background(), memory{o, subject}, q)
	seen.Facts.ReadOnly = o.Provider.ReadOnly
	return seen, err
}

// StoredCount returns the count that CloudFormation last applied to a service, or nil if it is not on record.
func (s *Snapshot) StoredCount(stack *Stack, logicalID string) (*int, error) {
	applied, err := s.Applied.Get(stack.HistoryOf(logicalID))
	return awsclient.StoredCount(applied), err
}

// memory is the observe.Reader of an Observer.
type memory struct {
	Observer
	subject Subject
}

func lack(err error) error {
	if err == nil {
		return nil
	}
	return LackError{error: err}
}

func (m memory) resource(logicalID string) awsclient.Resource {
	if !m.Deployed.Has(logicalID) {
		return awsclient.Resource{}
	}
	return m.Deployed.Resources[logicalID]
}

func (m memory) Try(ctx context.Context, read func(context.Context, observe.Reader) error) bool {
	return read(ctx, m) == nil
}

// Stack is in a deploy that is yet to begin, so all that the snapshot holds is older.
func (m memory) Stack() awsclient.Stack {
	stack := m.Deployed.Stack
	stack.Started = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	return stack
}

func (m memory) List(context.Context) (map[string]awsclient.Resource, error) {
	listed := map[string]awsclient.Resource{}
	maps.Copy(listed, m.Deployed.Resources)
	if m.subject.IsNew {
		listed[m.subject.LogicalID] = awsclient.Resource{LogicalID: m.subject.LogicalID, Type: template.ServiceType, PhysicalID: m.subject.ARN}
	}
	return listed, lack(m.Deployed.Err)
}

func (m memory) Change(_ context.Context, resource awsclient.Resource) (awsclient.Change, error) {
	if !m.subject.IsNew {
		return awsclient.Change{}, nil
	}
	return awsclient.Change{Touched: true, Created: true, Outgoing: m.resource(resource.LogicalID).PhysicalID}, nil
}

func (m memory) Resources(_ context.Context, logicalIDs []string) ([]awsclient.Resource, error) {
	var resources []awsclient.Resource
	for _, id := range logicalIDs {
		resources = append(resources, m.resource(id))
	}
	return resources, nil
}

func (m memory) Declared(_ context.Context, logicalID string) (*template.Resource, error) {
	return m.Incoming.Resource(logicalID), nil
}

func (m memory) Parent(context.Context) (observe.Reader, error) {
	if m.Outer == nil {
		return nil, nil
	}
	parent := *m.Outer
	parent.Provider = m.Provider
	return memory{Observer: parent}, nil
}

func (m memory) Nested(nested awsclient.Resource) observe.Reader {
	child := cmp.Or(m.Deployed.Children[nested.LogicalID], Absent())
	return memory{Observer: Observer{Snapshot: m.Snapshot, Deployed: child, Provider: m.Provider}}
}

func (m memory) Services(_ context.Context, addresses []awsclient.Address) (_ map[awsclient.Address]*awsclient.Service, err error) {
	services := map[awsclient.Address]*awsclient.Service{}
	for _, address := range addresses {
		services[address], err = m.deployedAt(address)
		if err != nil {
			return nil, err
		}
	}
	return services, nil
}

// Tasks asks for every task definition before it reports a missing one, so that they are read in one round.
func (m memory) Tasks(_ context.Context, references []*tree.Node) ([]ecsconfig.Task, error) {
	var tasks []ecsconfig.Task
	var first error
	for _, reference := range references {
		switch {
		case !template.Known(reference):
			tasks = append(tasks, m.NewTask())
		case reference.Text() == "":
			tasks = append(tasks, ecsconfig.Task{})
		default:
			definition, err := m.Snapshot.TaskDefinitions.Get(reference.Text())
			first = cmp.Or(first, err)
			tasks = append(tasks, ecsconfig.TaskOf(definition))
		}
	}
	if first != nil {
		return nil, LackError{error: first, IsOptional: true}
	}
	return tasks, nil
}

func (m memory) deployedAt(address awsclient.Address) (*awsclient.Service, error) {
	if err := m.mayRead(address); err != nil {
		return nil, err
	}
	found, err := m.Snapshot.Services.Get(address)
	return found, lack(err)
}

func (m memory) mayRead(address awsclient.Address) error {
	if address.Cluster == "" || m.Provider.Allows(address.Cluster) {
		return nil
	}
	return fmt.Errorf("the provider may not read services in cluster %s; add that cluster to the Clusters parameter of stack %s",
		address.Cluster, m.Provider.Stack)
}

func (m memory) Service(_ context.Context, places []awsclient.Address) (*awsclient.Service, error) {
	for _, place := range places {
		isSubject := m.subject.Service != nil && place.Name == ecsconfig.Name(m.subject.ARN)
		if isSubject {
			return m.subject.Service, m.mayRead(m.subject.Service.Address)
		}
		found, err := m.deployedAt(place)
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}

func (m memory) Range(_ context.Context, address awsclient.Address) (*awsclient.Range, error) {
	bounds, err := m.Snapshot.Ranges.Get(address)
	return bounds, lack(err)
}

// Tags counts on the stack's tags having reached the service, as they have in a stack at rest.
func (m memory) Tags(context.Context, awsclient.Address) (map[string]string, error) {
	return m.Deployed.Tags, nil
}

func (m memory) Applied(_ context.Context, resource awsclient.Resource) (*tree.Node, error) {
	applied, err := m.Snapshot.Applied.Get(History{m.Deployed.ID, resource.LogicalID, resource.PhysicalID})
	return applied, lack(err)
}

func (m memory) AppliedBeforeDeploy(ctx context.Context, resource awsclient.Resource) (*tree.Node, error) {
	return m.Applied(ctx, resource)
}
