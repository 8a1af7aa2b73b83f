package awsclient

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/ecsconfig"
)

// TaskDefinition reads a task definition, spelled as a template would spell it, or nil if
// there is none.
func (c *Client) TaskDefinition(ctx context.Context, reference string) (*tree.Node, error) {
	out, err := c.ecs().DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: &reference})
	if hasCode(err, "ClientException", "Unable to describe task definition") {
		return nil, nil
	}
	if err != nil {
		return nil, cannot(err, "read task definition %s", reference)
	}
	return tree.From(out.TaskDefinition)
}

// Task reads each revision once, since it never changes. A deploy that renames many services
// would otherwise read all of their task definitions for each of them.
func (c *Client) Task(ctx context.Context, reference string) (ecsconfig.Task, error) {
	remembered, isKnown := c.tasks.Load(reference)
	if isKnown {
		return remembered.(ecsconfig.Task), nil
	}
	definition, err := c.TaskDefinition(ctx, reference)
	task := ecsconfig.TaskOf(definition)
	namesRevision := strings.Contains(ecsconfig.Name(reference), ":")
	if definition != nil && namesRevision {
		c.tasks.Store(reference, task)
	}
	return task, err
}
