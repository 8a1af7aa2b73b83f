package resource_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	shop  = testkit.Shop
	wired = shop.Wired()
)

func running(t *testing.T, template testkit.Template, count int) *testkit.Account {
	t.Helper()
	return testkit.NewAccount(t, sandbox.Options{}).Running(template, count)
}

func expectAnswer(t *testing.T, answer sandbox.Answer, action, count string) {
	t.Helper()
	if answer.Data["Action"] != action || answer.Data["DesiredCount"] != count || answer.Data["Reason"] == "" {
		t.Errorf("got %+v, want %s %s", answer, action, count)
	}
}

func expectWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in: %s", word, text)
		}
	}
}

func expectUntouched(t *testing.T, a *testkit.Account, before sandbox.Service) {
	t.Helper()
	if diff := cmp.Diff(before, a.Get("Web")); diff != "" {
		t.Errorf("the service was touched: %s", diff)
	}
}

func TestInitialThenLiveThenMinimum(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	created := a.Succeeds(wired).Answers[0]
	expectAnswer(t, created, "create", "4")
	a.Scale(a.Get("Web"), 100)
	updated := a.Succeeds(shop.Image("shop:2").Wired()).Answers[0]
	expectAnswer(t, updated, "update", "100")
	a.Expect("Web", 100)
	replaced := a.Succeeds(shop.With("Web.ServiceName = next").Wired()).Answers[0]
	expectAnswer(t, replaced, "replace", "2")
	if a.Get("Web").History[0].Count != 2 || updated.PhysicalResourceID != created.PhysicalResourceID || replaced.PhysicalResourceID != created.PhysicalResourceID {
		t.Errorf("the new service must start at 2, and the physical id stay: %+v, %+v", a.Get("Web"), replaced)
	}
}

func TestUpdatesAndReplacements(t *testing.T) {
	const rename = "Web.ServiceName = next"
	onReplacement := func(policy string) string { return "Web/Metadata.Headcount.OnReplacement = " + policy }
	for name, c := range map[string]struct {
		live          int
		next          testkit.Template
		action, count string
	}{
		"parked":                    {0, shop.Image("shop:2").Wired(), "update", "0"},
		"respelled cluster":         {50, shop.With("Web.Cluster = !GetAtt Cluster.Arn").Wired(), "update", "50"},
		"new cluster":               {50, shop.With("Cluster.ClusterName = next").Wired(), "replace", "2"},
		"new launch type":           {50, shop.With("Web.LaunchType = EC2").Wired(), "replace", "2"},
		"minimum raised at once":    {50, shop.With(rename, "Scaling.MinCapacity = 8").Wired(), "replace", "8"},
		"minimum lowered at once":   {50, shop.With(rename, "Scaling.MinCapacity = 1").Wired(), "replace", "2"},
		"Live":                      {50, shop.With(rename, onReplacement("Live")).Wired(), "replace", "50"},
		"Initial":                   {50, shop.With(rename, onReplacement("Initial")).Wired(), "replace", "4"},
		"PreviousLogicalIds":        {50, shop.With(onReplacement("Live"), "Web/Metadata.Headcount.PreviousLogicalIds = [Gone, Task, Old]").Renamed("Web", "Site").Renamed("Old", "Web").Wired(), "replace", "50"},
		"old ServiceLogicalId":      {50, wired.Renamed("Web", "Site").Renamed("SiteDesiredCount", "WebDesiredCount"), "replace", "2"},
		"renamed with no such hint": {50, shop.Renamed("Web", "Site").Wired(), "create", "4"},
		"no copy at all":            {50, wired.With("WebDesiredCount.Service =", "Web.PropagateTags = SERVICE"), "update", "50"},
	} {
		t.Run(name, func(t *testing.T) {
			expectAnswer(t, running(t, wired, c.live).Succeeds(c.next).Answers[0], c.action, c.count)
		})
	}
}

