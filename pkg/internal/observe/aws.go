package observe

import (
	"context"
	"fmt"
	"time"

	"github.com/headcount/headcount/pkg/internal/clock"
	"github.com/headcount/headcount/pkg/internal/live"
)

const (
	// listPages is the pages that list a stack of 500 resources, the most that one may have.
	listPages    = 5
	absencePause = 2 * time.Second
)

// AWS is the Reader of a stack in the middle of a deploy. It serves one request.
type AWS struct {
	*live.Client
	stackID string
	events  *live.Events
	listed  map[string]live.Resource // nil until the whole stack has been listed
}

// NewAWS returns a Reader that has read nothing yet.
func NewAWS(client *live.Client, stackID string) *AWS {
	return &AWS{Client: client, stackID: stackID, events: client.Events(stackID)}
}

// StackAndResource reads the stack and one of its resources, in one round trip.
func (a *AWS) StackAndResource(ctx context.Context, logicalID string) (live.Stack, live.Resource, error) {
	var stack live.Stack
	var resource live.Resource
	err := live.Together(ctx,
		func(ctx context.Context) (err error) {
			stack, err = a.Stack(ctx, a.stackID)
			return err
		},
		func(ctx context.Context) (err error) {
			resource, err = a.Resource(ctx, a.stackID, logicalID)
			return err
		})
	return stack, resource, err
}

// Resources never makes more calls than it takes to list the stack.
func (a *AWS) Resources(ctx context.Context, logicalIDs []string) ([]live.Resource, error) {
	resources := make([]live.Resource, len(logicalIDs))
	if a.listed == nil && len(logicalIDs) <= listPages {
		err := live.Each(ctx, logicalIDs, func(ctx context.Context, i int, id string) (err error) {
			resources[i], err = a.Resource(ctx, a.stackID, id)
			return err
		})
		return resources, err
	}
	listed, err := a.list(ctx)
	if err != nil {
		return nil, err
	}
	for i, id := range logicalIDs {
		resources[i] = listed[id]
	}
	return resources, nil
}

func (a *AWS) list(ctx context.Context) (map[string]live.Resource, error) {
	if a.listed != nil {
		return a.listed, nil
	}
	listed, err := a.Client.Resources(ctx, a.stackID)
	if err != nil {
		return nil, err
	}
	a.listed = listed
	return listed, nil
}

// DeclaredType reads the incoming template.
func (a *AWS) DeclaredType(ctx context.Context, logicalID string) (string, error) {
	t, err := a.Template(ctx, a.stackID)
	if err != nil {
		return "", err
	}
	declared := t.Resource(logicalID)
	if declared == nil {
		return "", nil
	}
	return declared.Type, nil
}

// Service believes that a service is gone only once a stale read can no longer explain it.
func (a *AWS) Service(ctx context.Context, places []live.Address) (*live.Service, error) {
	certain := clock.Now(ctx).Add(live.StaleReads)
	for {
		found, err := a.firstActive(ctx, places)
		if err != nil || found != nil {
			return found, err
		}
		if !clock.Now(ctx).Before(certain) {
			return nil, nil
		}
		if !live.Wait(ctx, absencePause) {
			return nil, fmt.Errorf("ECS does not find service %s active, and time ran out before a stale read could be ruled out; "+
				"deploy again, with a ServiceTimeout of 600", places[0].Name)
		}
	}
}

func (a *AWS) firstActive(ctx context.Context, places []live.Address) (*live.Service, error) {
	for _, place := range places {
		found, err := a.Client.Service(ctx, place)
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}

// Hasty returns a Reader that takes ECS's first word on an absent service.
func (a *AWS) Hasty() Reader { return hasty{a} }

type hasty struct{ *AWS }

func (h hasty) Service(ctx context.Context, places []live.Address) (*live.Service, error) {
	return h.firstActive(ctx, places)
}

// StoredCount reads as far back as it takes: it is asked only where no other answer is safe.
func (a *AWS) StoredCount(ctx context.Context, service live.Resource) (*int, error) {
	a.events.Limit(live.AllPages)
	applied, err := a.events.Applied(ctx, service.LogicalID, service.PhysicalID)
	return live.StoredCount(applied), err
}
