package awsclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/headcount/headcount/pkg/ecsconfig"
)

// arnsPerPage is the most that ECS lists at once. Unasked, ListServices gives ten.
const arnsPerPage int32 = 100

// Clusters lists the ARNs of the region's clusters.
func (c *Client) Clusters(ctx context.Context) ([]string, error) {
	var arns []string
	pages := ecs.NewListClustersPaginator(c.ecs(), &ecs.ListClustersInput{MaxResults: new(arnsPerPage)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "list the clusters")
		}
		arns = append(arns, page.ClusterArns...)
	}
	return arns, nil
}

// ReplicaServices lists the ARNs of a cluster's services that have a desired count.
func (c *Client) ReplicaServices(ctx context.Context, cluster string) ([]string, error) {
	var arns []string
	pages := ecs.NewListServicesPaginator(c.ecs(), &ecs.ListServicesInput{
		Cluster:            &cluster,
		SchedulingStrategy: types.SchedulingStrategyReplica,
		MaxResults:         new(arnsPerPage),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if hasCode(err, "ClusterNotFoundException", "") {
			return nil, nil // deleted since it was listed
		}
		if err != nil {
			return nil, cannot(err, "list the services of cluster %s", ecsconfig.Name(cluster))
		}
		arns = append(arns, page.ServiceArns...)
	}
	return arns, nil
}

// Owner is the stack that a resource belongs to, or belonged to. The zero Owner is none.
type Owner struct {
	StackID     string
	PhysicalIDs []string // of the stack's first 100 resources
}

// Owner finds a resource's stack by its physical id.
func (c *Client) Owner(ctx context.Context, physicalID string) (Owner, error) {
	out, err := c.stacks().DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: &physicalID})
	if hasCode(err, "ValidationError", "does not exist") {
		return Owner{}, nil
	}
	if err != nil {
		return Owner{}, cannot(err, "find the stack of %s", physicalID)
	}
	var owner Owner
	for _, resource := range out.StackResources {
		owner.StackID = aws.ToString(resource.StackId)
		owner.PhysicalIDs = append(owner.PhysicalIDs, aws.ToString(resource.PhysicalResourceId))
	}
	return owner, nil
}

// Stacks reads every stack of the region, nested ones included.
func (c *Client) Stacks(ctx context.Context) ([]Stack, error) {
	var stacks []Stack
	pages := cloudformation.NewDescribeStacksPaginator(c.stacks(), &cloudformation.DescribeStacksInput{})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "list the stacks")
		}
		for _, found := range page.Stacks {
			stacks = append(stacks, newStack(found))
		}
	}
	return stacks, nil
}
