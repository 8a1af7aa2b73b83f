package ecsconfig

import (
	"fmt"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// DefaultCluster is the cluster of a service that names none.
const DefaultCluster = "default"

const resourceIDPrefix = "service/"

// ResourceID is how a scalable target names a service.
type ResourceID struct {
	Cluster string
	Service string
}

// ResourceIDOf returns the id of a service. Each argument is a name or an ARN. Without a
// cluster it takes the one in the service's ARN, or else the default cluster.
func ResourceIDOf(cluster, service string) ResourceID {
	arnParts := strings.Split(service, "/")
	if cluster == "" && len(arnParts) == 3 {
		cluster = arnParts[1]
	}
	return ResourceID{Cluster: clusterName(cluster), Service: lastPart(service)}
}

// ParseResourceID reads a target's resolved ResourceId. The error says how it is malformed.
func ParseResourceID(text string) (ResourceID, error) {
	const form = "write it as service/<cluster name>/<service name>"
	if strings.Contains(text, "arn:") {
		return ResourceID{}, fmt.Errorf("the ResourceId %q holds an ARN; %s, with a Ref of the cluster and the service's Name attribute", text, form)
	}
	names, hasPrefix := strings.CutPrefix(text, resourceIDPrefix)
	cluster, service, _ := strings.Cut(names, "/")
	if !hasPrefix || cluster == "" || service == "" || strings.Contains(service, "/") {
		return ResourceID{}, fmt.Errorf("the ResourceId %q does not name an ECS service; %s", text, form)
	}
	return ResourceID{Cluster: cluster, Service: service}, nil
}

func (id ResourceID) String() string {
	return resourceIDPrefix + id.Cluster + "/" + id.Service
}

// ScalesService reports whether a scalable target with these properties is, or may be, an ECS service's.
func ScalesService(properties *tree.Node) bool {
	namespace := properties.Get("ServiceNamespace")
	return namespace.Kind() != tree.Scalar || namespace.Text() == "ecs"
}

// clusterName reads a service's Cluster property: a name, an ARN or nothing.
func clusterName(cluster string) string {
	if cluster == "" {
		return DefaultCluster
	}
	return lastPart(cluster)
}

func lastPart(nameOrARN string) string {
	return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:]
}