func TestLargestPredecessorCounts(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(shop.Times(3))
	a.Scale(a.Get("Web1"), 30)
	a.Scale(a.Get("Web2"), 20)
	a.Succeeds(shop.With("Web/Metadata.Headcount = {OnReplacement: Live, PreviousLogicalIds: [Web0, Web1, Web2]}").Wired())
	a.Expect("Web", 30)
}

func TestAdoptionBesideARunningService(t *testing.T) {
	a := running(t, shop, 50)
	answer := a.Succeeds(wired).Answers[0]
	expectAnswer(t, answer, "update", "50")
	if a.Expect("Web", 50); answer.RequestType != "Create" {
		t.Errorf("got %+v", answer)
	}
}

func TestOutsideReleaseIsNotUndone(t *testing.T) {
	a := running(t, shop.ByMacro(), 50)
	if err := a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"); err != nil {
		t.Fatal(err)
	}
	before := a.Get("Web")
	answer := a.Succeeds(shop.ByMacro()).Answers[0]
	expectAnswer(t, answer, "update", "4")
	expectWords(t, answer.Data["Reason"], "outside the stack")
	expectUntouched(t, a, before)
	// A real change updates the service anyway, and so must carry the live count.
	expectAnswer(t, a.Succeeds(shop.Image("shop:2").ByMacro()).Answers[0], "update", "50")
}

func TestOutsideReleaseGivesWayToStackTags(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	tagged := func(team string) sandbox.Answer {
		return a.Try(sandbox.Deployment{Template: shop.ByMacro(), Tags: map[string]string{"team": team}}).Answers[0]
	}
	tagged("a")
	a.Scale(a.Get("Web"), 50)
	if err := a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"); err != nil {
		t.Fatal(err)
	}
	expectAnswer(t, tagged("a"), "update", "4")
	expectAnswer(t, tagged("b"), "update", "50")
	a.Expect("Web", 50)
}

func TestShortARNs(t *testing.T) {
	short := func(template testkit.Template) *testkit.Account {
		return testkit.NewAccount(t, sandbox.Options{ShortARNs: true}).Running(template, 50)
	}
	a := short(wired)
	expectAnswer(t, a.Succeeds(shop.Image("shop:2").Wired()).Answers[0], "update", "50")
	expectAnswer(t, a.Succeeds(shop.With("Cluster.ClusterName = next").Wired()).Answers[0], "replace", "2")

	inDefault := shop.With("Web.Cluster =", "Cluster.ClusterName = default")
	expectAnswer(t, short(inDefault.Wired()).Succeeds(inDefault.Image("shop:2").Wired()).Answers[0], "update", "50")

	moved := shop.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]", "Cluster.ClusterName = next").Wired()
	expectAnswer(t, short(wired).Succeeds(moved).Answers[0], "replace", "2") // the events name its cluster
	a = short(wired)
	rewrite(a, "DescribeStackEvents", func(reply string) string { return strings.ReplaceAll(reply, "ResourceProperties", "Other") })
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: moved}).Reason, "the service to take over from")

	unnamed := wired.With("WebDesiredCount.Service.Cluster =")
	a = short(unnamed)
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: unnamed.Image("shop:2")}).Reason, "names no cluster", "Cluster")
	a.Expect("Web", 50)
}

func TestBadPropertiesFailAndLeaveTheServiceUntouched(t *testing.T) {
	for edit, word := range map[string]string{
		"WebDesiredCount.InitialDesiredCount = many":          "InitialDesiredCount",
		"WebDesiredCount.MinCapacity = 101":                   "MinCapacity",
		"WebDesiredCount.Minimum = 2":                         "Minimum",
		"WebDesiredCount.ServiceLogicalId = Wbe":              "Wbe",
		"WebDesiredCount.ServiceLogicalId = Task":             "AWS::ECS::TaskDefinition",
		"WebDesiredCount.Service.SchedulingStrategy = DAEMON": "DAEMON",
	} {
		for _, fresh := range []bool{false, true} {
			a := testkit.NewAccount(t, sandbox.Options{Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: fresh}}).Running(wired, 50)
			before := a.Get("Web")
			result := a.RollsBack(sandbox.Deployment{Template: wired.Image("shop:2").With(edit)})
			expectWords(t, result.Reason, word)
			expectAnswer(t, result.Answers[1], "rollback", "4")
			expectUntouched(t, a, before)
			if result.Answers[0].PhysicalResourceID != result.Answers[1].PhysicalResourceID {
				t.Errorf("the physical id changed: %+v", result.Answers)
			}
		}
	}
}

