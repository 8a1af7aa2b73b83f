package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// maxTargetsInCall limits both the ids that a call may name and the length of its page.
const maxTargetsInCall = 50

var errBadRange = errors.New("MinCapacity and MaxCapacity must be a range of whole numbers")

type scalableTarget struct {
	owner   owner // the zero owner for one that no stack has
	minimum int
	maximum int

	suspended *tree.Node       // its SuspendedState
	policies  index[policy]    // by name
	schedules index[tree.Node] // by name
	listed    *tree.Node       // the schedules that its resource lists
	causes    []string         // of its scaling activities, oldest first
}

func (t *scalableTarget) suspends(activity string) bool {
	return t.suspended.Get(activity).Text() == "true"
}

// owner is a resource of a stack.
type owner struct {
	stack     *stack
	logicalID string
}

// registerTarget creates a target or sets its range, and moves the service's count into its range.
func (s *Sandbox) registerTarget(service *ecsService, minimum, maximum int) error {
	if minimum < 0 || minimum > maximum {
		return errBadRange
	}
	target := cmp.Or(s.targets.get(service.targetID()), &scalableTarget{})
	target.minimum = minimum
	target.maximum = maximum
	s.targets.set(service.targetID(), target)
	inRange := target.clamp(service.Count())
	if inRange == service.Count() {
		return nil
	}
	cause := fmt.Sprintf("the range was set to %d to %d", target.minimum, target.maximum)
	if s.options.LiftDelay == 0 {
		s.scale(service, inRange, cause)
		return nil
	}
	s.clock.spawn(func() {
		s.Sleep(s.options.LiftDelay)
		defer s.lock()()
		s.scale(service, inRange, cause)
	})
	return nil
}

func (t *scalableTarget) clamp(count int) int { return min(max(count, t.minimum), t.maximum) }

// scale is a scaling activity.
func (s *Sandbox) scale(service *ecsService, count int, cause string) {
	target := s.targets.get(service.targetID())
	if target == nil || count == service.Count() {
		return
	}
	target.causes = append(target.causes, cause)
	s.write(service, serviceWrite{count: &count, by: ByAutoscaling})
}

func (s *Sandbox) describeScalingActivities(in *tree.Node) (*tree.Node, *apiError) {
	target := s.targetOf(in)
	var activities []*tree.Node
	for _, cause := range slices.Backward(target.causes) {
		activities = append(activities, tree.Pair("Cause", tree.String(cause)))
	}
	return tree.Pair("ScalingActivities", tree.NewList(activities...)), nil
}

type targetHandler struct{ opaque }

func (targetHandler) replaces(old, properties *tree.Node) bool {
	return !tree.Equal(old.Get("ResourceId"), properties.Get("ResourceId"))
}

func (h targetHandler) create(r *resource) error {
	h.pause(handlerDelay)
	id := r.properties.Get("ResourceId").Text()
	namespace := r.properties.Get("ServiceNamespace").Text()
	physicalID := id + "|" + r.properties.Get("ScalableDimension").Text() + "|" + namespace
	if existing := h.targets.get(id); existing != nil && existing.owner.holds() && existing.owner != h.owner(r) {
		return fmt.Errorf("%s already exists in stack %s", physicalID, existing.owner.stack.id)
	}
	r.physicalID = physicalID
	if namespace != "ecs" {
		return nil
	}
	return h.register(r)
}

// update sends the template's range, whatever a schedule or a person has made of the live one.
func (h targetHandler) update(r, _ *resource) error {
	h.pause(handlerDelay)
	if r.properties.Get("ServiceNamespace").Text() != "ecs" {
		return nil
	}
	if h.targets.get(r.properties.Get("ResourceId").Text()) == nil {
		return fmt.Errorf("the scalable target %s was not found", r.physicalID)
	}
	return h.register(r)
}

func (h targetHandler) register(r *resource) error {
	minimum, badMinimum := integer(r.properties.Get("MinCapacity"))
	maximum, badMaximum := integer(r.properties.Get("MaxCapacity"))
	if badMinimum != nil || badMaximum != nil {
		return errBadRange
	}
	id := r.properties.Get("ResourceId").Text()
	parts := strings.Split(id, "/")
	if len(parts) != 3 || parts[0] != "service" {
		return fmt.Errorf("unsupported service namespace, resource type or scalable dimension: %s", id)
	}
	service, err := h.activeService(parts[1], parts[2])
	if err != nil {
		return fmt.Errorf("ECS service doesn't exist: %s", id)
	}
	if err := h.registerTarget(service, minimum, maximum); err != nil {
		return err
	}
	target := h.targets.get(id)
	target.owner = h.owner(r)
	target.suspended = r.properties.Get("SuspendedState")
	target.reschedule(r.properties.Get("ScheduledActions"))
	return nil
}

// delete knows the target only by its id, whichever resource has registered that since.
func (h targetHandler) delete(r *resource) {
	id, _, _ := strings.Cut(r.physicalID, "|")
	h.targets.remove(id)
}

func (h targetHandler) owner(r *resource) owner { return owner{stack: h.stack, logicalID: r.id} }

// holds reports whether the stack still has the resource, and has not let go of it by retaining it.
func (o owner) holds() bool { return o.stack != nil && o.stack.resources[o.logicalID] != nil }

func (s *Sandbox) describeScalableTargets(in *tree.Node) (*tree.Node, *apiError) {
	ids := in.Get("ResourceIds").Texts()
	if len(ids) > maxTargetsInCall {
		return nil, badRequest("ValidationException", "ResourceIds must have length less than or equal to %d", maxTargetsInCall)
	}
	if len(ids) == 0 {
		ids = s.targets.keys
	} else {
		ids = slices.DeleteFunc(ids, func(id string) bool { return s.targets.get(id) == nil })
	}
	size, err := s.pageSize(in.Get("MaxResults"), maxTargetsInCall, maxTargetsInCall)
	if err != nil {
		return nil, err
	}
	ids, next := page(ids, in.Get("NextToken").Text(), size)
	var targets []*tree.Node
	for _, id := range ids {
		targets = append(targets, s.targets.get(id).describe(id))
	}
	return tree.Pair("ScalableTargets", tree.NewList(targets...)).With("NextToken", optional(next)), nil
}

func (t *scalableTarget) describe(id string) *tree.Node {
	return tree.Pair("ResourceId", tree.String(id)).
		With("ServiceNamespace", tree.String("ecs")).
		With("ScalableDimension", tree.String("ecs:service:DesiredCount")).
		With("MinCapacity", tree.Int(t.minimum)).
		With("MaxCapacity", tree.Int(t.maximum))
}
