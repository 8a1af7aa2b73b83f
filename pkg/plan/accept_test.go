package plan_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func accepting(template testkit.Template, codes string) testkit.Template {
	return template.With("/Metadata.HeadcountAccept.Web = " + codes)
}

func TestAnAcceptanceOfALossServesOnce(t *testing.T) {
	const (
		accepted = "Web none 100>9 (range-cut)"
		spent    = "Web none 100>9 range-cut"
	)
	cut := leftOut.With("Scaling.MaxCapacity = 9")
	for name, c := range map[string]struct{ deployed, planned, want string }{
		"it is added":             {"[drift]", "[drift, range-cut]", accepted},
		"it is left behind":       {"[range-cut]", "[range-cut]", spent},
		"beside a new one":        {"[range-cut]", "[range-cut, drift]", spent},
		"it gains a reason":       {"[range-cut]", "[{range-cut: the sale is over}]", accepted},
		"the reason stays":        {"[{range-cut: the sale is over}]", "[{range-cut: the sale is over}]", spent},
		"as the CDK writes it":    {"[{range-cut: the sale is over}]", "['range-cut: the sale is over']", spent},
		"beyond ASCII":            {"[{range-cut: Zürich 閉店}]", "[{range-cut: Zürich 閉店}]", spent},
		"the reason is new":       {"[{range-cut: May}]", "[{range-cut: June}]", accepted},
		"the reason is taken out": {"[{range-cut: May}]", "[range-cut]", spent},
	} {
		t.Run(name, scenario{before: accepting(leftOut, c.deployed), after: accepting(cut, c.planned), want: c.want}.run)
	}
	inChild := scenario{
		before: parent, children: children{"app": accepting(leftOut, "[range-cut]")}, service: "App/Web",
		after: parent.With("/Metadata.HeadcountAccept = {App/Web: [range-cut]}"), childrenAfter: children{"app": cut},
		want: "App/" + spent,
	}
	t.Run("it moves to the parent", inChild.run)
}

func TestAnAcceptanceOfAStandingRiskStays(t *testing.T) {
	half := accepting(leftOut.With(percentages(50, 200)), "[rollout-dip]")
	fixed := accepting(shop, "[fixed-count]")
	parked := accepting(leftOut, "[stopped]")
	gone := accepting(leftOut, "[service-deleted]").With("Web =", "Scaling =")
	runAll(t, map[string]scenario{
		"a rollout":            {before: half, after: half.With(newImage), want: "Web update 100>100 (rollout-dip)"},
		"unless it gets worse": {before: half, after: half.With(newImage, percentages(0, 200)), want: "Web update 100>100 rollout-dip"},
		"a fixed count":        {before: fixed, live: 4, after: fixed.With(newTag), want: "Web update 4>4 (fixed-count)"},
		"a service left at 0":  {before: parked, then: stoppedByHand, after: parked.With(newImage), want: "Web update 0>0 (stopped)"},
		"an old one of a service that is gone is no mistake": {
			before: leftOut, then: func(a *testkit.Account) { a.Succeeds(gone) }, after: gone.With("Task.Cpu = 1"),
		},
	})
}

func TestASpentAcceptanceIsNoMistakeInANewStack(t *testing.T) {
	spent := leftOut.With("/Metadata.HeadcountAccept.OldWeb = [service-deleted]")
	a := testkit.NewAccount(t, sandbox.Options{})
	if p := forecast(t, a, plan.Deploy{Template: spent}); fails(p) {
		t.Errorf("got %s", summary(p))
	}
	if p := forecast(t, a, plan.Deploy{ChangeSet: createChangeSet(t, a, sandbox.Deployment{Stack: testkit.Stack, Template: spent})}); fails(p) {
		t.Errorf("in a change set: got %s", summary(p))
	}
	a.Succeeds(leftOut)
	_, err := plan.Run(t.Context(), a.Config(), plan.Deploy{Stack: testkit.Stack, Template: spent})
	if err == nil || !strings.Contains(err.Error(), "names OldWeb") {
		t.Errorf("once the stack exists: got %v", err)
	}
}
