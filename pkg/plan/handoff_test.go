package plan_test

import (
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
