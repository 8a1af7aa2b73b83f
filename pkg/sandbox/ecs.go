package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

type cluster struct {
	services index[ecsService] // the latest of each name, active or not
}

type ecsService struct {
	Service
	active  bool
	config  *serviceConfig
	changed signal   // fires at the next write, or when it gets room
	placed  timeline // the tasks for which ECS has found room

	neverHealthy  bool // it was created with tasks that do not work, and has no others
	rolloutFailed bool
	dips          []dip

	// For stale reads:
	written     time.Time
	beforeWrite *serviceState // nil if the latest write created the service
	readsSince  int
}

// serviceConfig is all of a service but its count. A write replaces it, and never changes it.
type serviceConfig struct {
	properties *tree.Node
	stackTags  map[string]string
	described  *tree.Node // as DescribeServices spells it, once it has been asked for
}

// serviceState is what one read of a service sees.
type serviceState struct {
	active  bool
	config  *serviceConfig
	desired int
	running int
	at      time.Time
	changes int // of its History
	placed  timeline
}

// serviceWrite is one call that changes a service. What is nil stays as it is.
type serviceWrite struct {
	config *serviceConfig
	count  *int
	by     string
}

// clusterName reads a cluster's name or ARN, which may be left out.
func clusterName(reference *tree.Node) string {
	return lastSegment(cmp.Or(reference.Text(), "default"))
}

func (service *ecsService) snapshot() Service {
	snapshot := service.Service
	snapshot.History = slices.Clone(snapshot.History)
	return snapshot
}

// findService returns the latest service of that name, active or not.
func (s *Sandbox) findService(clusterName, name string) *ecsService {
	cluster := s.clusters.get(clusterName)
	if cluster == nil {
		return nil
	}
	return cluster.services.get(name)
}

func (s *Sandbox) activeService(cluster, name string) (*ecsService, error) {
	service := s.findService(cluster, name)
	if service == nil || !service.active {
		return nil, fmt.Errorf("cluster %q has no active service %q", cluster, name)
	}
	return service, nil
}

func (s *Sandbox) ensureCluster(name string) *cluster {
	if s.clusters.get(name) == nil {
		s.clusters.set(name, &cluster{})
	}
	return s.clusters.get(name)
}

type clusterHandler struct{ opaque }

func (h clusterHandler) create(r *resource) error {
	r.physicalID = h.nameFor(r)
	h.ensureCluster(r.physicalID)
	return nil
}

// configure settles which revision a task definition's family means, as ECS does on a write.
func (s *Sandbox) configure(properties *tree.Node, stackTags map[string]string) *serviceConfig {
	if reference := properties.Get("TaskDefinition"); reference != nil {
		properties = properties.With("TaskDefinition", tree.String(s.definitionARN(reference.Text())))
	}
	return &serviceConfig{properties: properties, stackTags: stackTags}
}

func (s *Sandbox) createService(cluster, name string, w serviceWrite) (*ecsService, error) {
	if existing := s.findService(cluster, name); existing != nil && existing.active {
		return nil, fmt.Errorf("a service named %s already exists in cluster %s", name, cluster)
	}
	if err := s.checkDiscoveryNames(w.config.properties); err != nil {
		return nil, err
	}
	service := &ecsService{
		Service: Service{
			Cluster: cluster,
			Name:    name,
			History: []Change{{At: s.Now(), Count: *w.count, By: w.by}},
		},
		active:  true,
		config:  w.config,
		changed: s.clock.newSignal(),
		written: s.Now(),

		neverHealthy: s.isBroken(w.config),
	}
	service.ARN = s.arn("ecs", service.targetID())
	if s.options.ShortARNs {
		service.ARN = s.arn("ecs", "service/"+name)
	}
	s.ensureCluster(cluster).services.set(name, service)
	s.claimDiscoveryNames(service)
	s.services = append(s.services, service)
	s.place(service)
	return service, nil
}

// reportedARN is the service's ARN as ECS gives it, which a stack may not.
func (s *Sandbox) reportedARN(service *ecsService) string {
	if s.options.MigratedARNs {
		return s.arn("ecs", service.targetID())
	}
	return service.ARN
}

func (s *Sandbox) write(service *ecsService, w serviceWrite) {
	service.beforeWrite = s.state(service)
	service.written = s.Now()
	service.readsSince = 0
	if w.config != nil {
		service.config = w.config
		service.neverHealthy = service.neverHealthy && s.isBroken(w.config)
		service.rolloutFailed = false
		s.claimDiscoveryNames(service)
	}
	if w.count != nil {
		service.History = append(service.History, Change{At: s.Now(), Count: *w.count, By: w.by})
		s.place(service)
	}
	s.wake(service)
}

func (s *Sandbox) wake(service *ecsService) {
	service.changed.fire()
	service.changed = s.clock.newSignal()
}

func (s *Sandbox) deleteService(service *ecsService, by string) {
	s.write(service, serviceWrite{count: new(0), by: by})
	service.active = false
	s.services = slices.DeleteFunc(s.services, func(other *ecsService) bool { return other == service })
	s.targets.remove(service.targetID())
}

func (s *Sandbox) state(service *ecsService) *serviceState {
	return &serviceState{
		active:  service.active,
		config:  service.config,
		desired: service.Count(),
		running: s.runningAt(service, s.Now()),
		at:      s.Now(),
		changes: len(service.History),
		placed:  service.placed,
	}
}

// read returns the state that the replica which gets this call holds, or nil if it has not
// heard of the service.
func (s *Sandbox) read(service *ecsService) *serviceState {
	if s.Now().Sub(service.written) >= s.options.StaleReads {
		return s.state(service)
	}
	service.readsSince++
	if s.options.StaleReadsNeverFlip || service.readsSince%2 == 1 {
		return service.beforeWrite
	}
	return s.state(service)
}
