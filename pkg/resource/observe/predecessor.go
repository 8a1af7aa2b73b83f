package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/count"
)

// successor is a new service, which may take over from another.
type successor struct {
	Request
	properties *tree.Node        // nil where the resource has no copy of them
	address    awsclient.Address // zero until the service exists
}

// takeOver observes the predecessor: the largest of the services that are named, and of those
// that a search finds. replaced is what the service's own logical id stood for, if anything.
func (s successor) takeOver(ctx context.Context, r Reader, replaced awsclient.Resource) (Observation, error) {
	named, isSettled, err := s.named(ctx, r, replaced)
	if err != nil {
		return Observation{}, err
	}
	seen := Observation{Facts: count.Facts{OldInitial: s.Old.Initial}, Service: named}
	var found match
	if s.searches() && !isSettled {
		found, seen.PassedOver, err = s.search(ctx, r, hasTasks(named))
		seen.Service = awsclient.Largest(named, found.Service)
	}
	if err != nil || seen.Service == nil {
		return seen, err
	}
	wasFound := seen.Service != named // a search may find the very service that is named
	if s.needsRange(true) {
		seen.Facts, err = withRange(ctx, r, seen.Facts, seen.Service.Address)
		if err != nil {
			return seen, err
		}
	}

	// Those reads may have been slow, and the count must be the last thing read.
	seen.Service, err = r.Service(ctx, []awsclient.Address{seen.Service.Address})
	seen.Facts.Predecessor = seen.Service.Count()
	if seen.Service != nil && wasFound {
		seen.Facts.Found = seen.Service.Name
		seen.Facts.FoundBy = found.sign.Shared
	}
	return seen, err
}

func (s successor) searches() bool { return s.Settings.Searches() && s.properties != nil }

func hasTasks(s *awsclient.Service) bool { return s != nil && s.Desired > 0 }

// named returns the largest ACTIVE service among the replaced one and those that the settings name.
// isSettled says that one of them is surely the predecessor. A service that the template still
// declares is not: wiring lists those that share a target, whichever of them is renamed.
// Nor is one at a path, since another stack's next template cannot be read.
func (s successor) named(ctx context.Context, r Reader, replaced awsclient.Resource) (largest *awsclient.Service, isSettled bool, err error) {
	var logicalIDs []string
	var elsewhere []*awsclient.Service
	for _, name := range s.Settings.Predecessors(s.Old) {
		if !strings.Contains(name, "/") {
			logicalIDs = append(logicalIDs, name)
			continue
		}
		found, err := s.atPath(ctx, r, name)
		if err != nil {
			return nil, false, err
		}
		elsewhere = append(elsewhere, found)
	}
	listed, err := r.Resources(ctx, logicalIDs)
	if err != nil {
		return nil, false, err
	}
	active, err := s.activeAmong(ctx, r, append([]awsclient.Resource{replaced}, s.others(listed)...))
	if err != nil {
		return nil, false, err
	}

	largest = awsclient.Largest(elsewhere...)
	for _, one := range active {
		largest = awsclient.Largest(largest, one.Service)
		isSettled = isSettled || one.resource == replaced
		if isSettled || !s.searches() || !hasTasks(one.Service) {
			continue
		}
		declared, err := r.Declared(ctx, one.resource.LogicalID)
		if err != nil {
			return nil, false, searchError(err)
		}
		isSettled = declared == nil
	}
	return largest, isSettled, nil
}

// atPath returns the ACTIVE service at a path from the root stack, or nil.
func (s successor) atPath(ctx context.Context, r Reader, path string) (*awsclient.Service, error) {
	r, err := rootOf(ctx, r)
	if err != nil {
		return nil, err
	}
	var resources []awsclient.Resource
	for logicalID := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		if resources != nil {
			isStack := resources[0].Type == template.StackType && resources[0].Exists()
			if !isStack {
				return nil, nil
			}
			r = r.Nested(resources[0])
		}
		resources, err = r.Resources(ctx, []string{logicalID})
		if err != nil {
			return nil, err
		}
	}
	active, err := s.activeAmong(ctx, r, s.others(resources))
	if len(active) == 0 {
		return nil, err
	}
	return active[0].Service, nil
}

func rootOf(ctx context.Context, r Reader) (Reader, error) {
	parent, err := r.Parent(ctx)
	if err != nil || parent == nil {
		return r, err
	}
	return rootOf(ctx, parent)
}

// others leaves out the new service itself, which exists by the time that a handoff runs.
func (s successor) others(resources []awsclient.Resource) []awsclient.Resource {
	return slices.DeleteFunc(resources, func(resource awsclient.Resource) bool { return resource.PhysicalID == s.Settings.ServiceARN })
}

// held is an ACTIVE service, and its stack's resource for it.
type held struct {
	*awsclient.Service
	resource awsclient.Resource
}

// activeAmong reads the ACTIVE services among some of a stack's resources.
func (s successor) activeAmong(ctx context.Context, r Reader, resources []awsclient.Resource) ([]held, error) {
	var services []awsclient.Resource
	var addresses []awsclient.Address
	for _, resource := range resources {
		if resource.Type != template.ServiceType || resource.PhysicalID == "" {
			continue
		}
		services = append(services, resource)
		address := awsclient.AddressOf(resource.PhysicalID)
		if address.Cluster != "" {
			addresses = append(addresses, address)
		}
	}
	atFirstSight, err := r.Services(ctx, addresses)
	if err != nil {
		return nil, err
	}
	var active []held
	for _, resource := range services {
		found := atFirstSight[awsclient.AddressOf(resource.PhysicalID)]
		if found == nil {
			found, err = s.lookFor(ctx, r, resource)
		}
		if err != nil {
			return nil, err
		}
		if found != nil {
			active = append(active, held{found, resource})
		}
	}
	return active, nil
}

// lookFor returns nil only for a service that is certainly gone. For a short ARN, that takes knowing its cluster.
func (s successor) lookFor(ctx context.Context, r Reader, resource awsclient.Resource) (*awsclient.Service, error) {
	address := awsclient.AddressOf(resource.PhysicalID)
	oldCluster := clusterOf(s.Old)
	wasInOldCluster := resource.PhysicalID == s.Old.ServiceARN && oldCluster != ""
	if address.Cluster != "" || wasInOldCluster {
		return r.Service(ctx, placesOf(resource.PhysicalID, []string{oldCluster}))
	}
	found, err := r.Service(ctx, placesOf(resource.PhysicalID, s.oldClusterFirst()))
	isAnother := found != nil && found.Address != s.address // a successor may have the same name
	if err != nil || isAnother {
		return found, err
	}
	applied, err := r.Applied(ctx, resource)
	if err != nil {
		return nil, err
	}
	if applied == nil {
		return nil, lostPredecessorError(address.Name)
	}
	return r.Service(ctx, placesOf(resource.PhysicalID, []string{applied.Get("Cluster").Text()}))
}
