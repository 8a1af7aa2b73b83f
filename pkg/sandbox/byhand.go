package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Resource is a stack's record of one resource.
type Resource struct {
	PhysicalID string
	Properties []byte            // JSON, with every expression resolved
	Attributes map[string]string // of a service, a Headcount resource or a nested stack
}

// Resource returns what stands behind a stack's logical id, and whether there is anything.
func (s *Sandbox) Resource(stackName, logicalID string) (Resource, bool) {
	defer s.lock()()
	r := s.findResource(stackName, logicalID)
	if r == nil {
		return Resource{}, false
	}
	properties := cmp.Or(r.properties, tree.NewMap())
	return Resource{PhysicalID: r.physicalID, Properties: properties.JSON(), Attributes: maps.Clone(r.attributes)}, true
}

// Service returns the service behind a stack's logical id, and whether there is one. That of a
// service in a nested stack is a path, like App/Api/Web.
func (s *Sandbox) Service(stackName, logicalID string) (Service, bool) {
	defer s.lock()()
	r := s.findResource(stackName, logicalID)
	if r == nil || r.service == nil {
		return Service{}, false
	}
	return r.service.snapshot(), true
}

// CreateService makes a service that no stack owns.
func (s *Sandbox) CreateService(cluster, name string, count int) (Service, error) {
	defer s.lock()()
	if cluster == "" || name == "" || count < 0 {
		return Service{}, errors.New("a service needs a cluster, a name and a count of 0 or more")
	}
	config := s.configure(tree.Pair("TaskDefinition", tree.String(name)), nil)
	service, err := s.createService(cluster, name, serviceWrite{config: config, count: &count, by: ByHand})
	if err != nil {
		return Service{}, err
	}
	return service.snapshot(), nil
}

// Reread returns a service as it is now, even if it has been replaced or deleted. One that
// the sandbox never had comes back as it was given.
func (s *Sandbox) Reread(service Service) Service {
	defer s.lock()()
	found := s.findService(service.Cluster, service.Name)
	if found == nil {
		return service
	}
	return found.snapshot()
}

// Scale sets the count of an active service, as autoscaling would.
func (s *Sandbox) Scale(service Service, count int) error {
	defer s.lock()()
	found, err := s.activeService(service.Cluster, service.Name)
	if err != nil {
		return err
	}
	if count < 0 {
		return fmt.Errorf("cannot scale service %s to %d tasks", service.Name, count)
	}
	s.write(found, serviceWrite{count: &count, by: ByAutoscaling})
	return nil
}

// Edit changes a service outside its stack. properties is YAML or JSON, as in a template.
func (s *Sandbox) Edit(service Service, properties string) error {
	defer s.lock()()
	doc, err := tree.Parse([]byte(properties))
	if err != nil {
		return err
	}
	if doc.Root.Kind() != tree.Map {
		return errors.New("the properties must be a map of names to values")
	}
	found, err := s.activeService(service.Cluster, service.Name)
	if err != nil {
		return err
	}
	edited := found.config.properties
	for _, f := range doc.Root.Fields() {
		edited = edited.With(f.Key, f.Value)
	}
	s.write(found, serviceWrite{config: s.configure(edited, found.config.stackTags)})
	return nil
}

// DeleteService deletes a service outside its stack. It becomes INACTIVE, and its target goes.
func (s *Sandbox) DeleteService(service Service) error {
	defer s.lock()()
	found, err := s.activeService(service.Cluster, service.Name)
	if err != nil {
		return err
	}
	s.deleteService(found, ByHand)
	return nil
}

// SetRange moves the range of a service's scalable target, as a schedule or a person would, and
// the count into that range. It registers a target if there is none.
func (s *Sandbox) SetRange(service Service, minimum, maximum int) error {
	defer s.lock()()
	found, err := s.activeService(service.Cluster, service.Name)
	if err != nil {
		return err
	}
	return s.registerTarget(found, minimum, maximum)
}

// Deregister removes a service's scalable target outside its stack, with its policies and schedules.
func (s *Sandbox) Deregister(service Service) {
	defer s.lock()()
	s.targets.remove(service.targetID())
}

// Target returns the logical id and the maximum of a service's scalable target, or "" and 0.
// A target that no stack owns has no logical id.
func (s *Sandbox) Target(service Service) (logicalID string, maximum int) {
	defer s.lock()()
	target := s.targets.get(service.targetID())
	if target == nil {
		return "", 0
	}
	if !target.owner.holds() {
		return "", target.maximum
	}
	return target.owner.stack.path(target.owner.logicalID), target.maximum
}

// Range returns the live range of a service's scalable target, and whether it has one.
func (s *Sandbox) Range(service Service) (minimum, maximum int, found bool) {
	defer s.lock()()
	target := s.targets.get(service.targetID())
	if target == nil {
		return 0, 0, false
	}
	return target.minimum, target.maximum, true
}
