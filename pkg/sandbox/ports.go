package sandbox

import (
	"cmp"
	"math"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// This file models the tasks of which an instance can run only one. A cluster with no instances has room for any.

const plenty = math.MaxInt32

// claim is what one task of an instance may hold: a host port, or the place of a distinctInstance service.
type claim struct{ kind, name string }

func (s *Sandbox) claimsOf(service *ecsService, config *serviceConfig) []claim {
	properties := withServiceDefaults(config.properties)
	if properties.Get("LaunchType").Text() != "EC2" || isDaemon(properties) {
		return nil
	}
	var claims []claim
	for _, constraint := range properties.Get("PlacementConstraints").Items() {
		if constraint.Get("Type").Text() == "distinctInstance" {
			claims = append(claims, claim{"service", service.Name})
		}
	}
	definition := s.definitions[properties.Get("TaskDefinition").Text()]
	mode := definition.Get("NetworkMode").Text()
	for _, container := range definition.Get("ContainerDefinitions").Items() {
		for _, mapping := range withContainerDefaults(container, mode).Get("PortMappings").Items() {
			if port := mapping.Get("HostPort").Text(); port != "0" && mode != "awsvpc" {
				claims = append(claims, claim{mapping.Get("Protocol").Text(), port})
			}
		}
	}
	return claims
}

// claimsIn returns what the tasks on each instance hold, but for one service's. Older services take the first instances.
func (s *Sandbox) claimsIn(cluster string, except *ecsService) [][]claim {
	claimed := make([][]claim, len(s.instances[cluster]))
	for _, service := range s.services {
		if service.Cluster != cluster || service == except {
			continue
		}
		claims := append(s.claimsOf(service, service.config), claim{"service", service.Name}) // which a later constraint meets
		free := s.freeInstances(service, service.config, claimed)
		for _, i := range free[:min(len(free), service.placed.latest())] {
			claimed[i] = append(claimed[i], claims...)
		}
	}
	return claimed
}

func (s *Sandbox) freeInstances(service *ecsService, config *serviceConfig, claimed [][]claim) []int {
	wanted := s.claimsOf(service, config)
	var free []int
	for i, attributes := range s.instances[service.Cluster] {
		isTaken := slices.ContainsFunc(wanted, func(c claim) bool { return slices.Contains(claimed[i], c) })
		isRuledOut := slices.ContainsFunc(config.properties.Get("PlacementConstraints").Items(), func(constraint *tree.Node) bool {
			matches, _ := satisfies(attributes, constraint.Get("Expression").Text())
			return !matches
		})
		if !isTaken && !isRuledOut {
			free = append(free, i)
		}
	}
	return free
}

// roomFor returns the most tasks that a service can run.
func (s *Sandbox) roomFor(service *ecsService) int { return s.room(service, service.config, service) }

// roomBeside returns how many tasks of a new configuration fit beside those that a service has.
func (s *Sandbox) roomBeside(service *ecsService, config *serviceConfig) int {
	return s.room(service, cmp.Or(config, service.config), nil)
}

func (s *Sandbox) room(service *ecsService, config *serviceConfig, except *ecsService) int {
	if len(s.instances[service.Cluster]) == 0 || s.claimsOf(service, config) == nil {
		return plenty
	}
	return len(s.freeInstances(service, config, s.claimsIn(service.Cluster, except)))
}

// describePorts lists the ports that are taken, which ECS reports among an instance's remaining resources.
func describePorts(name, protocol string, claims []claim) *tree.Node {
	var ports []string
	for _, c := range claims {
		if c.kind == protocol {
			ports = append(ports, c.name)
		}
	}
	return tree.Pair("name", tree.String(name)).With("stringSetValue", tree.Strings(ports...))
}
