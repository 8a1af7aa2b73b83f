package live

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
)

// Minimum returns the minimum of a service's scalable target, or nil if it has none.
func (c *Client) Minimum(ctx context.Context, address Address) (*int, error) {
	id := "service/" + address.Cluster + "/" + address.Name
	pages := applicationautoscaling.NewDescribeScalableTargetsPaginator(c.scaling, &applicationautoscaling.DescribeScalableTargetsInput{
		ServiceNamespace:  types.ServiceNamespaceEcs,
		ScalableDimension: types.ScalableDimensionECSServiceDesiredCount,
		ResourceIds:       []string{id},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "read the scalable target of %s", id)
		}
		for _, target := range page.ScalableTargets {
			if aws.ToString(target.ResourceId) == id {
				return new(int(aws.ToInt32(target.MinCapacity))), nil
			}
		}
	}
	return nil, nil
}
