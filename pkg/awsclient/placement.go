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

// InstanceARNs returns the ARNs of a cluster's active instances. ECS applies filter, an
// expression in its cluster query language, unless it is "".
func (c *Client) InstanceARNs(ctx context.Context, cluster, filter string) ([]string, error) {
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

// Instance is an active container instance.
type Instance struct {
	ARN        string
	Attributes map[string]string
	Ports      []string // those that are taken, as 80/tcp
}

// Instances reads a cluster's active instances.
func (c *Client) Instances(ctx context.Context, cluster string) ([]Instance, error) {
	arns, err := c.InstanceARNs(ctx, cluster, "")
	if err != nil {
		return nil, err
	}
	var instances []Instance
	for chunk := range slices.Chunk(arns, instancesPerCall) {
		out, err := c.ecs().DescribeContainerInstances(ctx, &ecs.DescribeContainerInstancesInput{Cluster: &cluster, ContainerInstances: chunk})
		if err != nil {
			return nil, cannot(err, "read the instances of cluster %s", cluster)
		}
		for _, found := range out.ContainerInstances {
			instances = append(instances, newInstance(found))
		}
	}
	return instances, nil
}

func newInstance(found types.ContainerInstance) Instance {
	instance := Instance{ARN: aws.ToString(found.ContainerInstanceArn), Attributes: map[string]string{}}
	for _, attribute := range found.Attributes {
		instance.Attributes[aws.ToString(attribute.Name)] = aws.ToString(attribute.Value)
	}
	// In spite of its name, this list has the ports that are in use.
	for _, resource := range found.RemainingResources {
		protocol := map[string]string{"PORTS": "/tcp", "PORTS_UDP": "/udp"}[aws.ToString(resource.Name)]
		for _, port := range resource.StringSetValue {
			instance.Ports = append(instance.Ports, port+protocol)
		}
	}
	return instance
}

// HasDefaultProviders reports whether a cluster has a default capacity provider strategy.
func (c *Client) HasDefaultProviders(ctx context.Context, cluster string) (bool, error) {
	out, err := c.ecs().DescribeClusters(ctx, &ecs.DescribeClustersInput{Clusters: []string{cluster}})
	if err != nil {
		return false, cannot(err, "read cluster %s", cluster)
	}
	return len(out.Clusters) > 0 && len(out.Clusters[0].DefaultCapacityProviderStrategy) > 0, nil
}
