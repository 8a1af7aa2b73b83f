package audit

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/template"
)

// An ECS service does not say which stack owns it. So there are two ways to the stacks that
// matter: ask CloudFormation about each service, or look into each stack.

// discovery is the root stacks that may hold a service.
type discovery struct {
	roots    map[string]bool // by id
	services []string        // the ARNs that ECS listed
	unread   []Finding
}

// discover starts from the services, so that it costs nothing for a stack that has none.
func (r *region) discover(ctx context.Context) discovery {
	services, unlisted := r.listServices(ctx)
	found, isReliable := r.lookUp(ctx, services)
	if !isReliable {
		found = r.lookIntoStacks(ctx, "*")
	}
	found.services = services
	found.unread = append(found.unread, unlisted...)
	return found
}

func (r *region) listServices(ctx context.Context) (arns []string, unread []Finding) {
	r.report("listing the clusters")
	clusters, err := r.aws.Clusters(ctx)
	if err != nil {
		return nil, []Finding{r.notExamined("", err)}
	}
	for _, listed := range each(ctx, clusters, r.counter("clusters listed", len(clusters)), r.aws.ReplicaServices) {
		if listed.err != nil {
			unread = append(unread, r.notExamined("", listed.err))
		}
		arns = append(arns, listed.value...)
	}
	return arns, unread
}

// lookUp asks for each service's stack. "None" is also what an AWS that cannot look a service
// up would answer, so that is believed only if some other answer names a stack.
func (r *region) lookUp(ctx context.Context, services []string) (found discovery, isReliable bool) {
	found.roots = map[string]bool{}
	owners := map[string]bool{}
	finder := &ownerFinder{aws: r.aws, known: map[string]string{}}
	for _, owner := range each(ctx, services, r.counter("services looked up", len(services)), finder.stackOf) {
		if owner.err != nil {
			found.unread = append(found.unread, r.notExamined("", owner.err))
		} else if owner.value != "" {
			owners[owner.value] = true
		}
	}
	if len(owners) == 0 {
		return found, len(services) == 0
	}

	ids := slices.Sorted(maps.Keys(owners))
	for i, stack := range each(ctx, ids, r.counter("stacks found", len(ids)), r.aws.Stack) {
		switch {
		case stack.err != nil:
			found.unread = append(found.unread, r.notExamined(stackName(ids[i]), stack.err))
		case stack.value.Status == "DELETE_COMPLETE":
			// A deleted stack still answers for 90 days, and may hide the one that has the service now.
			return discovery{}, false
		default:
			found.roots[cmp.Or(stack.value.RootID, stack.value.ID)] = true
		}
	}
	return found, true
}

// ownerFinder remembers the other resources that an answer names, which saves asking about them.
type ownerFinder struct {
	aws   *live.Client
	mutex sync.Mutex
	known map[string]string // stack ids by physical id
}

// stackOf returns the id of a service's stack, or "".
func (f *ownerFinder) stackOf(ctx context.Context, arn string) (string, error) {
	for _, physicalID := range physicalIDs(arn) {
		if stackID := f.recall(physicalID); stackID != "" {
			return stackID, nil
		}
		owner, err := f.aws.Owner(ctx, physicalID)
		if err != nil {
			return "", err
		}
		if owner.StackID != "" {
			f.remember(owner)
			return owner.StackID, nil
		}
	}
	return "", nil
}

func (f *ownerFinder) recall(physicalID string) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.known[physicalID]
}

func (f *ownerFinder) remember(owner live.Owner) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, physicalID := range owner.PhysicalIDs {
		f.known[physicalID] = owner.StackID
	}
}

// physicalIDs returns what a stack may call a service. One from before 2021 keeps its short
// ARN there, even after ECS has given it a long one.
func physicalIDs(arn string) []string {
	address := live.AddressOf(arn)
	if address.Cluster == "" {
		return []string{arn}
	}
	prefix, _, _ := strings.Cut(arn, "/")
	return []string{arn, prefix + "/" + address.Name}
}

// lookIntoStacks lists the resources of each root stack whose name matches.
func (r *region) lookIntoStacks(ctx context.Context, pattern string) discovery {
	r.report("listing the stacks")
	stacks, err := r.aws.Stacks(ctx)
	if err != nil {
		return discovery{unread: []Finding{r.notExamined("", err)}}
	}
	var ids []string
	for _, stack := range stacks {
		matches, _ := path.Match(pattern, stack.Name) // Run has checked the pattern
		if matches && stack.ParentID == "" {
			ids = append(ids, stack.ID)
		}
	}
	r.stacksMatched = len(ids)

	found := discovery{roots: map[string]bool{}}
	for i, holds := range each(ctx, ids, r.counter("stacks looked into", len(ids)), r.mayHoldService) {
		if holds.err != nil {
			found.unread = append(found.unread, r.notExamined(stackName(ids[i]), holds.err))
		} else if holds.value {
			found.roots[ids[i]] = true
		}
	}
	return found
}

func (r *region) mayHoldService(ctx context.Context, stackID string) (bool, error) {
	resources, err := r.aws.Resources(ctx, stackID)
	if err != nil {
		return false, err
	}
	for _, resource := range resources {
		isService := resource.Type == template.ServiceType || resource.Type == template.ExpressType
		if isService || template.IsNested(resource.Type) {
			return true, nil
		}
	}
	return false, nil
}

// stackName reads arn:aws:cloudformation:REGION:ACCOUNT:stack/NAME/ID.
func stackName(stackID string) string {
	return path.Base(path.Dir(stackID))
}
