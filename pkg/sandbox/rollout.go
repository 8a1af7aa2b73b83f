package sandbox

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file models a rolling update. ECS may stop tasks down to the minimum before it starts any, so here it does.

var errRolloutStuck = errors.New("the service was unable to stop or start tasks during a deployment because of its deployment configuration")

// deploying lists the properties whose change starts a deployment.
var deploying = []string{
	"ForceNewDeployment", "LoadBalancers", "NetworkConfiguration", "PlatformVersion", "ServiceConnectConfiguration",
	"ServiceRegistries", "TaskDefinition", "VolumeConfigurations", "VpcLatticeConfigurations",
}

// dip is a time in which a rollout leaves a service with fewer tasks.
type dip struct {
	from, until time.Time
	tasks       int
}

// withLivePercentages fills in the percentages that an update leaves out.
func withLivePercentages(properties, live *tree.Node) *tree.Node {
	for _, key := range []string{"MinimumHealthyPercent", "MaximumPercent"} {
		path := []string{"DeploymentConfiguration", key}
		properties = properties.WithAt(path, cmp.Or(properties.Get(path...), live.Get(path...)))
	}
	return properties
}

// roll starts the rolling update that a write has called for, if any. old and oldTasks are the service's before it.
func (s *Sandbox) roll(service *ecsService, old *tree.Node, oldTasks int) error {
	now := withServiceDefaults(service.config.properties)
	isChanged := func(key string) bool { return !tree.Equal(old.Get(key), service.config.properties.Get(key)) }
	controller := cmp.Or(now.Get("DeploymentController", "Type").Text(), "ECS")
	strategy := cmp.Or(now.Get("DeploymentConfiguration", "Strategy").Text(), "ROLLING")
	tasks := service.Count()
	if !slices.ContainsFunc(deploying, isChanged) || controller != "ECS" || strategy != "ROLLING" || isDaemon(now) || min(tasks, oldTasks) == 0 {
		return nil
	}
	share := func(key string) float64 {
		percent, err := strconv.ParseFloat(now.Get("DeploymentConfiguration", key).Text(), 64)
		if err != nil {
			return math.NaN() // a made-up value holds nothing up
		}
		return percent * float64(tasks) / 100
	}
	fewest := math.Ceil(share("MinimumHealthyPercent"))
	most := math.Floor(share("MaximumPercent"))
	if fewest < float64(tasks) {
		service.dips = append(service.dips, dip{s.Now(), s.Now().Add(s.timeToServe() - configureTime), int(fewest)})
	} else if most <= float64(tasks) {
		return errRolloutStuck
	}
	return nil
}

// spared returns how many of some tasks the service's rollouts have left it at a time.
func (service *ecsService) spared(tasks int, at time.Time) int {
	for _, d := range service.dips {
		if !at.Before(d.from) && at.Before(d.until) {
			tasks = min(tasks, d.tasks)
		}
	}
	return tasks
}
