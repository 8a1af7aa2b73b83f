package resource_test

import (
	"testing"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

const unrelated = "Queue/Type = AWS::SQS::Queue"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADeletedServiceFailsNoUnrelatedDeploy(t *testing.T) {
	for _, fresh := range []bool{false, true} {
		for _, wiring := range []string{"Attribute", "Handoff"} {
			options := busy
			options.RollbackUsesFreshAttributes = fresh
			// The stored count must differ from the initial one, which a wrong answer would give.
			template := shop.With("Web/Metadata.Headcount.Wiring = " + wiring).ByMacro()
			a := testkit.NewAccount(t, options).Running(template, 50)
			template = template.Image("shop:2")
			a.Succeeds(template)
			must(t, a.DeleteService(a.Get("Web")))

			a.Succeeds(template.With(unrelated, "Web/Metadata.Headcount.OnReplacement = Live"))
			a.RollsBack(sandbox.Deployment{Template: template.With(unrelated, "Queue/DependsOn = Scaling"), FailAt: "Queue"})
		}
	}
}

func TestAnEditOfTheRangeLeavesAnOutsideRelease(t *testing.T) {
	a := testkit.NewAccount(t, busy).Running(wired, 50)
	must(t, a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"))
	before := a.Get("Web")
	expectAnswer(t, a.Succeeds(shop.With("Scaling.MaxCapacity = 200").Wired()).Answers[0], "update", "4")
	expectUntouched(t, a, before)
}

func TestARollbackLeavesAnOutsideRelease(t *testing.T) {
	options := old
	options.RollbackUsesFreshAttributes = true
	a := testkit.NewAccount(t, options).Running(shop.ByMacro(), 50)
	must(t, a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"))
	before := a.Get("Web")
	a.RollsBack(sandbox.Deployment{Template: shop.ByMacro(), FailAt: "Scaling"})
	expectUntouched(t, a, before)
}

func TestWithoutACopyNothingIsSpared(t *testing.T) {
	uncopied := wired.With("WebDesiredCount.Service =")
	a := running(t, uncopied, 50)
	must(t, a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"))
	a.Succeeds(uncopied.Image("shop:2").With("WebDesiredCount.Refresh = 2"))
	a.Expect("Web", 50)
}

func TestARollbackRetriesTheReadThatSparesAnOutsideRelease(t *testing.T) {
	options := sandbox.Options{}
	options.RollbackUsesFreshAttributes = true
	a := testkit.NewAccount(t, options).Running(shop.ByMacro(), 50)
	must(t, a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"))
	before := a.Get("Web")
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == sandbox.Upload { // so the next request is the rollback's
			failAtFirst(a, readEvents, 3)
		}
		return sandbox.NoFault
	})
	a.RollsBack(sandbox.Deployment{Template: shop.With(unrelated, "Queue/DependsOn = Web").ByMacro(), FailAt: "Queue"})
	expectUntouched(t, a, before)
}
