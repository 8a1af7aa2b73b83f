package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
	"github.com/headcount/headcount/pkg/schema"
)

// find reads a stack's service, and returns nil if it is not ACTIVE.
func find(ctx context.Context, r Reader, resource awsclient.Resource, clusters []string) (*awsclient.Service, error) {
	if resource.PhysicalID == "" {
		return nil, nil
	}
	found, err := r.Service(ctx, placesOf(resource.PhysicalID, clusters))
	if err != nil {
		return nil, err
	}
	address := awsclient.AddressOf(resource.PhysicalID)
	namesNoCluster := address.Cluster == "" && cmp.Or(clusters...) == ""
	if found == nil && namesNoCluster {
		return nil, noClusterError(address.Name)
	}
	return found, nil
}

// placesOf returns where to look for a service. A short ARN names no cluster, so for one that
// is each of clusters, where "" is a cluster that the template does not name.
func placesOf(arn string, clusters []string) []awsclient.Address {
	address := awsclient.AddressOf(arn)
	if address.Cluster != "" {
		return []awsclient.Address{address}
	}
	var places []awsclient.Address
	for _, cluster := range clusters {
		places = append(places, awsclient.Address{Cluster: cmp.Or(ecsconfig.Name(cluster), "default"), Name: address.Name})
	}
	return slices.Compact(places)
}

// newClusterFirst returns where to look for the service that the request's properties describe.
func (q Request) newClusterFirst() []string {
	if !q.IsUpdate {
		return []string{clusterOf(q.Settings)}
	}
	return []string{clusterOf(q.Settings), clusterOf(q.Old)}
}

// oldClusterFirst returns where to look for the service that its old properties describe.
func (q Request) oldClusterFirst() []string {
	clusters := q.newClusterFirst()
	slices.Reverse(clusters)
	return clusters
}

func clusterOf(s schema.Settings) string {
	cluster := cmp.Or(s.Service.Get("Cluster"), tree.String(s.Cluster))
	if !template.Resolved(cluster) {
		return ""
	}
	return cluster.Text()
}
