package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/cfn/cdkout"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
)

// Deploy is the deploy to forecast. It takes one of Template, TemplateURL and ChangeSet.
type Deploy struct {
	Stack      string            // may be left out with a change set's ARN
	Template   []byte            // YAML or JSON
	Parameters map[string]string // those left out keep their deployed values, and those that the template lacks are not used
	Tags       map[string]string // all of the stack's tags; nil keeps the deployed ones

	// TemplatePath is the file that Template came from. A nested stack's local template is
	// relative to it, or without it to the working directory.
	TemplatePath string
	// TemplateURL is an object in S3, as s3://bucket/key or an HTTPS URL.
	TemplateURL string
	// ChangeSet is a change set's name or ARN. It brings its own parameters and tags.
	ChangeSet string

	outputs *cdkout.Outputs // for a stack of a CDK app
}

// ParameterNames returns the parameters that the deploy's template declares.
func (d Deploy) ParameterNames(ctx context.Context, config aws.Config) ([]string, error) {
	coming, err := d.read(ctx, snapshot.NewReader(config, bucket.New(config)))
	if err != nil {
		return nil, err
	}
	return template.Keys(coming.Template.Root.Get("Parameters")), nil
}

// read gets the deploy's template, from wherever it is.
func (d Deploy) read(ctx context.Context, reader *snapshot.Reader) (changes.Deploy, error) {
	coming := changes.Deploy{Stack: d.Stack, Parameters: map[string]string{}, Tags: d.Tags, Outputs: d.outputs}
	var err error
	switch {
	case d.ChangeSet != "":
		coming.ChangeSet, err = reader.ChangeSet(ctx, d.Stack, d.ChangeSet)
		if err != nil {
			return changes.Deploy{}, err
		}
		owner := coming.ChangeSet.Stack
		if !slices.Contains([]string{"", owner.Name, owner.ID}, d.Stack) {
			return changes.Deploy{}, fmt.Errorf("the change set is for stack %s, not %s; correct --stack, or leave it out", owner.Name, d.Stack)
		}
		coming.Stack = owner.Name
		coming.Source = snapshot.SourceOf(coming.ChangeSet)
		coming.Template, err = reader.Template(ctx, coming.Source)
	case d.TemplateURL != "":
		object, isS3 := template.ParseS3URL(d.TemplateURL)
		if !isS3 {
			return changes.Deploy{}, fmt.Errorf("%s is not the URL of an object in S3; write it as s3://bucket/key", d.TemplateURL)
		}
		coming.Source.Object = object
		coming.Template, err = reader.Template(ctx, coming.Source)
	default:
		coming.Source.Path = d.TemplatePath
		coming.Template, err = template.Parse(d.Template)
	}
	if err != nil {
		return changes.Deploy{}, err
	}
	for key, value := range d.Parameters {
		if coming.Template.Root.Get("Parameters", key) != nil {
			coming.Parameters[key] = value
		}
	}
	return coming, nil
}
