package sandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestRateLimits(t *testing.T) {
	a := newAccount(t, sandbox.Options{CloudFormationRate: 5})
	web := must(a.CreateService("prod", "web", 1))
	for name, limit := range map[string]struct {
		burst, perSecond int
		code             string
		call             func() error
	}{
		"CloudFormation": {5, 5, "Throttling", func() error {
			_, err := a.stacks.ListExports(ctx, &cloudformation.ListExportsInput{})
			return err
		}},
		"DescribeServices": {100, 20, "ThrottlingException", func() error {
			_, err := a.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new("prod"), Services: []string{"web"}})
			return err
		}},
		"UpdateService": {50, 5, "ThrottlingException", func() error {
			_, err := a.setCount(web, 2)
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			allowed := func() int {
				calls := 0
				for calls < 1000 && limit.call() == nil {
					calls++
				}
				return calls
			}
			expect(t, allowed(), limit.burst)
			expect(t, code(limit.call()), limit.code)
			a.Sleep(time.Second)
			expect(t, allowed(), limit.perSecond)
		})
	}
}

func TestParameterStore(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	parameterStore := ssm.NewFromConfig(a.config)
	name := new("/headcount/refresh")
	get := func() string {
		return *must(parameterStore.GetParameter(ctx, &ssm.GetParameterInput{Name: name})).Parameter.Value
	}
	overwrite := func(value string) string {
		_, err := parameterStore.PutParameter(ctx, &ssm.PutParameterInput{Name: name, Value: &value, Overwrite: new(true)})
		return code(err)
	}
	expect(t, get(), "headcount-refresh-0")
	_, err := parameterStore.PutParameter(ctx, &ssm.PutParameterInput{Name: name, Value: new("a")})
	expect(t, code(err), "ParameterAlreadyExists")
	expect(t, []string{overwrite("b"), overwrite("c"), get()}, []string{"", "TooManyUpdates", "b"})
	a.Sleep(time.Second)
	expect(t, []string{overwrite("d"), get()}, []string{"", "d"})
}

func TestRegionAndAccountAreHonoured(t *testing.T) {
	a := newAccount(t, sandbox.Options{Region: "cn-north-1", AccountID: "111122223333"})
	a.Succeeds(shop)
	expect(t, a.Config().Region, "cn-north-1")
	service := must(a.setCount(a.Get("Web"), 5)).Service
	export := must(a.stacks.ListExports(ctx, &cloudformation.ListExportsInput{})).Exports[0]
	for _, arn := range []*string{service.ServiceArn, service.ClusterArn, service.TaskDefinition, export.Value, a.stack(testkit.Stack).StackId} {
		expectText(t, *arn, "arn:aws-cn:")
		expectText(t, *arn, ":cn-north-1:111122223333:")
	}
	expectText(t, *service.RoleArn, "::111122223333:")
}

func TestMisuseIsAnErrorAndNoPanic(t *testing.T) {
	s := sandbox.New(sandbox.Options{PageSize: -1})
	nobody := sandbox.Service{Cluster: "prod", Name: "nobody"}
	expect(t, s.Reread(nobody).Count(), 0)
	for _, err := range []error{s.Scale(nobody, 3), s.Edit(nobody, "A: b"), s.DeleteService(nobody), s.SetRange(nobody, 1, 2)} {
		expectError(t, err, `no active service "nobody"`)
	}
	web := must(s.CreateService("prod", "web", 1))
	expectError(t, s.Scale(web, -1), "cannot scale")
	expectError(t, s.Edit(web, "[a]"), "must be a map")

	_, err := s.Deploy(sandbox.Deployment{Stack: "a", Template: shop.ByMacro()})
	expectError(t, err, "not installed")
	expectText(t, must(s.Deploy(sandbox.Deployment{Stack: "b", Template: shop.Wired()})).Reason, "call Install")

	for method, status := range map[string]int{http.MethodGet: 404, http.MethodPost: 400, http.MethodDelete: 405} {
		got, _ := fetch(t, s, method, "/")
		expect(t, got, status)
	}
}

