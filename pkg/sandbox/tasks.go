package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file models a service's tasks, and what ECS says of them in the service's events.

// reportsKept is how many minutes of reports of unhealthy tasks a service shows.
const reportsKept = 10

// Serving returns how many of a service's tasks were running and healthy at some time.
func (s *Sandbox) Serving(service Service, at time.Time) int {
	defer s.lock()()
	found := s.findService(service.Cluster, service.Name)
	if found == nil {
		return 0
	}
	return found.spared(s.healthyAt(found, at), at)
}

func (s *Sandbox) runningAt(service *ecsService, at time.Time) int {
	return service.placed.oldAsAt(s.options.TaskStartup, at)
}

func (s *Sandbox) healthyAt(service *ecsService, at time.Time) int {
	if service.neverHealthy {
		return 0
	}
	return limited(service.placed.oldAsAt(s.timeToServe(), at), s.options.HealthyLimit)
}

// place starts or stops a service's tasks after a change of its count. The room that this frees goes to the others.
func (s *Sandbox) place(changed *ecsService) {
	if s.options.Room == 0 && len(s.instances[changed.Cluster]) == 0 {
		s.placeWithin(changed, plenty)
		return
	}
	s.placeWithin(changed, changed.placed.latest())
	for _, service := range s.services {
		placed := service.placed.latest()
		s.placeWithin(service, min(placed+s.freeRoom(), max(placed, s.roomFor(service))))
	}
}

func (s *Sandbox) placeWithin(service *ecsService, room int) {
	tasks := min(limited(service.Count(), s.options.TaskLimit), room)
	if tasks != service.placed.latest() {
		service.placed = append(service.placed, Change{At: s.Now(), Count: tasks})
		s.wake(service)
	}
}

func (s *Sandbox) freeRoom() int {
	free := cmp.Or(s.options.Room, plenty)
	for _, service := range s.services {
		free -= service.placed.latest()
	}
	return free
}

func (s *Sandbox) timeToServe() time.Duration { return s.options.TaskStartup + s.options.TaskWarmUp }

func limited(tasks, limit int) int {
	if limit > 0 {
		return min(tasks, limit)
	}
	return tasks
}

type serviceEvent struct {
	at      time.Time
	message string
}

// describeEvents returns the events that a state of a service shows, newest first.
func (s *Sandbox) describeEvents(service *ecsService, state *serviceState) *tree.Node {
	events := slices.Concat(s.scalingEvents(service, state), s.healthEvents(service, state))
	slices.SortStableFunc(events, func(a, b serviceEvent) int { return a.at.Compare(b.at) })
	var described []*tree.Node
	for _, event := range slices.Backward(events) {
		message := "(service " + service.Name + ") " + event.message
		described = append(described, tree.Pair("message", tree.String(message)).With("createdAt", epochSeconds(event.at)))
	}
	return tree.NewList(described...)
}

// scalingEvents reports a steady state after a change of the count only if it came before the next change.
func (s *Sandbox) scalingEvents(service *ecsService, state *serviceState) []serviceEvent {
	var events []serviceEvent
	before := 0
	for _, change := range state.placed {
		if change.Count > before {
			events = append(events, serviceEvent{change.At, fmt.Sprintf("has started %d tasks.", change.Count-before)})
		}
		before = change.Count
	}
	changes := service.History[:state.changes]
	for i, change := range changes {
		if change.Count > state.placed.oldAsAt(0, change.At) {
			events = append(events, serviceEvent{change.At, "was unable to place a task."})
		}
		until := state.at
		if i+1 < len(changes) {
			until = changes[i+1].At
		}
		if steady, isReached := s.steadyAfter(service, change, until); isReached {
			events = append(events, serviceEvent{steady, "has reached a steady state."})
		}
	}
	return events
}

func (s *Sandbox) steadyAfter(service *ecsService, change Change, until time.Time) (at time.Time, isReached bool) {
	if s.healthyAt(service, change.At) >= change.Count {
		return change.At, true
	}
	for _, placement := range service.placed {
		at = placement.At.Add(s.timeToServe())
		isMeanwhile := at.After(change.At) && !at.After(until)
		if isMeanwhile && s.healthyAt(service, at) >= change.Count {
			return at, true
		}
	}
	return time.Time{}, false
}

// healthEvents has a report for each minute in which a task was unhealthy past its grace period.
func (s *Sandbox) healthEvents(service *ecsService, state *serviceState) []serviceEvent {
	grace, _ := time.ParseDuration(state.config.properties.Get("HealthCheckGracePeriodSeconds").Text() + "s") // none is 0
	var events []serviceEvent
	for minutes := range time.Duration(reportsKept) {
		at := state.at.Truncate(time.Minute).Add(-minutes * time.Minute)
		judged := service.placed.oldAsAt(s.options.TaskStartup+grace, at)
		if judged > s.healthyAt(service, at) {
			events = append(events, serviceEvent{at, "(task 1) failed container health checks."})
		}
	}
	return events
}
