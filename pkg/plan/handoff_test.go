package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestAnEditIsForecastWithinTheLiveRange(t *testing.T) {
	applying := handoff.With("Scaling =", settings+".OnCountEdit = Apply")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(applying.Wired(), 10)
	check(a.SetRange(a.Get("Web"), 2, 60))
	edited := applying.With("Web.DesiredCount = 500").Wired()
	if got := forecast(t, a, plan.Deploy{Template: edited}); *got.Services[0].CountAfter != 60 {
		t.Errorf("got %s", summary(got))
	}
	a.Succeeds(edited)
	a.Expect("Web", 60)
}

func TestAnAdoptionNeedNotReadTheCluster(t *testing.T) {
	runAll(t, map[string]scenario{
		"a handoff": {before: leftOut, then: withProvider(sandbox.Provider{Clusters: "dev"}), after: handoff.Wired(), want: "Web none 100>100"},
	})
}

func TestAHandoffThatMayBeSwitchedOffLeavesTheCountUnknown(t *testing.T) {
	conditional := hiding.With("Scaling/Condition = Three", "Cpu =")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(conditional.BareMacro(), 37)
	for template, isKnown := range map[*testkit.Template]bool{&conditional: false, &hiding: true} {
		deployment := sandbox.Deployment{Stack: testkit.Stack, Template: template.Renamed("Web", "Site").BareMacro(), Parameters: map[string]string{"Key": "5"}}
		arn, err := a.CreateChangeSet(sandbox.ChangeSet{Name: fmt.Sprint("known-", isKnown), Deployment: deployment, IncludeNestedStacks: true})
		check(err)
		p := forecast(t, a, plan.Deploy{ChangeSet: arn})
		site := p.Services[slices.IndexFunc(p.Services, func(s plan.Service) bool { return s.Path() == "Site" })]
		if isCarried := site.CountAfter != nil && *site.CountAfter == 37; isCarried != isKnown {
			t.Errorf("got %s", summary(p))
		}
	}
}
