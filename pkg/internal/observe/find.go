package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/headcount/headcount/pkg/internal/live"
	"github.com/headcount/headcount/pkg/internal/service"
	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/internal/wiring"
)

// Find reads a service by its ARN, and returns nil if it is not ACTIVE. A short ARN names no
// cluster, so for one it tries each of clusters, where "" is a cluster that the template does not name.
func Find(ctx context.Context, r Reader, arn string, clusters []string) (*live.Service, error) {
	if arn == "" {
		return nil, nil
	}
	address := live.AddressOf(arn)
	if address.Cluster != "" {
		return r.Service(ctx, []live.Address{address})
	}
	var places []live.Address
	for _, cluster := range clusters {
		places = append(places, live.Address{Cluster: cmp.Or(service.Name(cluster), "default"), Name: address.Name})
	}
	found, err := r.Service(ctx, slices.Compact(places))
	if err != nil {
		return nil, err
	}
	namesNoCluster := cmp.Or(clusters...) == ""
	if found == nil && namesNoCluster {
		return nil, noClusterError(address.Name)
	}
	return found, nil
}

// NewClusterFirst returns where to look for the service that the request's properties describe.
func (q Request) NewClusterFirst() []string {
	if !q.IsUpdate {
		return []string{clusterOf(q.Settings)}
	}
	return []string{clusterOf(q.Settings), clusterOf(q.Old)}
}

// OldClusterFirst returns where to look for the service that its old properties describe.
func (q Request) OldClusterFirst() []string {
	clusters := q.NewClusterFirst()
	slices.Reverse(clusters)
	return clusters
}

func clusterOf(s wiring.Settings) string {
	cluster := cmp.Or(s.Service.Get("Cluster"), tree.String(s.Cluster))
	if !template.Resolved(cluster) {
		return ""
	}
	return cluster.Text()
}
