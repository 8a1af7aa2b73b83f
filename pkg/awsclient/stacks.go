package awsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// ErrNoStack is the error for a stack that does not exist.
var ErrNoStack = errors.New("the stack does not exist")

// Stack is a CloudFormation stack.
type Stack struct {
	ID, Name, Status string
	Started          time.Time         // when the latest create or update began
	Parameters       map[string]string // as given
	SSMValues        map[string]string // what the Parameter Store parameters resolved to
	Tags             map[string]string
	Outputs          map[string]string
	ParentID, RootID string // of a nested stack
}

// Deploying reports whether a create or an update is going forward.
func (s Stack) Deploying() bool {
	return s.Status == "CREATE_IN_PROGRESS" || s.Status == "UPDATE_IN_PROGRESS"
}

// RollingBack reports whether a rollback, or its cleanup, is under way.
func (s Stack) RollingBack() bool {
	return strings.Contains(s.Status, "ROLLBACK") && strings.HasSuffix(s.Status, "_IN_PROGRESS")
}

// IsEmpty reports whether only a change set has made the stack, or it holds nothing any more.
func (s Stack) IsEmpty() bool {
	return s.Status == "REVIEW_IN_PROGRESS" || s.Status == "ROLLBACK_COMPLETE" || s.Status == "DELETE_COMPLETE"
}

// Stack reads a stack by name or id.
func (c *Client) Stack(ctx context.Context, stack string) (Stack, error) {
	out, err := c.stacks().DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	isEmpty := err == nil && len(out.Stacks) == 0
	if isEmpty || hasCode(err, "ValidationError", "does not exist") {
		err = ErrNoStack
	}
	if err != nil {
		return Stack{}, cannot(err, "read stack %s", stack)
	}
	return newStack(out.Stacks[0]), nil
}

func newStack(found types.Stack) Stack {
	s := Stack{
		ID:         aws.ToString(found.StackId),
		Name:       aws.ToString(found.StackName),
		Status:     string(found.StackStatus),
		Started:    aws.ToTime(cmp.Or(found.LastUpdatedTime, found.CreationTime)),
		ParentID:   aws.ToString(found.ParentId),
		RootID:     aws.ToString(found.RootId),
		Parameters: map[string]string{},
		SSMValues:  map[string]string{},
		Tags:       map[string]string{},
		Outputs:    map[string]string{},
	}
	for _, output := range found.Outputs {
		s.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	for _, p := range found.Parameters {
		s.Parameters[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
		s.SSMValues[aws.ToString(p.ParameterKey)] = aws.ToString(p.ResolvedValue)
	}
	for _, tag := range found.Tags {
		s.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return s
}

// Resource is a stack's resource. The zero Resource is one that the stack lacks.
type Resource struct {
	LogicalID, Type, PhysicalID, Status string
	Updated                             time.Time
}

// Exists reports whether the stack holds the resource.
func (r Resource) Exists() bool { return r.PhysicalID != "" && r.Status != "DELETE_COMPLETE" }

// Resource reads one resource of a stack.
func (c *Client) Resource(ctx context.Context, stack, logicalID string) (Resource, error) {
	out, err := c.stacks().DescribeStackResource(ctx, &cloudformation.DescribeStackResourceInput{StackName: &stack, LogicalResourceId: &logicalID})
	// A missing stack has the same code, and must not pass for a missing resource.
	if hasCode(err, "ValidationError", "does not exist for stack") {
		return Resource{}, nil
	}
	if err != nil {
		return Resource{}, cannot(err, "read resource %s", logicalID)
	}
	r := out.StackResourceDetail
	return Resource{logicalID, aws.ToString(r.ResourceType), aws.ToString(r.PhysicalResourceId), string(r.ResourceStatus), aws.ToTime(r.LastUpdatedTimestamp)}, nil
}

// Resources reads every resource of a stack, by logical id.
func (c *Client) Resources(ctx context.Context, stack string) (map[string]Resource, error) {
	resources := map[string]Resource{}
	for pages := cloudformation.NewListStackResourcesPaginator(c.stacks(), &cloudformation.ListStackResourcesInput{StackName: &stack}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "list the stack's resources")
		}
		for _, r := range page.StackResourceSummaries {
			id := aws.ToString(r.LogicalResourceId)
			resources[id] = Resource{id, aws.ToString(r.ResourceType), aws.ToString(r.PhysicalResourceId), string(r.ResourceStatus), aws.ToTime(r.LastUpdatedTimestamp)}
		}
	}
	return resources, nil
}

// Template reads a stack's template as its macros left it. During a deploy, that is the incoming one.
func (c *Client) Template(ctx context.Context, stack string) (*template.Template, error) {
	return c.TemplateOf(ctx, Copy{Stack: stack})
}

// Copy names a template that CloudFormation holds: a stack's, or that of one of its change sets.
type Copy struct {
	Stack     string
	ChangeSet string
	AsWritten bool // before its macros ran
}

// TemplateOf reads a template that CloudFormation holds.
func (c *Client) TemplateOf(ctx context.Context, of Copy) (*template.Template, error) {
	in := &cloudformation.GetTemplateInput{StackName: &of.Stack, TemplateStage: types.TemplateStageProcessed}
	what := "the stack's template"
	if of.ChangeSet != "" {
		in.ChangeSetName = &of.ChangeSet
		what = "the change set's template"
	}
	if of.AsWritten {
		in.TemplateStage = types.TemplateStageOriginal
	}
	out, err := c.stacks().GetTemplate(ctx, in)
	if err != nil {
		return nil, cannot(err, "read %s", what)
	}
	// A byte order mark comes back as ?, like every character beyond ASCII.
	body := strings.TrimPrefix(aws.ToString(out.TemplateBody), "?")
	t, err := template.Parse([]byte(body))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", what, err)
	}
	return t, nil
}
