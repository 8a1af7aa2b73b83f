package sandbox

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/headcount/headcount/pkg/internal/tree"
)

type scalableTarget struct {
	logicalID        string
	minimum, maximum int
}

// Target returns the logical id and the maximum of a service's scalable target, or "" and 0.
func (s *Sandbox) Target(service Service) (logicalID string, maximum int) {
	defer s.lock()()
	target := s.targets[service.targetID()]
	return target.logicalID, target.maximum
}

type targetHandler struct{ opaque }

func (targetHandler) replaces(old, properties *tree.Node) bool {
	return !tree.Equal(old.Get("ResourceId"), properties.Get("ResourceId"))
}

func (h targetHandler) update(r, _ *resource) error { return h.create(r) }

// create registers the target, which moves the service's count into its range.
func (h targetHandler) create(r *resource) error {
	h.wait(handlerDelay)
	id, namespace := r.properties.Get("ResourceId").Text(), r.properties.Get("ServiceNamespace").Text()
	r.physicalID = id + "|" + r.properties.Get("ScalableDimension").Text() + "|" + namespace
	if namespace != "ecs" {
		return nil
	}
	minimum, badMinimum := strconv.Atoi(r.properties.Get("MinCapacity").Text())
	maximum, badMaximum := strconv.Atoi(r.properties.Get("MaxCapacity").Text())
	if badMinimum != nil || badMaximum != nil || minimum > maximum {
		return errors.New("MinCapacity and MaxCapacity must be a range of whole numbers")
	}
	cluster, name, _ := strings.Cut(strings.TrimPrefix(id, "service/"), "/")
	service := h.findService(cluster, name)
	if service == nil || !service.active {
		return fmt.Errorf("ECS service doesn't exist: %s", id)
	}
	h.targets[id] = scalableTarget{r.id, minimum, maximum}
	if inRange := min(max(service.Count(), minimum), maximum); inRange != service.Count() {
		h.setCount(service, inRange, ByAutoscaling)
	}
	return nil
}

func (h targetHandler) delete(r *resource) {
	// A target that was renamed is registered again before its old resource is deleted.
	if id := r.properties.Get("ResourceId").Text(); h.targets[id].logicalID == r.id {
		delete(h.targets, id)
	}
}

func (s *Sandbox) describeScalableTargets(in *tree.Node) (*tree.Node, *apiError) {
	var targets []*tree.Node
	for _, id := range in.Get("ResourceIds").Texts() {
		if target, found := s.targets[id]; found {
			targets = append(targets, tree.Pair("ResourceId", tree.String(id)).
				With("MinCapacity", tree.Int(target.minimum)).With("MaxCapacity", tree.Int(target.maximum)))
		}
	}
	return tree.Pair("ScalableTargets", tree.NewList(targets...)), nil
}
