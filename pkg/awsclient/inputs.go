package awsclient

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

// This file reads the values that a template takes from outside itself.

// Export is a value that templates can import.
type Export struct{ Value, StackID string }

// Exports reads the exports of this account and region, by name.
func (c *Client) Exports(ctx context.Context) (map[string]Export, error) {
	exports := map[string]Export{}
	for pages := cloudformation.NewListExportsPaginator(c.stacks(), &cloudformation.ListExportsInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, cannot(err, "list the exports")
		}
		for _, export := range page.Exports {
			exports[aws.ToString(export.Name)] = Export{Value: aws.ToString(export.Value), StackID: aws.ToString(export.ExportingStackId)}
		}
	}
	return exports, nil
}

// Importers returns the names of the stacks that import an export.
func (c *Client) Importers(ctx context.Context, export string) ([]string, error) {
	var stacks []string
	for pages := cloudformation.NewListImportsPaginator(c.stacks(), &cloudformation.ListImportsInput{ExportName: &export}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if hasCode(err, "ValidationError", "is not imported by any stack") {
			return nil, nil
		}
		if err != nil {
			return nil, cannot(err, "list the stacks that import %s", export)
		}
		stacks = append(stacks, page.Imports...)
	}
	return stacks, nil
}

// StackIn reads a stack in another region, or in the Client's own where region is "".
func (c *Client) StackIn(ctx context.Context, region, stack string) (Stack, error) {
	there := c.base
	there.Region = cmp.Or(region, there.Region)
	return newClient(there, c.retrier, c.tasks).Stack(ctx, stack)
}

// ErrNoSSMEntry is the error for a name that Parameter Store lacks.
var ErrNoSSMEntry = errors.New("there is no such parameter")

// SSMEntry is a value in Parameter Store.
type SSMEntry struct {
	Value    string
	Modified time.Time
}

// SSMEntry reads Parameter Store, without decrypting.
func (c *Client) SSMEntry(ctx context.Context, name string) (SSMEntry, error) {
	out, err := c.parameterStore().GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if hasCode(err, "ParameterNotFound", "") {
		err = ErrNoSSMEntry
	}
	if err != nil {
		return SSMEntry{}, cannot(err, "read %s from Parameter Store", name)
	}
	return SSMEntry{Value: aws.ToString(out.Parameter.Value), Modified: aws.ToTime(out.Parameter.LastModifiedDate)}, nil
}
