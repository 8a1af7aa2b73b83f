package awsclient

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// instancesPerCall is the most that DescribeContainerInstances takes.
const instancesPerCall = 100

// Instances returns the ARNs of a cluster's active instances. ECS applies filter, an
// expression in its cluster query language, unless it is "".
func (c *Client) Instances(ctx context.Context, cluster, filter string) ([]string, error) {
	in := &ecs.ListContainerInstancesInput{Cluster: &cluster, Status: types.ContainerInstanceStatusActive}
	if filter != "" {
		in.Filter = &filter
	}
	var arns []string
	for pages := ecs.NewListContainerInstancesPaginator(c.ecs(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if hasCode(err, "ClusterNotFoundException", "") {
			break
		}
		if err != nil {
			return nil, cannot(err, "list the instances of cluster %s", cluster)
		}
		arns = append(arns, page.ContainerInstanceArns...)
	}
	return arns, nil
}

// Attributes returns the values that each attribute has among some instances.
func (c *Client) Attributes(ctx context.Context, cluster string, instances []string) (map[string][]string, error) {
	values := map[string][]string{}
	for chunk := range slices.Chunk(instances, instancesPerCall) {
		out, err := c.ecs().DescribeContainerInstances(ctx, &ecs.DescribeContainerInstancesInput{Cluster: &cluster, ContainerInstances: chunk})
		if err != nil {
			return nil, cannot(err, "read the instances of cluster %s", cluster)
		}
		for _, instance := range out.ContainerInstances {
			for _, attribute := range instance.Attributes {
				name := aws.ToString(attribute.Name)
				value := aws.ToString(attribute.Value)
				if !slices.Contains(values[name], value) {
					values[name] = append(values[name], value)
				}
			}
		}
	}
	return values, nil
}

// HasDefaultProviders reports whether a cluster has a default capacity provider strategy.
func (c *Client) HasDefaultProviders(ctx context.Context, cluster string) (bool, error) {
	out, err := c.ecs().DescribeClusters(ctx, &ecs.DescribeClustersInput{Clusters: []string{cluster}})
	if err != nil {
		return false, cannot(err, "read cluster %s", cluster)
	}
	return len(out.Clusters) > 0 && len(out.Clusters[0].DefaultCapacityProviderStrategy) > 0, nil
}
