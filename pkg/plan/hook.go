package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/internal/hook"
	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/report"
)

// This file turns a hook's request into the two sides of a deploy.

// runForGate gives only the findings that block, and those that say what was not examined.
// Every read that fails is an error, also one that a plan would do without, and so is a panic.
func runForGate(ctx context.Context, config aws.Config, deploy *hook.Deploy) (_ Plan, err error) {
	defer awsclient.Recover(&err)
	config, trouble := awsclient.Watch(config)
	h := hooked{Deploy: deploy, aws: awsclient.New(config), reader: snapshot.NewReader(config, allowedBuckets{bucket.New(config), deploy.Buckets})}
	h.payload = sync.OnceValues(func() (hook.Payload, error) { return deploy.Payload(ctx) })
	result, err := h.judge(ctx)
	if err := cmp.Or(trouble(), err); err != nil {
		return Plan{}, err
	}
	return newPlan(result), nil
}

type hooked struct {
	*hook.Deploy
	aws     *awsclient.Client
	reader  *snapshot.Reader
	payload func() (hook.Payload, error)
}

var errNoService = hook.Exemption{Reason: "the stack has no running ECS service"}

func (h hooked) judge(ctx context.Context) (checks.Result, error) {
	deployed, err := h.deployedTemplate(ctx)
	if err != nil {
		return checks.Result{}, err
	}
	holders := deployed.OfType(template.ServiceType, template.ExpressType, template.TargetType, template.StackType, template.ApplicationType)
	mayHoldServices := len(holders) > 0 || len(deployed.Loops) > 0
	if !mayHoldServices {
		return checks.Result{}, errNoService
	}

	var snap *snapshot.Snapshot
	var coming changes.Deploy
	err = awsclient.Together(ctx,
		func(ctx context.Context) (err error) {
			snap, err = h.reader.Read(ctx, h.StackID)
			return err
		},
		func(ctx context.Context) (err error) {
			coming, err = h.incoming(ctx)
			return err
		})
	if err != nil {
		return checks.Result{}, err
	}
	if h.HasBegun {
		coming.Previous = deployed
	}
	h.logWhatIsShown(snap, coming)

	var result checks.Result
	var failure error
	if err := h.reader.Settle(ctx, snap, func() { result, failure = checks.Gate(snap, coming) }); err != nil {
		return checks.Result{}, err
	}
	if mistake, isMistake := errors.AsType[changes.Mistake](failure); isMistake {
		refusal := checks.Finding{Code: report.SettingsUnused, Severity: report.Error, Problem: mistake.Error()}
		return checks.Result{Findings: checks.Findings{nil: {refusal}}}, nil
	}
	if failure != nil {
		return checks.Result{}, notChecked(failure)
	}
	return result, nil
}

// deployedTemplate takes two calls, and ends the work for most stacks. Once an update has begun, only the payload surely has it.
func (h hooked) deployedTemplate(ctx context.Context) (*template.Template, error) {
	stack, err := h.aws.Stack(ctx, h.StackID)
	switch {
	case err != nil:
		return nil, err
	case stack.RollingBack():
		return nil, hook.Exemption{Reason: "a rollback is never stopped"}
	case stack.ParentID != "":
		return nil, hook.Exemption{Reason: "a nested stack is judged with its root"}
	case stack.Status == "REVIEW_IN_PROGRESS":
		return nil, errNoService
	case !h.HasBegun:
		return h.aws.Template(ctx, h.StackID)
	}
	payload, err := h.payload()
	if err != nil {
		return nil, err
	}
	return parseForGate("the previous template", payload.PreviousTemplate)
}

func (h hooked) incoming(ctx context.Context) (changes.Deploy, error) {
	payload, err := h.payload()
	if err != nil {
		return changes.Deploy{}, err
	}
	// With this source, a nested stack's template is never looked for among the function's own files.
	coming := changes.Deploy{Macro: macro, Source: snapshot.Source{Copy: awsclient.Copy{Stack: h.StackID, AsWritten: true}}}
	coming.Template, err = parseForGate("the template", payload.Template)
	if err != nil || h.ChangeSetID == "" {
		return coming, err
	}
	coming.ChangeSet, err = h.aws.ChangeSetAsItIs(ctx, h.ChangeSetID)
	if err != nil {
		return coming, err
	}
	// A change set that is still being made may list nothing yet.
	if coming.ChangeSet.RevertsDrift && len(coming.ChangeSet.Changes) == 0 {
		return coming, notChecked(errors.New("the change set does not yet say which drift it leaves alone; its execution will be judged"))
	}
	for _, changed := range payload.ChangedResources {
		_, isListed := coming.ChangeSet.Changes[changed.LogicalResourceID]
		if !isListed {
			coming.ChangeSet.Changes[changed.LogicalResourceID] = awsclient.ResourceChange{Action: changed.Action}
		}
	}
	return coming, nil
}

// logWhatIsShown records what AWS does not document, and what the gate must therefore not rely on.
func (h hooked) logWhatIsShown(snap *snapshot.Snapshot, coming changes.Deploy) {
	log := h.Log.With(
		"stackStatus", snap.Root.Status,
		"showsNewTemplate", tree.Equal(snap.Root.Template.Root, coming.Template.Root),
		"parameters", slices.Sorted(maps.Keys(snap.Root.Parameters)),
	)
	if coming.ChangeSet != nil {
		log = log.With("changeSetStatus", coming.ChangeSet.Status)
	}
	log.Info("shown")
}

// parseForGate leaves a template that it cannot read to CloudFormation.
func parseForGate(what, text string) (*template.Template, error) {
	t, err := template.Parse([]byte(text))
	if err != nil {
		return nil, notChecked(fmt.Errorf("cannot read %s: %w", what, err))
	}
	return t, nil
}

func notChecked(cause error) error {
	return hook.Exemption{Reason: "nothing was checked: " + cause.Error()}
}

// allowedBuckets asks S3 only for what the gate's role may read, so that a denial is a fault.
type allowedBuckets struct {
	s3       snapshot.Objects
	patterns []string
}

func (a allowedBuckets) Read(ctx context.Context, object template.Object) ([]byte, error) {
	isAllowed := slices.ContainsFunc(a.patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, object.Bucket) // a bad pattern matches nothing
		return matches
	})
	if !isAllowed {
		return nil, fmt.Errorf("the bucket %s is not among the gate's TemplateBuckets", object.Bucket)
	}
	return a.s3.Read(ctx, object)
}
