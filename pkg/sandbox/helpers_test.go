package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	ctx  = context.Background()
	shop = testkit.Shop
)

// account is a sandbox with SDK clients that never retry.
type account struct {
	*testkit.Account
	t      *testing.T
	config aws.Config
	stacks *cloudformation.Client
	ecs    *ecs.Client
}

func newAccount(t *testing.T, options sandbox.Options) account {
	a := testkit.NewAccount(t, options)
	config := a.Config()
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	return account{Account: a, t: t, config: config, stacks: cloudformation.NewFromConfig(config), ecs: ecs.NewFromConfig(config)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func expectText(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got %q, want it to hold %q", got, part)
	}
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	expectText(t, fmt.Sprint(err), part)
}

// code returns an API error's code, or "" for no such error.
func code(err error) string {
	if failed, isAPIError := errors.AsType[smithy.APIError](err); isAPIError {
		return failed.ErrorCode()
	}
	return ""
}

func (a account) stack(name string) cfn.Stack {
	return must(a.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})).Stacks[0]
}

// events returns a stack's events, oldest first.
func (a account) events(stack string) []cfn.StackEvent {
	var events []cfn.StackEvent
	pages := cloudformation.NewDescribeStackEventsPaginator(a.stacks, &cloudformation.DescribeStackEventsInput{StackName: &stack})
	for pages.HasMorePages() {
		events = append(events, must(pages.NextPage(ctx)).StackEvents...)
	}
	slices.Reverse(events)
	return events
}

// steps returns a stack's events as "Web CREATE_COMPLETE", oldest first.
func (a account) steps(stack string) []string {
	var steps []string
	for _, e := range a.events(stack) {
		steps = append(steps, strings.TrimSpace(fmt.Sprint(*e.LogicalResourceId, " ", e.ResourceStatus, " ", e.DetailedStatus)))
	}
	return steps
}

// expectOrder requires that the steps hold the wanted ones in that order.
func expectOrder(t *testing.T, steps []string, wanted ...string) {
	t.Helper()
	rest := steps
	for _, step := range wanted {
		i := slices.Index(rest, step)
		if i < 0 {
			t.Fatalf("no %q in its place in:\n%s", step, strings.Join(steps, "\n"))
		}
		rest = rest[i+1:]
	}
}

// read returns what one DescribeServices says, as "ACTIVE 4/50 web:1" or "MISSING".
func (a account) read(service sandbox.Service) string {
	out := must(a.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &service.Cluster, Services: []string{service.Name}}))
	if len(out.Failures) > 0 {
		return *out.Failures[0].Reason
	}
	s := out.Services[0]
	return fmt.Sprintf("%s %d/%d %s", *s.Status, s.RunningCount, s.DesiredCount, path.Base(*s.TaskDefinition))
}

func (a account) setCount(service sandbox.Service, count int32) (*ecs.UpdateServiceOutput, error) {
	return a.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: &service.Cluster, Service: &service.Name, DesiredCount: &count})
}

// files is a Deployment's Files.
type files map[string]testkit.Template

func (f files) read(path string) ([]byte, error) {
	if f[path] == nil {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return f[path], nil
}

// deployment has root.yaml as its template.
func (f files) deployment() sandbox.Deployment {
	return sandbox.Deployment{Stack: testkit.Stack, Template: f["root.yaml"], Files: f.read}
}

func (f files) with(path string, template testkit.Template) files {
	changed := maps.Clone(f)
	changed[path] = template
	return changed
}

func (a account) succeeds(d sandbox.Deployment) sandbox.Result {
	a.t.Helper()
	result := a.Try(d)
	if !result.Succeeded() {
		a.t.Fatalf("%+v", result)
	}
	return result
}

// function is a Lambda function.
type function func(ctx context.Context, payload []byte) ([]byte, error)

func (f function) Invoke(ctx context.Context, payload []byte) ([]byte, error) { return f(ctx, payload) }
