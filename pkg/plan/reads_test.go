package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var everyReadTemplate = shop.With("/Parameters.Cpu = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /cpu}",
	"Web.PlatformVersion = !Ref Cpu", "Web.Cluster = !ImportValue cluster", "Web.LaunchType =",
	"/Outputs.Name = {Value: !GetAtt Web.Name, Export: {Name: web}}",
	"Queue/Type = AWS::SQS::Queue", "Web.PropagateTags = !GetAtt Queue.QueueName",
	"Web.TaskDefinition = elsewhere:1", "Web.PlacementConstraints = [{Type: memberOf, Expression: 'attribute:gpu exists'}]").ByMacro()

// everyRead sets up an account, and returns deploys that between them make every kind of read.
func everyRead(t *testing.T) (*testkit.Account, []plan.Deploy) {
	deployed := everyReadTemplate
	a := testkit.NewAccount(t, sandbox.Options{})
	a.SetExport("cluster", "prod")
	a.Running(deployed, 50)
	a.AddInstance("prod", nil)
	a.PutObject("templates", "shop.yaml", deployed.With(newName, "Queue.DelaySeconds = 1"))
	changeSet := createChangeSet(t, a, sandbox.Deployment{Template: deployed})
	a.TakeCalls()
	return a, []plan.Deploy{
		{Stack: testkit.Stack, Template: deployed},
		{Stack: testkit.Stack, TemplateURL: "s3://templates/shop.yaml"},
		{ChangeSet: changeSet},
	}
}

func createChangeSet(t testkit.T, a *testkit.Account, d sandbox.Deployment) string {
	t.Helper()
	d.Stack = testkit.Stack
	arn, err := a.CreateChangeSet(sandbox.ChangeSet{Name: "next", Deployment: d, IncludeNestedStacks: true})
	if err != nil {
		t.Fatalf("change set: %v", err)
	}
	return arn
}

func TestReadsAreThoseInTheManual(t *testing.T) {
	a, deploys := everyRead(t)
	for _, d := range deploys {
		forecast(t, a, d)
	}
	made := slices.Compact(slices.Sorted(slices.Values(a.Actions())))

	policies := testkit.Template(testkit.Read(t, "template/cli-policies.yaml"))
	documented := policies.Get("PlanPolicy.PolicyDocument.Statement").Item(0).Get("Action").Texts()
	slices.Sort(documented)
	if diff := cmp.Diff(documented, made); diff != "" {
		t.Error(diff)
	}
	for _, action := range made {
		a.Fail(action, sandbox.Deny)
		var said strings.Builder
		for _, d := range deploys {
			p, err := plan.Run(t.Context(), a.Config(), d)
			fmt.Fprint(&said, p, err)
		}
		isOptional := action == "ecs:DescribeClusters" || action == "cloudformation:DescribeType"
		if strings.Contains(said.String(), action+" is denied") == isOptional {
			t.Errorf("%s: got %s", action, &said)
		}
	}
}

func TestEveryCodeIsInTheManual(t *testing.T) {
	for _, code := range checks.PlanCodes() {
		if !strings.Contains(string(testkit.Read(t, "docs/check.md")), " `"+code+"`") {
			t.Error(code)
		}
	}
}

func TestServicesAreReadByTens(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{PageSize: 7})
	a.Succeeds(shop.Times(25))
	a.TakeCalls()
	p := forecast(t, a, plan.Deploy{Template: shop.Times(25)})
	if calls := strings.Count(strings.Join(a.Actions(), " "), "ecs:DescribeServices"); calls != 3 || strings.Count(summary(p), "none 4>4") != 25 {
		t.Errorf("%d calls, and %s", calls, summary(p))
	}
}

// spread returns a root whose 25 children hold 4 services each.
func spread(a *testkit.Account, template testkit.Template) testkit.Template {
	root := parent.With("App =")
	for i := range 25 {
		root = root.With(fmt.Sprintf("App%d = %s", i, holding(fmt.Sprint(i))))
		a.PutObject("b", fmt.Sprint(i), template.Times(4).With("Cluster =").Renamed("!Ref Cluster", "prod").Renamed("${Cluster}", "prod").ByMacro())
	}
	return root
}

func TestReadsAreSharedAcrossChildren(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(spread(a, shop))
	root := spread(a, shop.Image("shop:2"))
	a.Sleep(time.Minute)
	a.TakeCalls()
	forecast(t, a, plan.Deploy{Template: root})
	calls := map[string]int{}
	for _, action := range a.Actions() {
		calls[action]++
	}
	for action, want := range map[string]int{
		"ecs:DescribeServices": 10, "application-autoscaling:DescribeScalableTargets": 2,
		"cloudformation:ListExports": 1, "cloudformation:DescribeStackEvents": 0,
	} {
		if calls[action] != want {
			t.Errorf("%s: %d calls, want %d", action, calls[action], want)
		}
	}
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100)
	var throttled sync.Map
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if _, again := throttled.LoadOrStore(call.Action, true); again {
			return sandbox.NoFault
		}
		return sandbox.Throttle
	})
	if got := summary(forecast(t, a, plan.Deploy{Template: shop})); got != "Web none 100>100" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkPlan100Services(b *testing.B) {
	layouts := map[string]func(*testkit.Account, testkit.Template) testkit.Template{
		"one stack":   func(_ *testkit.Account, t testkit.Template) testkit.Template { return t.Times(100).ByMacro() },
		"25 children": spread,
	}
	for _, layout := range slices.Sorted(maps.Keys(layouts)) {
		a := testkit.NewAccount(b, sandbox.Options{})
		for _, image := range []string{"shop:1", "shop:2"} {
			a.Succeeds(layouts[layout](a, shop.Image(image)))
		}
		a.Inject(func(sandbox.Call) sandbox.Fault {
			time.Sleep(50 * time.Millisecond)
			return sandbox.NoFault
		})
		// With no edit, only the stack's history tells whether a service is updated.
		for _, c := range []struct{ name, image, want string }{{"new image", "shop:3", "update 4>4"}, {"no edit", "shop:2", "none 4>4"}} {
			d := plan.Deploy{Template: layouts[layout](a, shop.Image(c.image))}
			b.Run(layout+", "+c.name, func(b *testing.B) {
				for b.Loop() {
					a.Sleep(time.Minute) // refills ECS's burst
					if got := summary(forecast(b, a, d)); strings.Count(got, c.want) != 100 {
						b.Fatal(got)
					}
				}
			})
		}
	}
}
