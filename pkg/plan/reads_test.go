package plan_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
)

// TestReadsAreThoseInTheManual makes every read, and denies each in turn.
func TestReadsAreThoseInTheManual(t *testing.T) {
	template := shop.With("/Parameters.Cpu = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /cpu}", "Web.LaunchType = !Ref Cpu",
		"Web.TaskDefinition = elsewhere:1", "Web.PlacementConstraints = [{Type: memberOf, Expression: 'attribute:gpu exists'}]").ByMacro()
	a := testkit.NewAccount(t, sandbox.Options{}).Running(template, 50)
	a.AddInstance("prod", nil)
	d := plan.Deploy{Stack: testkit.Stack, Template: template.With(newName)}
	forecast(t, a, d)
	actions := slices.Compact(slices.Sorted(slices.Values(a.Actions())))

	documented := regexp.MustCompile(`(?m)^ +- ([a-z-]+:[A-Z]\w+)`).FindAllStringSubmatch(string(testkit.Read(t, "docs/plan.md")), -1)
	var want []string
	for _, match := range documented {
		want = append(want, match[1])
	}
	if slices.Sort(want); !slices.Equal(want, actions) {
		t.Error(cmp.Diff(want, actions))
	}
	for _, action := range actions {
		a.Fail(action, sandbox.Deny)
		// Parameter Store's denial spoils only the forecasts that depend on it.
		p, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: template})
		if action != "ssm:GetParameter" {
			p, err = plan.Run(t.Context(), a.Config(), d)
		}
		if said := fmt.Sprint(p, err); !strings.Contains(said, action+" is denied") {
			t.Errorf("%s: got %s", action, said)
		}
	}
}

func TestEveryCodeIsInTheManual(t *testing.T) {
	for _, code := range plan.Codes() {
		if !strings.Contains(string(testkit.Read(t, "docs/plan.md")), "| `"+code+"` |") {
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

func BenchmarkPlan100Services(b *testing.B) {
	a := testkit.NewAccount(b, sandbox.Options{})
	for _, image := range []string{"shop:1", "shop:2"} {
		a.Succeeds(shop.Image(image).Times(100).ByMacro())
	}
	a.Inject(func(sandbox.Call) sandbox.Fault { time.Sleep(50 * time.Millisecond); return sandbox.NoFault })
	d := plan.Deploy{Template: shop.Image("shop:3").Times(100).ByMacro()}
	for b.Loop() {
		a.Sleep(time.Minute) // refills ECS's burst
		if got := summary(forecast(b, a, d)); strings.Count(got, "update 4>4") != 100 {
			b.Fatal(got)
		}
	}
}
