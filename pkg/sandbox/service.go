package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

const (
	handlerDelay     = 1500 * time.Millisecond // from CloudFormation's event to its call to ECS
	configureTime    = 2 * time.Second         // from that call to CONFIGURATION_COMPLETE
	stabilizeTimeout = 3 * time.Minute
)

var errNotActive = errors.New("the service was not ACTIVE")

// serviceHandler is CloudFormation's handler for AWS::ECS::Service.
type serviceHandler struct{ opaque }

// createOnly maps each property that replaces a service to its default.
var createOnly = map[string]string{
	"Cluster":            "default",
	"LaunchType":         "",
	"Role":               "",
	"SchedulingStrategy": "REPLICA",
	"ServiceName":        "",
}

func (h serviceHandler) replaces(old, properties *tree.Node) bool {
	for key := range createOnly {
		was := old.Get(key).Text()
		is := properties.Get(key).Text()
		spared := h.options.DoubtfulEditsStayInPlace && isDoubtfulEdit(key, was, is)
		if was != is && !spared {
			return true
		}
	}
	return false
}

func isDoubtfulEdit(key, was, is string) bool {
	if key == "LaunchType" {
		return was == "" || is == ""
	}
	return lastSegment(cmp.Or(was, createOnly[key])) == lastSegment(cmp.Or(is, createOnly[key]))
}

func (h serviceHandler) create(r *resource) error {
	h.pause(handlerDelay)
	count, err := desiredCount(r.properties)
	if err != nil {
		return err
	}
	if count == nil {
		count = new(1)
	}
	cluster := clusterName(r.properties.Get("Cluster"))
	name := r.properties.Get("ServiceName").Text()
	if name == "" {
		name = h.generatedName(r)
	}
	if err := checkPercentages(r.properties); err != nil {
		return err
	}
	config := h.configure(withRebalancing(r.properties), r.stackTags)
	service, err := h.createService(cluster, name, serviceWrite{config: config, count: count, by: ByCloudFormation})
	if err != nil {
		return err
	}
	r.service = service
	r.physicalID = service.ARN
	r.attributes = map[string]string{"Name": service.Name, "ServiceArn": service.ARN}
	return nil
}

func (h serviceHandler) stabilize(r *resource) error {
	h.awaitConfiguration(r)
	if h.options.OptimisticStabilization {
		h.ready[r.id].fire()
	}
	return h.awaitTasks(r.service)
}

func (h serviceHandler) update(r, old *resource) error {
	h.pause(handlerDelay)
	service := r.service
	if !service.active {
		return errNotActive
	}
	w, err := h.writeFor(service, r, old)
	if err != nil {
		return err
	}
	was := service.config.properties
	oldTasks := service.Count()
	hasRoom := h.roomBeside(service, w.config) > 0
	h.write(service, w)
	err = h.roll(service, was, oldTasks, hasRoom)
	if err != nil && !h.rollingBack() { // a rollback returns to the tasks that still run
		return err
	}
	h.awaitConfiguration(r)
	return h.awaitTasks(service)
}

// writeFor returns what CloudFormation sends to UpdateService: everything, changed or not.
func (h serviceHandler) writeFor(service *ecsService, r, old *resource) (serviceWrite, error) {
	count, err := desiredCount(r.properties)
	if err != nil {
		return serviceWrite{}, err
	}
	if h.leavesCountAlone(old) && tree.Equal(old.properties.Get("DesiredCount"), r.properties.Get("DesiredCount")) {
		count = nil
	}
	tagsAlone := h.configure(service.config.properties, r.stackTags)
	unchanged := tree.Equal(old.properties, r.properties)
	if unchanged && h.options.StackTagsSpareCount {
		return serviceWrite{config: tagsAlone}, nil
	}
	countOnly := tree.Equal(old.properties.With("DesiredCount", nil), r.properties.With("DesiredCount", nil))
	if countOnly && h.options.CountUpdateSparesService {
		return serviceWrite{config: tagsAlone, count: count, by: ByCloudFormation}, nil
	}
	newDefinition := !tree.Equal(old.properties.Get("TaskDefinition"), r.properties.Get("TaskDefinition"))
	sendsDefinition := newDefinition || (countOnly && !unchanged)
	if sendsDefinition && r.properties.Get("DeploymentController", "Type").Text() == "CODE_DEPLOY" {
		return serviceWrite{}, errors.New("unable to update task definition on services with a CODE_DEPLOY deployment controller")
	}
	properties := withLiveSettings(r.properties, service.config.properties)
	if err := checkPercentages(properties); err != nil {
		return serviceWrite{}, err
	}
	return serviceWrite{config: h.configure(properties, r.stackTags), count: count, by: ByCloudFormation}, nil
}

func (o *operation) leavesCountAlone(r *resource) bool {
	return o.revertsDrift && r.service != nil && o.targets.get(r.service.targetID()) != nil
}

func (h serviceHandler) awaitConfiguration(r *resource) {
	h.pause(configureTime)
	if h.options.OptimisticStabilization {
		h.recordConfigured(r)
	}
}

// awaitTasks follows awaitConfiguration, and ends when the service has all its tasks.
func (h serviceHandler) awaitTasks(service *ecsService) error {
	h.pause(h.timeToServe() - configureTime)
	deadline := h.Now().Add(stabilizeTimeout + h.timeToServe() - usualTaskStartup)
	for !h.isStable(service) {
		left := deadline.Sub(h.Now())
		if left <= 0 {
			service.rolloutFailed = true
			return errors.New("ECS Deployment Circuit Breaker was triggered")
		}
		h.await(service.changed, min(left, service.placed.untilOldAs(h.timeToServe(), h.Now())))
	}
	if !service.active {
		return errNotActive
	}
	return nil
}

func (h serviceHandler) isStable(service *ecsService) bool {
	state := h.state(service)
	if state.desired == 0 {
		return true
	}
	return !h.isBroken(state.config) && h.healthyAt(service, h.Now()) >= state.desired
}

func (h serviceHandler) delete(r *resource) {
	if r.service != nil && r.service.active {
		h.deleteService(r.service, ByCloudFormation)
	}
}

func isDaemon(properties *tree.Node) bool {
	return properties.Get("SchedulingStrategy").Text() == "DAEMON"
}

// desiredCount returns nil where the count is left out.
func desiredCount(properties *tree.Node) (*int, error) {
	if properties.Get("InitialDesiredCount") != nil {
		return nil, errors.New("extraneous key [InitialDesiredCount] is not permitted")
	}
	value := properties.Get("DesiredCount")
	if value == nil {
		return nil, nil
	}
	count, err := integer(value)
	if err != nil || count < 0 || isDaemon(properties) {
		return nil, fmt.Errorf("DesiredCount %s is not valid for this service", value.JSON())
	}
	return &count, nil
}
