package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/headcount/headcount/pkg/internal/tree"
)

const (
	handlerDelay     = 1500 * time.Millisecond // from CloudFormation's event to its call to ECS
	stabiliseTimeout = 3 * time.Minute
)

// serviceHandler is CloudFormation's handler for AWS::ECS::Service.
type serviceHandler struct{ opaque }

// createOnly maps each property that replaces a service to its default.
var createOnly = map[string]string{"Cluster": "default", "Role": "", "SchedulingStrategy": "REPLICA", "ServiceName": "", "LaunchType": ""}

func (h serviceHandler) replaces(old, properties *tree.Node) bool {
	for key, omitted := range createOnly {
		was, is := old.Get(key).Text(), properties.Get(key).Text()
		doubtful := lastSegment(cmp.Or(was, omitted)) == lastSegment(cmp.Or(is, omitted)) || key == "LaunchType" && (was == "" || is == "")
		if was != is && (!doubtful || !h.options.DoubtfulEditsStayInPlace) {
			return true
		}
	}
	return false
}

func (h serviceHandler) create(r *resource) error {
	h.wait(handlerDelay)
	count, err := desiredCount(r.properties)
	if err != nil {
		return err
	}
	service := &ecsService{active: true, properties: r.properties, stackTags: r.stackTags, Service: Service{
		Cluster: lastSegment(cmp.Or(r.properties.Get("Cluster").Text(), "default")),
		Name:    cmp.Or(r.properties.Get("ServiceName").Text(), h.unique(h.stack.name+"-"+r.id)),
	}}
	if existing := h.findService(service.Cluster, service.Name); existing != nil && existing.active {
		return fmt.Errorf("a service named %s already exists in cluster %s", service.Name, service.Cluster)
	}
	if service.ARN = arn("ecs", service.targetID()); h.options.ShortARNs {
		service.ARN = arn("ecs", "service/"+service.Name)
	}
	h.services = append(h.services, service)
	h.setCount(service, *cmp.Or(count, new(1)), ByCloudFormation)
	r.physicalID, r.attributes = service.ARN, map[string]string{"Name": service.Name, "ServiceArn": service.ARN}
	return nil
}

func (h serviceHandler) update(r, old *resource) error {
	h.wait(handlerDelay)
	service := h.serviceOf(r)
	count, err := desiredCount(r.properties)
	unchanged := tree.Equal(old.properties, r.properties)
	countOnly := tree.Equal(old.properties.With("DesiredCount", nil), r.properties.With("DesiredCount", nil))
	switch {
	case err != nil:
		return err
	case service == nil || !service.active:
		return errors.New("the service was not ACTIVE")
	case unchanged && h.options.StackTagsSpareCount:
		count = nil
	case countOnly && h.options.CountUpdateSparesService:
	case !unchanged && r.properties.Get("DeploymentController", "Type").Text() == "CODE_DEPLOY" &&
		(countOnly || !tree.Equal(old.properties.Get("TaskDefinition"), r.properties.Get("TaskDefinition"))):
		return errors.New("unable to update task definition on services with a CODE_DEPLOY deployment controller")
	default:
		service.properties = r.properties
	}
	if service.stackTags = r.stackTags; count != nil {
		h.setCount(service, *count, ByCloudFormation)
	}
	return nil
}

func (h serviceHandler) settle(r *resource) error {
	service := h.serviceOf(r)
	h.wait(taskStartup)
	stable := func() bool {
		return service.Count() == 0 || !h.isBroken(service) && h.running(service) >= service.Count()
	}
	if !h.waitUntil(stabiliseTimeout, stable) {
		return errors.New("ECS Deployment Circuit Breaker was triggered")
	}
	return nil
}

func (h serviceHandler) delete(r *resource) {
	if service := h.serviceOf(r); service != nil && service.active {
		h.setCount(service, 0, ByCloudFormation)
		service.active = false
		delete(h.targets, service.targetID())
	}
}

func (s *Sandbox) serviceOf(r *resource) *ecsService {
	cluster := lastSegment(cmp.Or(r.properties.Get("Cluster").Text(), "default"))
	for _, service := range slices.Backward(s.services) {
		// A short ARN does not tell two clusters' services apart.
		if service.ARN == r.physicalID && (!s.options.ShortARNs || service.Cluster == cluster) {
			return service
		}
	}
	return nil
}

func desiredCount(properties *tree.Node) (*int, error) {
	if properties.Get("InitialDesiredCount") != nil {
		return nil, errors.New("extraneous key [InitialDesiredCount] is not permitted")
	}
	value := properties.Get("DesiredCount")
	if value == nil {
		return nil, nil
	}
	n, err := strconv.Atoi(value.Text())
	if err != nil || n < 0 || properties.Get("SchedulingStrategy").Text() == "DAEMON" {
		return nil, fmt.Errorf("DesiredCount %s is not valid for this service", value.JSON())
	}
	return &n, nil
}
