package awsclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/headcount/headcount/pkg/cfn/tree"
)

// Policies reads a service's scaling policies, with their alarms, spelled as a template would spell them.
func (c *Client) Policies(ctx context.Context, address Address) ([]*tree.Node, error) {
	in := &applicationautoscaling.DescribeScalingPoliciesInput{ServiceNamespace: types.ServiceNamespaceEcs, ResourceId: new(address.resourceID())}
	var policies []types.ScalingPolicy
	for pages := applicationautoscaling.NewDescribeScalingPoliciesPaginator(c.scaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "read the scaling policies of %s", *in.ResourceId)
		}
		policies = append(policies, page.ScalingPolicies...)
	}
	list, err := tree.From(policies)
	return list.Items(), err
}

// Schedules reads a service's scheduled actions in the same way.
func (c *Client) Schedules(ctx context.Context, address Address) ([]*tree.Node, error) {
	in := &applicationautoscaling.DescribeScheduledActionsInput{ServiceNamespace: types.ServiceNamespaceEcs, ResourceId: new(address.resourceID())}
	var actions []types.ScheduledAction
	for pages := applicationautoscaling.NewDescribeScheduledActionsPaginator(c.scaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "read the scheduled actions of %s", *in.ResourceId)
		}
		actions = append(actions, page.ScheduledActions...)
	}
	list, err := tree.From(actions)
	return list.Items(), err
}
