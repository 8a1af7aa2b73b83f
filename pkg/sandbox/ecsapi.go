package sandbox

import (
	"strconv"

	"github.com/headcount/headcount/pkg/internal/tree"
)

const maxServicesInCall = 10

var (
	errNoCluster = badRequest("ClusterNotFoundException", "Cluster not found.")
	errNoService = badRequest("ServiceNotFoundException", "Service not found.")
)

func invalidParameter(format string, args ...any) *apiError {
	return badRequest("InvalidParameterException", format, args...)
}

func (s *Sandbox) describeServices(in *tree.Node) (*tree.Node, *apiError) {
	names := in.Get("services").Texts()
	if len(names) > maxServicesInCall {
		return nil, invalidParameter("service names can have at most %d items.", maxServicesInCall)
	}
	cluster := s.clusters[clusterName(in.Get("cluster"))]
	if cluster == nil {
		return nil, errNoCluster
	}
	var services, failures []*tree.Node
	for _, name := range names {
		var state *serviceState
		service := cluster.services[lastSegment(name)]
		if service != nil {
			state = s.read(service)
		}
		if state == nil {
			failures = append(failures, tree.Pair("arn", tree.String(name)).With("reason", tree.String("MISSING")))
			continue
		}
		services = append(services, s.describeService(service, state))
	}
	return tree.Pair("services", tree.NewList(services...)).With("failures", tree.NewList(failures...)), nil
}

func (s *Sandbox) updateService(in *tree.Node) (*tree.Node, *apiError) {
	service := s.findService(clusterName(in.Get("cluster")), lastSegment(in.Get("service").Text()))
	if service == nil {
		return nil, errNoService
	}
	justCreated := service.beforeWrite == nil
	if justCreated && s.read(service) == nil {
		return nil, errNoService
	}
	if !service.active {
		return nil, badRequest("ServiceNotActiveException", "Service was not ACTIVE.")
	}
	w := serviceWrite{by: ByAPI}
	if text := in.Get("desiredCount").Text(); text != "" {
		count, err := strconv.Atoi(text)
		if err != nil || count < 0 || isDaemon(service.config.properties) {
			return nil, invalidParameter("desiredCount %s is not valid for this service.", text)
		}
		w.count = &count
	}
	if definition := in.Get("taskDefinition"); definition != nil {
		w.config = s.configure(service.config.properties.With("TaskDefinition", definition), service.config.stackTags)
	}
	s.write(service, w)
	return tree.Pair("service", s.describeService(service, s.state(service))), nil
}