func TestUnstartedResourceOfAnotherTypeFails(t *testing.T) {
	result := testkit.NewAccount(t, sandbox.Options{}).Try(sandbox.Deployment{Template: wired.With("WebDesiredCount.ServiceLogicalId = Scaling")})
	expectWords(t, result.Reason, "ScalableTarget")
}

func TestLiveDaemonFails(t *testing.T) {
	daemon := shop.With("Web.SchedulingStrategy = DAEMON", "Web.DesiredCount =", "Scaling =")
	adopted := daemon.With("Count = {Type: Custom::DesiredCount, Properties: {ServiceLogicalId: Web}}")
	expectWords(t, running(t, daemon, 3).RollsBack(sandbox.Deployment{Template: adopted}).Reason, "DAEMON")
}

func TestDeleteAfterAFailedCreateCallsNothing(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	result := a.Try(sandbox.Deployment{Template: wired.With("WebDesiredCount.OnReplacement = Never")})
	deleted := result.Answers[1]
	if result.Status != "ROLLBACK_COMPLETE" || deleted.RequestType != "Delete" || deleted.Status != "SUCCESS" {
		t.Errorf("got %+v", result)
	}
	if diff := cmp.Diff([]string{sandbox.Upload, sandbox.Upload}, a.Actions()); diff != "" {
		t.Error(diff)
	}
}

func TestLiveCountIsReadLast(t *testing.T) {
	for name, next := range map[string]testkit.Template{
		"update":            shop.Image("shop:2"),
		"replacement":       shop.With("Web.ServiceName = next"),
		"named predecessor": shop.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]"),
		"found predecessor": shop.Renamed("Web", "Site").Renamed("Task:", "Job:").Renamed("Ref Task", "Ref Job").With("Site/Metadata.Headcount.OnReplacement = Live"),
	} {
		a := running(t, wired, 50)
		a.Succeeds(next.Wired())
		if actions := a.Actions(); actions[slices.Index(actions, sandbox.Upload)-1] != "ecs:DescribeServices" {
			t.Errorf("%s: %v", name, actions)
		}
	}
}

func TestLogHoldsOneLineAndNoSecret(t *testing.T) {
	a := running(t, shop.With("Web.Tags = [{Key: password, Value: hunter2}]").Wired(), 50)
	expectWords(t, a.Log(), `"msg":"decision"`, `"action":"create"`, `"desiredCount":4`)
	if strings.Count(a.Log(), "\n") != 1 || strings.Contains(a.Log(), "hunter2") || strings.Contains(a.Log(), "Signature") {
		t.Error(a.Log())
	}
}

func TestPublicTemplate(t *testing.T) {
	public := testkit.Template(testkit.PublicTemplates(t)["1Strategy__fargate-cloudformation-example__fargate.yaml"]).
		With("Service.DesiredCount = 3")
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Try(sandbox.Deployment{Template: public.Wired(), Parameters: map[string]string{"VPC": "vpc-1", "SubnetA": "a", "SubnetB": "b"}})
	a.Expect("Service", 3)
	a.Scale(a.Get("Service"), 10)
	a.Succeeds(public.With("Service.Tags = [{Key: team, Value: shop}]").Wired())
	a.Expect("Service", 10)
	result := a.Try(sandbox.Deployment{Template: public.Wired(), Parameters: map[string]string{"ServiceName": "Next"}})
	expectAnswer(t, result.Answers[0], "replace", "2")
	a.Expect("Service", 2)
}
