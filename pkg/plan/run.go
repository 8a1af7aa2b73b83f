package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/wire"
)

var macro = template.Macro{Invoke: wire.Macro{}.Invoke, RequestID: "the next deploy"}

// Run reads the stack and its services, and forecasts the deploy.
func Run(ctx context.Context, config aws.Config, deploy Deploy) (Plan, error) {
	extra := sealed.Get(deploy.sealedDeploy)
	if extra.Hook != nil {
		return runForGate(ctx, config, extra.Hook)
	}
	reader := snapshot.NewReader(config, bucket.New(config))
	coming, err := readDeploy(ctx, reader, deploy)
	if err != nil {
		return Plan{}, err
	}
	coming.Macro = macro
	coming.Outputs = extra.Outputs
	unknown := dropUnknownParameters(coming.Parameters, coming.Template)

	snap, err := reader.Read(ctx, coming.Stack)
	if err != nil {
		return Plan{}, err
	}
	isBusy := strings.HasSuffix(snap.Root.Status, "_IN_PROGRESS") && snap.Root.ID != ""
	if isBusy {
		return Plan{}, fmt.Errorf("stack %s is in %s; plan again when it is at rest", snap.Root.Name, snap.Root.Status)
	}

	var result checks.Result
	var failure error
	err = reader.Settle(ctx, snap, func() { result, failure = checks.Plan(snap, coming) })
	if err := cmp.Or(err, failure); err != nil {
		return Plan{}, err
	}
	plan := newPlan(result)
	plan.Stack = cmp.Or(snap.Root.Name, coming.Stack)
	plan.Region = snap.Region
	plan.NewStack = snap.Root.ID == ""
	plan.UnknownParameters = unknown
	return plan, nil
}

// ParameterNames returns the parameters that the deploy's template declares.
func ParameterNames(ctx context.Context, config aws.Config, deploy Deploy) ([]string, error) {
	coming, err := readDeploy(ctx, snapshot.NewReader(config, bucket.New(config)), deploy)
	if err != nil {
		return nil, err
	}
	return template.Keys(coming.Template.Root.Get("Parameters")), nil
}

// readDeploy reads the deploy's template, from wherever it is.
func readDeploy(ctx context.Context, reader *snapshot.Reader, deploy Deploy) (changes.Deploy, error) {
	if deploy.ChangeSet != "" {
		return readChangeSet(ctx, reader, deploy)
	}
	coming := changes.Deploy{
		Stack:      deploy.Stack,
		Parameters: maps.Clone(deploy.Parameters),
		Tags:       deploy.Tags,
	}
	var err error
	if deploy.TemplateURL == "" {
		coming.Source.Path = deploy.TemplatePath
		coming.Template, err = template.Parse(deploy.Template)
		return coming, err
	}
	if deploy.Template != nil {
		return changes.Deploy{}, errors.New("a deploy takes a template or its URL, not both")
	}
	object, isS3 := template.ParseS3URL(deploy.TemplateURL)
	if !isS3 {
		return changes.Deploy{}, fmt.Errorf("%s is not the URL of an object in S3; write it as s3://bucket/key", deploy.TemplateURL)
	}
	coming.Source.Object = object
	coming.Template, err = reader.Template(ctx, coming.Source)
	return coming, err
}

func readChangeSet(ctx context.Context, reader *snapshot.Reader, deploy Deploy) (changes.Deploy, error) {
	if deploy.Template != nil || deploy.TemplateURL != "" || len(deploy.Parameters) > 0 || deploy.Tags != nil {
		return changes.Deploy{}, errors.New("a change set brings its own template, parameters and tags; leave those out")
	}
	if deploy.Stack == "" && !strings.HasPrefix(deploy.ChangeSet, "arn:") {
		return changes.Deploy{}, fmt.Errorf("the change set %s is given by name, so its stack must be given too", deploy.ChangeSet)
	}
	set, err := reader.ChangeSet(ctx, deploy.Stack, deploy.ChangeSet)
	if err != nil {
		return changes.Deploy{}, err
	}
	coming := changes.Deploy{Stack: set.Stack.Name, Source: snapshot.SourceOf(set), ChangeSet: set}
	coming.Template, err = reader.Template(ctx, coming.Source)
	return coming, err
}

// dropUnknownParameters removes the keys that the template lacks, and returns them.
func dropUnknownParameters(parameters map[string]string, t *template.Template) []string {
	var unknown []string
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		if t.Root.Get("Parameters", key) == nil {
			unknown = append(unknown, key)
			delete(parameters, key)
		}
	}
	return unknown
}

func newPlan(result checks.Result) Plan {
	plan := Plan{Services: []Service{}, Findings: newFindings(result.Findings[nil])}
	for _, s := range result.Services {
		service := Service{
			LogicalID:   s.LogicalID,
			NestedStack: s.Stack.Path,
			Action:      Action(s.Action),
			LiveCount:   s.LiveCount,
			CountAfter:  s.CountAfter,
			Reason:      s.Reason,
			Findings:    newFindings(result.Findings[s]),
		}
		sealed.Set(&service.constructPath, s.Construct)
		plan.Services = append(plan.Services, service)
	}
	return plan
}

// newFindings never returns nil, so that the JSON always has a list.
func newFindings(found []checks.Finding) []Finding {
	findings := []Finding{}
	for _, f := range found {
		findings = append(findings, Finding{Code: f.Code, Severity: f.Severity, Message: f.Message(), Accepted: f.Accepted, Summary: f.Summary})
	}
	return findings
}
