package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/awsclient/bucket"
	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/forecast/changes"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/forecast/snapshot"
	"github.com/headcount/headcount/pkg/report"
)

// exemption is the error for a deploy that passes without a forecast, though nothing is wrong with the gate.
type exemption string

func (e exemption) Error() string { return string(e) }

const errNoService exemption = "the stack has no running ECS service"

// judge returns only the findings that block, and those that say what was not examined.
// Every read that fails is an error, also one that a plan would do without, and so is a panic.
func (h Handler) judge(ctx context.Context, r request, log *slog.Logger) (_ []report.Finding, err error) {
	defer awsclient.Recover(&err)
	config, trouble := awsclient.Watch(h.AWS)
	d := deploy{
		request: r,
		aws:     awsclient.New(config),
		reader:  snapshot.NewReader(config, allowedBuckets{bucket.New(config), h.Buckets}),
		payload: sync.OnceValues(func() (payload, error) { return download(ctx, h.AWS.HTTPClient, r.RequestData.Payload) }),
		log:     log,
	}
	findings, err := d.findings(ctx)
	return findings, cmp.Or(trouble(), err)
}

// deploy reads the two sides of the change set or the update that a request is about.
type deploy struct {
	request
	aws     *awsclient.Client
	reader  *snapshot.Reader
	payload func() (payload, error) // a stack with no service does not always need it
	log     *slog.Logger
}

func (d deploy) findings(ctx context.Context) ([]report.Finding, error) {
	stack, err := d.aws.Stack(ctx, d.StackID)
	if err != nil {
		return nil, err
	}
	deployed, err := d.deployedTemplate(ctx, stack)
	if err != nil {
		return nil, err
	}
	holders := deployed.OfType(template.ServiceType, template.ExpressType, template.TargetType, template.StackType, template.ApplicationType)
	mayHoldServices := len(holders) > 0 || len(deployed.Loops) > 0
	if !mayHoldServices {
		return nil, errNoService
	}

	// A payload's template is as written, and a snapshot's is as the macros left it.
	processed := deployed
	if d.hasBegun() {
		processed = nil
	}
	var snap *snapshot.Snapshot
	var coming changes.Deploy
	err = awsclient.Together(ctx,
		func(ctx context.Context) (err error) {
			snap, err = d.reader.ReadRest(ctx, stack, processed)
			return err
		},
		func(ctx context.Context) (err error) {
			coming, err = d.incoming(ctx)
			return err
		})
	if err != nil {
		return nil, err
	}
	if d.hasBegun() {
		coming.Previous = deployed
	}
	d.logWhatIsShown(snap, coming)

	var result checks.Result
	err = d.reader.Settle(ctx, snap, func() (err error) {
		result, err = checks.Gate(snap, coming)
		return err
	})
	mistake, isMistake := errors.AsType[changes.Mistake](err)
	switch {
	case isMistake:
		return []report.Finding{{Code: report.SettingsUnused, Severity: report.Error, Message: mistake.Error()}}, nil
	case err != nil && ctx.Err() != nil:
		return nil, err
	case err != nil:
		return nil, notChecked(err)
	}
	var findings []report.Finding
	for _, s := range result.Services {
		findings = append(findings, report.About(result.Findings[s], s.Path)...)
	}
	return append(findings, result.Findings[nil]...), nil
}

// deployedTemplate ends the work for most stacks, after two calls. Once an update has begun, only the payload surely has it.
func (d deploy) deployedTemplate(ctx context.Context, stack awsclient.Stack) (*template.Template, error) {
	switch {
	case stack.RollingBack():
		return nil, exemption("a rollback is never stopped")
	case stack.ParentID != "":
		return nil, exemption("a nested stack is judged with its root")
	case stack.IsEmpty():
		return nil, errNoService
	case !d.hasBegun():
		return d.aws.Template(ctx, d.StackID)
	}
	payload, err := d.payload()
	if err != nil {
		return nil, err
	}
	return parse("the previous template", payload.PreviousTemplate)
}

func (d deploy) incoming(ctx context.Context) (changes.Deploy, error) {
	payload, err := d.payload()
	if err != nil {
		return changes.Deploy{}, err
	}
	// With this source, a nested stack's template is never looked for among the function's own files.
	coming := changes.Deploy{Source: snapshot.Source{Copy: awsclient.Copy{Stack: d.StackID, AsWritten: true}}}
	coming.Template, err = parse("the template", payload.Template)
	if err != nil || d.ChangeSetID == "" {
		return coming, err
	}
	coming.ChangeSet, err = d.aws.ChangeSetAsItIs(ctx, d.ChangeSetID)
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
			coming.ChangeSet.Changes[changed.LogicalResourceID] = awsclient.ResourceChange{Action: cmp.Or(changeSetActions[changed.Action], changed.Action)}
		}
	}
	return coming, nil
}

// logWhatIsShown records what AWS does not document, and what the gate must therefore not rely on.
func (d deploy) logWhatIsShown(snap *snapshot.Snapshot, coming changes.Deploy) {
	log := d.log.With(
		"stackStatus", snap.Root.Status,
		"showsNewTemplate", tree.Equal(snap.Root.Template.Root, coming.Template.Root),
		"parameters", slices.Sorted(maps.Keys(snap.Root.Parameters)),
	)
	if coming.ChangeSet != nil {
		log = log.With("changeSetStatus", coming.ChangeSet.Status)
	}
	log.Info("shown")
}

// parse leaves a template that it cannot read to CloudFormation.
func parse(what, text string) (*template.Template, error) {
	t, err := template.Parse([]byte(text))
	if err != nil {
		return nil, notChecked(fmt.Errorf("cannot read %s: %w", what, err))
	}
	return t, nil
}

func notChecked(cause error) error {
	return exemption("nothing was checked: " + cause.Error())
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
