package sandbox

import (
	"strconv"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

const (
	maxServicesInCall   = 10
	usualServicesListed = 10
	maxListed           = 100
)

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
	cluster := s.clusters.get(clusterName(in.Get("cluster")))
	if cluster == nil {
		return nil, errNoCluster
	}
	var services, failures []*tree.Node
	for _, name := range names {
		var state *serviceState
		service := cluster.services.get(lastSegment(name))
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

func (s *Sandbox) listClusters(in *tree.Node) (*tree.Node, *apiError) {
	size, err := s.pageSize(in.Get("maxResults"), maxListed, maxListed)
	if err != nil {
		return nil, err
	}
	names, next := page(s.clusters.keys, in.Get("nextToken").Text(), size)
	var arns []string
	for _, name := range names {
		arns = append(arns, s.arn("ecs", "cluster/"+name))
	}
	return tree.Pair("clusterArns", tree.Strings(arns...)).With("nextToken", optional(next)), nil
}

// listServices drops deleted services after it cuts the page, so a page may be short and yet not the last.
func (s *Sandbox) listServices(in *tree.Node) (*tree.Node, *apiError) {
	cluster := s.clusters.get(clusterName(in.Get("cluster")))
	if cluster == nil {
		return nil, errNoCluster
	}
	size, err := s.pageSize(in.Get("maxResults"), usualServicesListed, maxListed)
	if err != nil {
		return nil, err
	}
	strategy := in.Get("schedulingStrategy").Text()
	names, next := page(cluster.services.keys, in.Get("nextToken").Text(), size)
	var arns []string
	for _, name := range names {
		service := cluster.services.get(name)
		wanted := strategy == "" || (strategy == "DAEMON") == isDaemon(service.config.properties)
		if service.active && wanted {
			arns = append(arns, s.reportedARN(service))
		}
	}
	return tree.Pair("serviceArns", tree.Strings(arns...)).With("nextToken", optional(next)), nil
}
