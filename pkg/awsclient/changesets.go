package awsclient

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

// ChangeSet is a change set that is ready to be executed, or that holds no change.
type ChangeSet struct {
	ID             string
	Stack          Stack  // the stack's id and name, with the parameters and tags that the change set gives it
	Status         string // with its ExecutionStatus
	RevertsDrift   bool
	RollbackIsOff  bool
	IncludesNested bool                      // each nested stack that changes has a change set of its own
	Changes        map[string]ResourceChange // by logical id
}

// ResourceChange is what a change set says about one resource.
type ResourceChange struct {
	Action    string   // Add, Modify, Remove and so on
	Imported  string   // the identifier of a resource that the change set imports
	LeftAlone []string // the properties that AWS manages, and that a drift-aware change set sends only if they are edited
	InPlace   bool     // it is modified, and certainly not replaced
	Replaced  bool     // it is certainly replaced
	ChangeSet string   // a nested stack's own, if it was included
	Certain   []string // the properties that change
	Possible  []string // those that may, depending on other resources
}

// ChangeSet reads a change set by its ARN, or by its name and its stack.
func (c *Client) ChangeSet(ctx context.Context, stack, name string) (*ChangeSet, error) {
	return c.changeSet(ctx, stack, name, checkReady)
}

// ChangeSetAsItIs also reads one that is being made or executed. It may then list no changes yet.
func (c *Client) ChangeSetAsItIs(ctx context.Context, arn string) (*ChangeSet, error) {
	return c.changeSet(ctx, "", arn, func(*cloudformation.DescribeChangeSetOutput) error { return nil })
}

func (c *Client) changeSet(ctx context.Context, stack, name string, check func(*cloudformation.DescribeChangeSetOutput) error) (*ChangeSet, error) {
	in := &cloudformation.DescribeChangeSetInput{ChangeSetName: &name}
	if stack != "" {
		in.StackName = &stack
	}
	var set *ChangeSet
	for pages := cloudformation.NewDescribeChangeSetPaginator(c.stacks(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "read change set %s", name)
		}
		if set == nil {
			if err := check(page); err != nil {
				return nil, fmt.Errorf("change set %s %w", name, err)
			}
			set = newChangeSet(page)
		}
		for _, change := range page.Changes {
			if change.ResourceChange != nil {
				set.Changes[aws.ToString(change.ResourceChange.LogicalResourceId)] = set.newResourceChange(*change.ResourceChange)
			}
		}
	}
	return set, nil
}

func checkReady(out *cloudformation.DescribeChangeSetOutput) error {
	reason := aws.ToString(out.StatusReason)
	isEmpty := strings.Contains(reason, "didn't contain changes") || strings.Contains(reason, "No updates are to be performed")
	isSpent := out.ExecutionStatus == types.ExecutionStatusObsolete || strings.HasPrefix(string(out.ExecutionStatus), "EXECUTE_")
	switch {
	case out.Status == types.ChangeSetStatusFailed && isEmpty:
		return nil
	case out.Status == types.ChangeSetStatusFailed:
		return fmt.Errorf("failed, and cannot be executed: %s", reason)
	case out.Status != types.ChangeSetStatusCreateComplete:
		return fmt.Errorf("is in %s; plan again when it is complete", out.Status)
	case isSpent:
		return fmt.Errorf("is %s, and cannot be executed; make a new one", out.ExecutionStatus)
	}
	return nil
}

func newChangeSet(out *cloudformation.DescribeChangeSetOutput) *ChangeSet {
	return &ChangeSet{
		ID:             aws.ToString(out.ChangeSetId),
		Stack:          newStack(types.Stack{StackId: out.StackId, StackName: out.StackName, Parameters: out.Parameters, Tags: out.Tags}),
		Status:         string(out.Status) + " " + string(out.ExecutionStatus),
		RevertsDrift:   out.DeploymentMode == types.DeploymentModeRevertDrift,
		RollbackIsOff:  rollbackIsOff(out.DeploymentConfig),
		IncludesNested: aws.ToBool(out.IncludeNestedStacks),
		Changes:        map[string]ResourceChange{},
	}
}

// rollbackIsOff follows CloudFormation, whose default in Express mode is no rollback.
func rollbackIsOff(config *types.DeploymentConfig) bool {
	if config == nil {
		return false
	}
	if config.DisableRollback != nil {
		return *config.DisableRollback
	}
	return config.Mode == types.DeploymentConfigModeExpress
}

// IsPlaceholder reports whether a parameter's text stands for what only the deploy will give, such as a sibling stack's output.
func IsPlaceholder(text string) bool {
	return strings.Contains(strings.ReplaceAll(text, "{{resolve:", ""), "{{")
}

// HasPlaceholders reports whether CloudFormation worked the changes out from values that are made up.
func (set *ChangeSet) HasPlaceholders() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(set.Stack.Parameters)), IsPlaceholder)
}

// proves reports whether a detail shows that its property changes. Each use of a placeholder
// is listed as a change, and so is all that follows from it.
func (set *ChangeSet) proves(detail types.ResourceChangeDetail) bool {
	switch {
	case detail.Evaluation != types.EvaluationTypeStatic:
		return false
	case detail.ChangeSource == types.ChangeSourceParameterReference:
		return !IsPlaceholder(set.Stack.Parameters[aws.ToString(detail.CausingEntity)])
	}
	return !set.HasPlaceholders()
}

func (set *ChangeSet) newResourceChange(raw types.ResourceChange) ResourceChange {
	change := ResourceChange{
		Action:    string(raw.Action),
		InPlace:   raw.Replacement == types.ReplacementFalse,
		Replaced:  raw.Replacement == types.ReplacementTrue && !set.HasPlaceholders(),
		ChangeSet: aws.ToString(raw.ChangeSetId),
	}
	if raw.Action == types.ChangeActionImport {
		change.Imported = aws.ToString(raw.PhysicalResourceId)
	}
	for _, ignored := range raw.ResourceDriftIgnoredAttributes {
		if ignored.Reason == types.DriftIgnoredReasonManagedByAws {
			change.LeftAlone = append(change.LeftAlone, strings.Join(propertyPath(aws.ToString(ignored.Path)), "."))
		}
	}
	for _, detail := range raw.Details {
		property := propertyOf(detail.Target)
		if property == "" {
			continue
		}
		if set.proves(detail) {
			change.Certain = append(change.Certain, property)
		} else {
			change.Possible = append(change.Possible, property)
		}
	}
	return change
}

// propertyOf returns "" for a change of metadata or of a policy.
func propertyOf(target *types.ResourceTargetDefinition) string {
	switch {
	case target == nil:
		return ""
	case target.Attribute == types.ResourceAttributeTags:
		return "Tags"
	case target.Attribute == types.ResourceAttributeProperties:
		return aws.ToString(target.Name)
	}
	return ""
}