// fetch sends a request that has no body.
func fetch(t *testing.T, s *sandbox.Sandbox, method, path string) (status int, body string) {
	t.Helper()
	reply, err := s.Client().Do(must(http.NewRequest(method, "http://127.0.0.1"+path, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	return reply.StatusCode, string(must(io.ReadAll(reply.Body)))
}

func TestObjectsAreServedByPath(t *testing.T) {
	s := sandbox.New(sandbox.Options{})
	s.PutObject("bucket", "a b/c.yaml", []byte("text"))
	_, body := fetch(t, s, http.MethodGet, "/bucket/a%20b/c.yaml")
	expect(t, body, "text")
	expect(t, s.TakeCalls()[0].Action, "s3:GetObject")
}

func TestTheProviderIsFoundThroughItsExport(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.SetProvider(sandbox.Provider{Clusters: "test-*,dev", ReadOnly: true, Version: "1.2.3"})
	exports := must(a.stacks.ListExports(ctx, &cloudformation.ListExportsInput{})).Exports
	provider := a.stack(*exports[0].ExportingStackId)
	expect(t, []string{*provider.Parameters[0].ParameterValue, *provider.Parameters[1].ParameterValue}, []string{"test-*,dev", "true"})
	expect(t, *provider.Outputs[1].OutputKey+" "+*provider.Outputs[1].OutputValue, "Version 1.2.3")

	a.RemoveProvider()
	expect(t, len(must(a.stacks.ListExports(ctx, &cloudformation.ListExportsInput{})).Exports), 0)
	expectText(t, a.Try(sandbox.Deployment{Template: shop.Wired()}).Reason, "No export named headcount-ServiceToken")
}

func TestTheProvidersRoleIsHeldToItsSettings(t *testing.T) {
	handoff := shop.With("Web/Metadata.Headcount.Wiring = Handoff").ByMacro()
	for provider, denied := range map[sandbox.Provider]string{
		{Clusters: "dev,pro*"}: "",
		{Clusters: "dev"}:      "ecs:DescribeServices",
		{ReadOnly: true}:       "ecs:UpdateService",
	} {
		a := newAccount(t, sandbox.Options{})
		a.SetProvider(provider)
		result := a.Try(sandbox.Deployment{Template: handoff})
		expect(t, result.Succeeded(), denied == "")
		expectText(t, result.Reason, denied)
	}
}

func TestStacksAreListedInPages(t *testing.T) {
	a := newAccount(t, sandbox.Options{PageSize: 2})
	for i := range 4 {
		a.succeeds(sandbox.Deployment{Stack: fmt.Sprint("s", i), Template: shop})
	}
	var described, listed []string
	for pages := cloudformation.NewDescribeStacksPaginator(a.stacks, &cloudformation.DescribeStacksInput{}); pages.HasMorePages(); {
		for _, stack := range must(pages.NextPage(ctx)).Stacks {
			described = append(described, *stack.StackName)
		}
	}
	for pages := cloudformation.NewListStacksPaginator(a.stacks, &cloudformation.ListStacksInput{}); pages.HasMorePages(); {
		for _, stack := range must(pages.NextPage(ctx)).StackSummaries {
			listed = append(listed, *stack.StackName)
		}
	}
	expect(t, described, []string{sandbox.ProviderStack, "s0", "s1", "s2", "s3"})
	expect(t, listed, described)
	expect(t, len(a.TakeCalls()), 6)
}

func TestAStackIsFoundByAPhysicalID(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop.Times(60))
	byID := &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: new(a.Get("Web9").ARN)}
	resources := must(a.stacks.DescribeStackResources(ctx, byID)).StackResources
	expect(t, len(resources), 100)
	expect(t, *resources[0].StackName, testkit.Stack)

	a.Succeeds(shop)
	_, err := a.stacks.DescribeStackResources(ctx, byID)
	expectError(t, err, "does not exist")
}

func TestGetTemplateLosesWhatIsNotASCII(t *testing.T) {
	a := newAccount(t, sandbox.Options{})
	a.Succeeds(shop.With("/Description = café"))
	out := must(a.stacks.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: a.stack(testkit.Stack).StackId}))
	expectText(t, *out.TemplateBody, "caf?")
	expect(t, a.TakeCalls()[1].Stack, testkit.Stack)
}
