package sandbox

import (
	"errors"
	"fmt"

	"github.com/headcount/headcount/pkg/internal/tree"
)

// Service returns the service behind a stack's logical id, and whether there is one.
func (s *Sandbox) Service(stackName, logicalID string) (Service, bool) {
	defer s.lock()()
	st := s.findStack(stackName)
	if st == nil || st.resources[logicalID] == nil {
		return Service{}, false
	}
	service := st.resources[logicalID].service
	if service == nil {
		return Service{}, false
	}
	return service.snapshot(), true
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

// Scale sets a service's count, as autoscaling would. It ignores what TryScale refuses.
func (s *Sandbox) Scale(service Service, count int) { _ = s.TryScale(service, count) }

// TryScale is Scale, with an error for a negative count or a service that is not active.
func (s *Sandbox) TryScale(service Service, count int) error {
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
	target := s.targets[found.targetID()]
	target.minimum = minimum
	target.maximum = maximum
	return s.registerTarget(found, target)
}

// Target returns the logical id and the maximum of a service's scalable target, or "" and 0.
func (s *Sandbox) Target(service Service) (logicalID string, maximum int) {
	defer s.lock()()
	target := s.targets[service.targetID()]
	return target.logicalID, target.maximum
}
