package awsclient

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/headcount/headcount/pkg/ecsconfig"
)

// TargetsPerCall is the most that DescribeScalableTargets takes.
const TargetsPerCall = 50

// Range is the bounds of a scalable target.
type Range struct{ Min, Max int }

func (r Range) String() string { return fmt.Sprintf("%d to %d", r.Min, r.Max) }

// Range returns the range of a service's scalable target, or nil if it has none.
func (c *Client) Range(ctx context.Context, address Address) (*Range, error) {
	ranges, err := c.Ranges(ctx, []Address{address})
	return ranges[address], err
}

// Ranges reads the scalable targets of up to TargetsPerCall services, and leaves out those with none.
func (c *Client) Ranges(ctx context.Context, addresses []Address) (map[Address]*Range, error) {
	var ids []string
	for _, address := range addresses {
		ids = append(ids, address.resourceID())
	}
	pages := applicationautoscaling.NewDescribeScalableTargetsPaginator(c.scaling(), &applicationautoscaling.DescribeScalableTargetsInput{
		ServiceNamespace:  types.ServiceNamespaceEcs,
		ScalableDimension: types.ScalableDimensionECSServiceDesiredCount,
		ResourceIds:       ids,
	})
	ranges := map[Address]*Range{}
	for pages.HasMorePages() && len(ranges) < len(ids) {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "read the scalable target of %s", ids[0])
		}
		for _, target := range page.ScalableTargets {
			if i := slices.Index(ids, aws.ToString(target.ResourceId)); i >= 0 {
				ranges[addresses[i]] = &Range{Min: int(aws.ToInt32(target.MinCapacity)), Max: int(aws.ToInt32(target.MaxCapacity))}
			}
		}
	}
	return ranges, nil
}

// LatestScaling returns the cause of a service's latest scaling activity, or "" if it has had none.
func (c *Client) LatestScaling(ctx context.Context, address Address) (string, error) {
	id := address.resourceID()
	out, err := c.scaling().DescribeScalingActivities(ctx, &applicationautoscaling.DescribeScalingActivitiesInput{
		ServiceNamespace: types.ServiceNamespaceEcs,
		ResourceId:       &id,
		MaxResults:       new(int32(1)),
	})
	if err != nil || len(out.ScalingActivities) == 0 {
		return "", cannot(err, "read the scaling activities of %s", id)
	}
	return aws.ToString(out.ScalingActivities[0].Cause), nil
}

func (a Address) resourceID() string {
	return ecsconfig.ResourceID{Cluster: a.Cluster, Service: a.Name}.String()
}
