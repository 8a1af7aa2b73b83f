package sandbox

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

var errBadRange = errors.New("MinCapacity and MaxCapacity must be a range of whole numbers")

type scalableTarget struct {
	logicalID string // empty for one that no stack owns
	minimum   int
	maximum   int
}

// registerTarget creates or overwrites a target, and moves the service's count into its range.
func (s *Sandbox) registerTarget(service *ecsService, target scalableTarget) error {
	if target.minimum < 0 || target.minimum > target.maximum {
		return errBadRange
	}
	s.targets[service.targetID()] = target
	inRange := min(max(service.Count(), target.minimum), target.maximum)
	if inRange != service.Count() {
		s.write(service, serviceWrite{count: &inRange, by: ByAutoscaling})
	}
	return nil
}

type targetHandler struct{ opaque }

func (targetHandler) replaces(old, properties *tree.Node) bool {
	return !tree.Equal(old.Get("ResourceId"), properties.Get("ResourceId"))
}

func (h targetHandler) update(r, _ *resource) error { return h.create(r) }

func (h targetHandler) create(r *resource) error {
	h.pause(handlerDelay)
	id := r.properties.Get("ResourceId").Text()
	namespace := r.properties.Get("ServiceNamespace").Text()
	r.physicalID = id + "|" + r.properties.Get("ScalableDimension").Text() + "|" + namespace
	if namespace != "ecs" {
		return nil
	}
	minimum, badMinimum := strconv.Atoi(r.properties.Get("MinCapacity").Text())
	maximum, badMaximum := strconv.Atoi(r.properties.Get("MaxCapacity").Text())
	if badMinimum != nil || badMaximum != nil {
		return errBadRange
	}
	cluster, name, _ := strings.Cut(strings.TrimPrefix(id, "service/"), "/")
	service, err := h.activeService(cluster, name)
	if err != nil {
		return fmt.Errorf("ECS service doesn't exist: %s", id)
	}
	return h.registerTarget(service, scalableTarget{logicalID: r.id, minimum: minimum, maximum: maximum})
}

func (h targetHandler) delete(r *resource) {
	id := r.properties.Get("ResourceId").Text()
	// A target that was renamed is registered again before its old resource is deleted.
	if h.targets[id].logicalID == r.id {
		delete(h.targets, id)
	}
}

func (s *Sandbox) describeScalableTargets(in *tree.Node) (*tree.Node, *apiError) {
	var targets []*tree.Node
	for _, id := range in.Get("ResourceIds").Texts() {
		if target, found := s.targets[id]; found {
			targets = append(targets, target.describe(id))
		}
	}
	return tree.Pair("ScalableTargets", tree.NewList(targets...)), nil
}

func (t scalableTarget) describe(id string) *tree.Node {
	return tree.Pair("ResourceId", tree.String(id)).
		With("ServiceNamespace", tree.String("ecs")).
		With("ScalableDimension", tree.String("ecs:service:DesiredCount")).
		With("MinCapacity", tree.Int(t.minimum)).
		With("MaxCapacity", tree.Int(t.maximum))
}
