package sandbox

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// discoveryName is a name in a Service Connect namespace. One service at a time may have it.
type discoveryName struct{ namespace, name string }

func discoveryNames(properties *tree.Node) []discoveryName {
	connect := properties.Get("ServiceConnectConfiguration")
	if connect.Get("Enabled").Text() != "true" {
		return nil
	}
	namespace := cmp.Or(connect.Get("Namespace").Text(), "the default of cluster "+clusterName(properties.Get("Cluster")))
	var names []discoveryName
	for _, service := range connect.Get("Services").Items() {
		name := cmp.Or(service.Get("DiscoveryName").Text(), service.Get("PortName").Text())
		names = append(names, discoveryName{namespace: namespace, name: name})
	}
	return names
}

// checkDiscoveryNames refuses a new service that wants a name which another one has.
func (s *Sandbox) checkDiscoveryNames(properties *tree.Node) error {
	for _, wanted := range discoveryNames(properties) {
		holder := s.discovered[wanted]
		if holder != nil && holder.active && slices.Contains(discoveryNames(holder.config.properties), wanted) {
			return fmt.Errorf("the Service Connect name %s is already in use by service %s", wanted.name, holder.Name)
		}
	}
	return nil
}

func (s *Sandbox) claimDiscoveryNames(service *ecsService) {
	for _, name := range discoveryNames(service.config.properties) {
		s.discovered[name] = service
	}
}
