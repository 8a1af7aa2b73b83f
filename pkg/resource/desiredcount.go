package resource

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/internal/count"
	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
)

// desiredCount serves Custom::DesiredCount. An ordinary update takes two round trips: the
// stack and its resources side by side, then the service.
func (h *Handler) desiredCount(ctx context.Context, r *request, result *outcome) error {
	ids := append([]string{r.settings.ServiceLogicalID}, r.settings.Predecessors(r.old)...)
	resources, err := readStack(ctx, h.aws, r.StackID, ids, &result.stack)
	if err != nil {
		return err
	}
	result.listed = resources[0]
	observe := h.observeDeploy
	if result.stack.RollingBack() {
		observe = h.observeRollback
	}
	facts, err := observe(ctx, r, resources, result)
	if err != nil {
		return err
	}
	result.Decision = count.Decide(r.settings.Settings, facts)
	return nil
}

// readStack reads a stack and some of its resources, side by side.
func readStack(ctx context.Context, aws *live.Client, stackID string, logicalIDs []string, stack *live.Stack) ([]live.Resource, error) {
	resources := make([]live.Resource, len(logicalIDs))
	return resources, live.Together(ctx,
		func(ctx context.Context) (err error) {
			*stack, err = aws.Stack(ctx, stackID)
			return err
		},
		func(ctx context.Context) error {
			return live.Each(ctx, logicalIDs, func(ctx context.Context, i int, id string) (err error) {
				resources[i], err = aws.Resource(ctx, stackID, id)
				return err
			})
		})
}

// observeDeploy gathers the facts of a deploy that is going forward. resources holds the
// service, then its predecessors.
func (h *Handler) observeDeploy(ctx context.Context, r *request, resources []live.Resource, result *outcome) (f count.Facts, err error) {
	own := resources[0]
	if err := h.checkIsService(ctx, r, own); err != nil {
		return f, err
	}
	current, err := h.aws.Find(ctx, own.PhysicalID, r.clusters(false)...)
	if err != nil {
		return f, err
	}
	if service.IsDaemon(r.settings.Service) || current != nil && service.IsDaemon(current.Properties) {
		return f, daemonError(r.settings.ServiceLogicalID)
	}
	subject, reading := current, &f.Live
	if current == nil {
		reading = &f.Predecessor
		if subject, err = h.largestService(ctx, r, resources[1:]); subject == nil {
			return f, err
		}
	} else if r.oldProperties != nil {
		f.ReplacedBy = service.ReplacedBy(r.old.Service, r.settings.Service, current.Properties)
		f.Spare = tree.Equal(r.old.Service, r.settings.Service) && service.RunsOtherTask(r.settings.Service, current.Properties)
	}
	result.service, *reading = subject.Address, subject.Count()

	switch {
	case f.Spare:
		f.Stored, err = h.countThatSparesRelease(ctx, r, result)
	case (current == nil || f.ReplacedBy != "") && r.settings.OnReplacement == count.Minimum:
		f.LiveMinimum, err = h.aws.Minimum(ctx, subject.Address)
	default:
		return f, nil
	}
	if err != nil {
		return f, err
	}
	// That read may have been slow, and the live count must be the last thing read.
	subject, err = h.aws.Service(ctx, subject.Address)
	*reading = subject.Count()
	return f, err
}

// countThatSparesRelease returns the stored count, unless new stack tags will update the
// service anyway, and so would apply it.
func (h *Handler) countThatSparesRelease(ctx context.Context, r *request, result *outcome) (*int, error) {
	if len(result.stack.Tags) > 0 {
		tags, err := h.aws.Tags(ctx, result.service)
		if err != nil || service.LacksStackTag(result.stack.Tags, r.settings.Service, tags) {
			return nil, err
		}
	}
	return h.aws.Events(r.StackID).StoredCount(ctx, result.listed.LogicalID, result.listed.PhysicalID)
}

// observeRollback gathers the facts of a rollback, and posts the guard if one is needed.
func (h *Handler) observeRollback(ctx context.Context, r *request, resources []live.Resource, result *outcome) (count.Facts, error) {
	own, events := resources[0], h.aws.Events(r.StackID)
	touches, err := events.OfDeploy(ctx, r.settings.ServiceLogicalID)
	if err != nil {
		return count.Facts{}, err
	}
	f := count.Facts{RollingBack: true, Untouched: len(touches) == 0}
	survivorID := own.PhysicalID
	if !f.Untouched {
		survivorID = cmp.Or(touches[0].PhysicalID, survivorID)
	}
	result.service = live.AddressOf(survivorID)
	// A rollback must finish, so a history that is too slow to read gives way to the live count.
	history, cancel := halfOf(ctx)
	defer cancel()
	if f.Stored, err = events.StoredCount(history, r.settings.ServiceLogicalID, survivorID); err != nil && !live.Transient(err) || f.Untouched && f.Stored != nil {
		return f, err
	}
	survivor, err := h.aws.Find(ctx, survivorID, r.clusters(true)...)
	if survivor == nil {
		return f, err
	}
	result.service, f.Live = survivor.Address, survivor.Count()
	replaced := slices.ContainsFunc(touches, func(e live.Event) bool { return cmp.Or(e.PhysicalID, survivorID) != survivorID })
	if !f.Untouched && !replaced {
		result.guard = &guard{handler: h, request: r, resource: own, address: survivor.Address, stored: f.Stored, last: survivor.Desired}
	}
	return f, nil
}

// checkIsService catches a mistyped logical id, which would otherwise look like a service
// yet to be created and get the initial count on every deploy.
func (h *Handler) checkIsService(ctx context.Context, r *request, own live.Resource) error {
	id, kind := r.settings.ServiceLogicalID, own.Type
	if kind == "" {
		t, err := h.aws.Template(ctx, r.StackID)
		if err != nil {
			return err
		}
		if t.Resource(id) == nil {
			return fmt.Errorf("ServiceLogicalId is %s, but this stack's template has no such resource; correct it, or put this resource in the service's own stack", id)
		}
		kind = t.Resource(id).Type
	}
	if kind != template.ServiceType {
		return fmt.Errorf("ServiceLogicalId is %s, which is an %s; name an %s", id, kind, template.ServiceType)
	}
	return nil
}

// largestService returns the ACTIVE service with the highest count among resources, or nil.
func (h *Handler) largestService(ctx context.Context, r *request, resources []live.Resource) (*live.Service, error) {
	found := make([]*live.Service, len(resources))
	err := live.Each(ctx, resources, func(ctx context.Context, i int, resource live.Resource) (err error) {
		if resource.Type != template.ServiceType || resource.PhysicalID == "" {
			return nil
		}
		found[i], err = h.aws.Find(ctx, resource.PhysicalID, r.clusters(false)...)
		if address := live.AddressOf(resource.PhysicalID); found[i] == nil && err == nil && address.Cluster == "" {
			return fmt.Errorf("cannot find %s, the service to take over from: its ARN names no cluster, and it is not active in this one; "+
				"change the cluster in a deploy of its own, or take it out of PreviousLogicalIds", address.Name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return live.Largest(found...), nil
}

func daemonError(name string) error {
	return fmt.Errorf("%s is a DAEMON service, which runs one task on each instance and takes no count; remove this resource", name)
}
