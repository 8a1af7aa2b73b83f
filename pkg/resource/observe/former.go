package observe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/count"
	"github.com/headcount/headcount/pkg/schema"
)

// A deploy that edits a count from 0 may also change the wiring, or add it. The new resource has
// no old properties then, so this file reads the 0 from the stack's events.

// mayStartService reports whether a Create could be such an edit, for a service with so many tasks.
func (q Request) mayStartService(tasks *int) bool {
	asksForTasks := q.Settings.Initial != nil && *q.Settings.Initial > 0
	runsNone := tasks != nil && *tasks == 0
	return !q.IsUpdate && q.Settings.OnCountEdit != count.Keep && asksForTasks && runsNone
}

// withEditFromZero gives the request an old InitialDesiredCount of 0, if the last template asked that of the service.
func withEditFromZero(ctx context.Context, r Reader, q Request, service awsclient.Resource) (Request, error) {
	former, err := formerCount(ctx, r, service)
	if former != nil && *former == 0 {
		q.Old.Initial = former
	}
	return q, err
}

// formerCount asks the service's last Headcount resource first, since the count that an
// attribute stored is the live one of its day, which may have been 0 by chance.
func formerCount(ctx context.Context, r Reader, service awsclient.Resource) (*int, error) {
	listed, err := r.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, custom := range formerCustomResources(listed, r.Stack(), service.LogicalID) {
		applied, err := r.AppliedBeforeDeploy(ctx, custom)
		if err != nil {
			return nil, err
		}
		settings, _ := schema.ParseSettings(custom.Type, applied) // it returns those that are good
		if settings.ServiceLogicalID == service.LogicalID || settings.ServiceARN == service.PhysicalID {
			return settings.Initial, nil
		}
	}
	applied, err := r.AppliedBeforeDeploy(ctx, service)
	return awsclient.StoredCount(applied), err
}

// formerCustomResources returns the Headcount resources that the deploy has not touched, as one that
// it will delete is. Those named after the service come first, which saves reading old events.
func formerCustomResources(listed map[string]awsclient.Resource, stack awsclient.Stack, serviceID string) []awsclient.Resource {
	var likely, others []awsclient.Resource
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		resource := listed[id]
		isCustomResource := resource.Type == schema.AttributeType || resource.Type == schema.HandoffType
		switch {
		case !isCustomResource || !resource.Updated.Before(stack.Started):
			continue
		case strings.HasPrefix(id, serviceID):
			likely = append(likely, resource)
		default:
			others = append(others, resource)
		}
	}
	return append(likely, others...)
}
