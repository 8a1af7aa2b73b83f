package plan_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// These tests need answers that AWS gives and the sandbox does not, so they edit the sandbox's.

type client func(*http.Request) (*http.Response, error)

func (c client) Do(request *http.Request) (*http.Response, error) { return c(request) }

func respond(status int, header http.Header, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}
}

// editing returns a configuration in which the answers of one CloudFormation action have a pattern replaced.
func editing(a *testkit.Account, action, pattern, replacement string) aws.Config {
	return edited(a.Config(), action, pattern, replacement)
}

func edited(config aws.Config, action, pattern, replacement string) aws.Config {
	inner := config.HTTPClient
	config.HTTPClient = client(func(request *http.Request) (*http.Response, error) {
		response, err := inner.Do(request)
		check(err)
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		check(err)
		text := string(body)
		if strings.Contains(text, "<"+action+"Result>") {
			text = regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
		}
		return respond(response.StatusCode, http.Header{"Content-Type": response.Header["Content-Type"]}, text), nil
	})
	return config
}

func outcome(t *testing.T, config aws.Config, d plan.Deploy) string {
	d.Stack = testkit.Stack
	p, err := plan.Run(t.Context(), config, d)
	if err != nil {
		return err.Error()
	}
	return summary(p)
}

func TestWhatAChangeSetSaysOfItself(t *testing.T) {
	deployed := shop.With("/Parameters.Key = {Type: String, NoEcho: true, Default: a}", "Task.Cpu = !Ref Key")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(deployed, 100)
	createChangeSet(t, a, sandbox.Deployment{Template: deployed, Parameters: map[string]string{"Key": "b"}})
	const task = "(<LogicalResourceId>Task</LogicalResourceId>.*?)<Details></Details>"
	detail := func(property, evaluation string) string {
		return "${1}<Details><member><Target><Attribute>Properties</Attribute><Name>" + property +
			"</Name></Target><Evaluation>" + evaluation + "</Evaluation></member></Details>"
	}
	for _, c := range []struct{ pattern, replacement, want string }{
		{task, detail("Cpu", "Static"), "Web update 100>4 count-reset"},
		{task, detail("Cpu", "Dynamic"), "Web unknown 100>? possible-reset"},
		{task, detail("Tags", "Dynamic"), "Web none 100>100"},
		{task + "(.*)</DescribeChangeSetResult>", detail("Tags", "Dynamic") + "${2}<DeploymentMode>REVERT_DRIFT</DeploymentMode></DescribeChangeSetResult>", "possible-reset"},
		{"CREATE_COMPLETE", "CREATE_PENDING", "plan again when it is complete"},
		{"CREATE_COMPLETE", "FAILED", "failed, and cannot be executed"},
		{">AVAILABLE", ">OBSOLETE", "make a new one"},
	} {
		got := outcome(t, editing(a, "DescribeChangeSet", c.pattern, c.replacement), plan.Deploy{ChangeSet: "next"})
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestStacksThatAreNotAtRest(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100)
	for status, want := range map[string]string{
		"UPDATE_IN_PROGRESS":     "stack shop is in UPDATE_IN_PROGRESS; plan again when it is at rest",
		"UPDATE_FAILED":          "Web unknown 100>? possible-reset replacement-drop",
		"UPDATE_ROLLBACK_FAILED": "Web none 100>100; will-fail",
		"ROLLBACK_COMPLETE":      "Web create ?>4 fixed-count; new-stack",
	} {
		if got := outcome(t, editing(a, "DescribeStacks", "CREATE_COMPLETE", status), plan.Deploy{Template: shop}); got != want {
			t.Errorf("%s: got %s", status, got)
		}
	}
}

func TestABucketInAnotherRegion(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100)
	a.PutObject("b", "shop.yaml", shop)
	config := a.Config()
	inner := config.HTTPClient
	config.HTTPClient = client(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodGet && !strings.Contains(request.Header.Get("Authorization"), "eu-west-1") {
			return respond(http.StatusMovedPermanently, http.Header{"X-Amz-Bucket-Region": {"eu-west-1"}}, ""), nil
		}
		return inner.Do(request)
	})
	if got := outcome(t, config, plan.Deploy{TemplateURL: "https://b.s3.amazonaws.com/shop.yaml"}); got != "Web none 100>100" {
		t.Errorf("got %s", got)
	}
}

func TestAClustersDefaultProvidersCanLaunchInstances(t *testing.T) {
	template := leftOut.With("Web.LaunchType =", "Web.PlacementConstraints = [{Type: memberOf, Expression: 'attribute:gpu exists'}]")
	a := testkit.NewAccount(t, sandbox.Options{})
	a.AddInstance("prod", nil)
	for strategy, want := range map[string]string{
		`[]`:                           "Web create ?>2 unplaceable; new-stack",
		`[{"capacityProvider":"gpu"}]`: "Web create ?>2; new-stack",
	} {
		config := a.Config()
		inner := config.HTTPClient
		config.HTTPClient = client(func(request *http.Request) (*http.Response, error) {
			if strings.HasSuffix(request.Header.Get("X-Amz-Target"), "DescribeClusters") {
				return respond(http.StatusOK, http.Header{}, `{"clusters":[{"defaultCapacityProviderStrategy":`+strategy+`}]}`), nil
			}
			return inner.Do(request)
		})
		if got := outcome(t, config, plan.Deploy{Template: template}); got != want {
			t.Errorf("%s: got %s", strategy, got)
		}
	}
}
