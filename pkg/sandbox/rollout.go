package sandbox

import (
	"cmp"
	"errors"
	"math"
	"slices"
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

var (
	minimumPercent = []string{"DeploymentConfiguration", "MinimumHealthyPercent"}
	maximumPercent = []string{"DeploymentConfiguration", "MaximumPercent"}
	rebalancing    = []string{"AvailabilityZoneRebalancing"}
)

// withLiveSettings fills in what an update leaves out, and ECS keeps.
func withLiveSettings(properties, live *tree.Node) *tree.Node {
	for _, path := range [][]string{minimumPercent, maximumPercent, rebalancing, {"PlacementConstraints"}} {
		properties = properties.WithAt(path, cmp.Or(properties.Get(path...), live.Get(path...)))
	}
	return properties
}

// withRebalancing turns rebalancing on for a new service that allows it and does not say.
func withRebalancing(properties *tree.Node) *tree.Node {
	enabled := withDefault(properties, "ENABLED", rebalancing...)
	if checkPercentages(enabled) != nil {
		return withDefault(properties, "DISABLED", rebalancing...)
	}
	return enabled
}

// checkPercentages refuses what CreateService and UpdateService do.
func checkPercentages(properties *tree.Node) error {
	properties = withServiceDefaults(properties)
	minimum := number(properties.Get(minimumPercent...), math.NaN())
	maximum := number(properties.Get(maximumPercent...), math.NaN())
	switch {
	case isDaemon(properties) && maximum > 100:
		return errors.New("the daemon scheduling strategy does not support values above 100 for maximumPercent")
	case minimum == 100 && maximum == 100:
		return errors.New("maximumPercent and minimumHealthyPercent cannot both be 100")
	case properties.Get(rebalancing...).Text() == "ENABLED" && maximum <= 100:
		return errors.New("availability zone rebalancing does not support maximumPercent <= 100")
	}
	return nil
}

// roll starts the rolling update that a write has called for, if any. old and oldTasks are the service's before it,
// and hasRoom says whether an instance could take a new task beside those.
func (s *Sandbox) roll(service *ecsService, old *tree.Node, oldTasks int, hasRoom bool) error {
	now := withServiceDefaults(service.config.properties)
	isChanged := func(key string) bool { return !tree.Equal(old.Get(key), service.config.properties.Get(key)) }
	controller := cmp.Or(now.Get("DeploymentController", "Type").Text(), "ECS")
	strategy := cmp.Or(now.Get("DeploymentConfiguration", "Strategy").Text(), "ROLLING")
	tasks := service.Count()
	if !slices.ContainsFunc(deploying, isChanged) || controller != "ECS" || strategy != "ROLLING" || min(tasks, oldTasks) == 0 {
		return nil
	}
	share := func(path []string) float64 {
		return number(now.Get(path...), math.NaN()) * float64(tasks) / 100 // a made-up value holds nothing up
	}
	fewest := math.Ceil(share(minimumPercent))
	most := math.Floor(share(maximumPercent))
	if tasks > s.roomFor(service) {
		return errRolloutStuck
	}
	if fewest < float64(tasks) {
		service.dips = append(service.dips, dip{s.Now(), s.Now().Add(s.timeToServe() - configureTime), int(fewest)})
	} else if most <= float64(tasks) || (!hasRoom && tasks >= oldTasks) {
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
