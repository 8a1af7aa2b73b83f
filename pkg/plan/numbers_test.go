package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestACountIsReadHoweverItIsSpelled(t *testing.T) {
	for _, zeros := range []string{".0", "e0"} {
		spelled := shop.With("Web.DesiredCount = 4"+zeros, "Scaling.MinCapacity = '3"+zeros+"'", "Scaling.MaxCapacity = 100"+zeros)
		plain := shop.With("Scaling.MinCapacity = 3")
		for name, deploy := range map[string]func(testkit.Template) scenario{
			"a fixed count": func(after testkit.Template) scenario { return scenario{before: shop, after: after.Image("shop:2")} },
			"an update": func(after testkit.Template) scenario {
				return scenario{before: shop.BareMacro(), after: after.BareMacro(), live: 2}
			},
			"a replacement": func(after testkit.Template) scenario {
				return scenario{before: shop.Protected(), after: after.With(newName, settings+".OnReplacement = Minimum").Protected()}
			},
		} {
			t.Run(name+" with "+zeros, func(t *testing.T) {
				s := deploy(spelled)
				s.want = summary(forecast(t, s.arrange(t), plan.Deploy{Template: deploy(plain).after}))
				s.run(t)
			})
		}
	}
}

func TestCaseOfACountWithAPoint(t *testing.T) {
	before, after := testkit.Case(t, "count-with-point/deployed.yaml"), testkit.Case(t, "count-with-point/new.yaml")
	scenario{before: before, after: after, live: 40, want: "Web update 40>40"}.run(t)
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(after)
	a.Expect("Web", 3)
}

func TestAFractionIsNoCount(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100)
	for _, edit := range []string{"Web.DesiredCount = 3.5", "Scaling.MinCapacity = 3.5"} {
		p := forecast(t, a, plan.Deploy{Template: shop.With(edit)})
		if !strings.Contains(fmt.Sprint(p), `"3.5", which is not a number of tasks`) {
			t.Errorf("%s: got %s", edit, summary(p))
		}
		if result := a.Try(sandbox.Deployment{Template: shop.With(edit)}); result.Succeeded() {
			t.Errorf("%s: the sandbox takes it", edit)
		}
	}
}

func TestALoopThatIsTooLargeIsRefused(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100)
	loop := fmt.Sprintf(`/Resources.Fn::ForEach::L = [I, [%s], {"Q${I}": {Type: AWS::SQS::Queue, Metadata: {A: %s}}}]`, strings.Repeat("a, ", 100), strings.Repeat("x", 50_000))
	_, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: shop.With("/Transform = AWS::LanguageExtensions", loop)})
	if err == nil || !strings.Contains(err.Error(), "limit of 4 MB of text") {
		t.Errorf("got %v", err)
	}
}
