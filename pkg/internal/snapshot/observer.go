package snapshot

import (
	"cmp"
	"context"
	"fmt"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/observe"
	"github.com/headcount/headcount/pkg/internal/template"
)

// Observer runs the Lambda's own fact-finding on one stack of a snapshot.
type Observer struct {
	Snapshot *Snapshot
	Stack    *Stack
	Incoming *template.Scope
	Provider Provider // the one that answers; the zero one may read everything
}

// LackError says that the snapshot lacks a fact. Any other error is one that the Lambda would give.
type LackError struct{ error }

// Attribute is observe.Attribute.
func (o Observer) Attribute(q observe.Request, stackTags map[string]string) (observe.Observation, error) {
	r := memory{o}
	return observe.Attribute(context.Background(), r, q, r.resource(q.Settings.ServiceLogicalID), stackTags)
}

// Handoff is observe.Handoff, with the read of its service that comes before.
func (o Observer) Handoff(q observe.Request, current *live.Service, arrival observe.Arrival) (observe.Observation, error) {
	r := memory{o}
	if err := r.mayRead(current.Address); err != nil {
		return observe.Observation{}, err
	}
	return observe.Handoff(context.Background(), r, q, current, arrival)
}

// StoredCount returns the count that CloudFormation last applied to a service, or nil if it is not on record.
func (s *Snapshot) StoredCount(stack *Stack, logicalID string) (*int, error) {
	applied, err := s.Applied.Get(stack.HistoryOf(logicalID))
	return live.StoredCount(applied), err
}

// memory is the observe.Reader of an Observer.
type memory struct{ Observer }

func lack(err error) error {
	if err == nil {
		return nil
	}
	return LackError{err}
}

func (m memory) resource(logicalID string) live.Resource {
	if !m.Stack.Has(logicalID) {
		return live.Resource{}
	}
	return m.Stack.Resources[logicalID]
}

func (m memory) Resources(_ context.Context, logicalIDs []string) ([]live.Resource, error) {
	var resources []live.Resource
	for _, id := range logicalIDs {
		resources = append(resources, m.resource(id))
	}
	return resources, nil
}

func (m memory) DeclaredType(_ context.Context, logicalID string) (string, error) {
	return cmp.Or(m.Incoming.Resource(logicalID), &template.Resource{}).Type, nil
}

func (m memory) mayRead(address live.Address) error {
	if address.Cluster == "" || m.Provider.Allows(address.Cluster) {
		return nil
	}
	return fmt.Errorf("the provider may not read services in cluster %s; add that cluster to the Clusters parameter of stack %s",
		address.Cluster, m.Provider.Stack)
}

func (m memory) Service(_ context.Context, places []live.Address) (*live.Service, error) {
	for _, place := range places {
		if err := m.mayRead(place); err != nil {
			return nil, err
		}
		found, err := m.Snapshot.Services.Get(place)
		if err != nil || found != nil {
			return found, lack(err)
		}
	}
	return nil, nil
}

func (m memory) Minimum(_ context.Context, address live.Address) (*int, error) {
	bounds, err := m.Snapshot.Ranges.Get(address)
	if bounds == nil {
		return nil, lack(err)
	}
	return &bounds.Min, nil
}

// Tags counts on the stack's tags having reached the service, as they have in a stack at rest.
func (m memory) Tags(context.Context, live.Address) (map[string]string, error) {
	return m.Stack.Tags, nil
}

func (m memory) StoredCount(_ context.Context, service live.Resource) (*int, error) {
	count, err := m.Snapshot.StoredCount(m.Stack, service.LogicalID)
	return count, lack(err)
}
