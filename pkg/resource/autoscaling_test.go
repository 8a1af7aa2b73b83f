package resource_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var stepDown = testkit.Step{Adjustment: -1, Below: 30, Cooldown: 300}

// unordered wires a template as by hand, so that the new service has autoscaling while its tasks start.
func unordered(template testkit.Template) testkit.Template {
	return template.Wired().With("Scaling/DependsOn =")
}

// onlyOldestIsBusy keeps 100 tasks half busy, and leaves a new service idle.
func onlyOldestIsBusy() sandbox.Load {
	load := testkit.SteadyLoad(50)
	load.StaysWithOldest = true
	return load
}

func delay(a *testkit.Account, action string, by time.Duration) {
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == action {
			a.Sleep(by)
		}
		return sandbox.NoFault
	})
}

func TestAutoscalingCannotUndoATakeover(t *testing.T) {
	for name, c := range map[string]struct {
		options  sandbox.Options
		template testkit.Template
	}{
		"a step down while the tasks start": {sandbox.Options{TaskStartup: 90 * time.Second}, handoff.WithStep("In", stepDown)},
		"a lift that lands after the raise": {sandbox.Options{LiftDelay: 2 * time.Second}, handoff},
		"an idle service is set to nothing": {sandbox.Options{TaskWarmUp: 2 * time.Minute}, handoff.WithStep("In", testkit.Step{Type: "ExactCapacity", Below: 30, Cooldown: 600})},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, c.options)
			a.Succeeds(unordered(c.template))
			a.Sleep(time.Minute)
			old := a.Get("Web")
			a.Scale(old, 100)
			a.Sleep(10 * time.Minute)
			a.SetLoad(onlyOldestIsBusy())
			delay(a, "ecs:UpdateService", 2*time.Second) // so that the target reads the count first
			expectAnswer(t, a.Succeeds(unordered(c.template.With("Web.ServiceName = next"))).Answers[0], "replace", "100")
			expectHandedOver(t, a, old, a.Get("Web"), 100)
			expectWrites(t, a.Get("Web"), 100, 100)
		})
	}
}

func TestATakeoverThatAutoscalingKeepsUndoingFails(t *testing.T) {
	for name, c := range map[string]struct {
		options  sandbox.Options
		template testkit.Template
		cause    string
	}{
		"idle":             {sandbox.Options{TaskWarmUp: 20 * time.Minute}, handoff.WithTracking(50), "triggered policy Track"},
		"no room for both": {sandbox.Options{Room: 125}, handoff.WithStep("In", testkit.Step{Adjustment: -1, Below: 30}), "triggered policy In"},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, c.options).Running(unordered(c.template), 100)
			a.Sleep(time.Hour)
			a.SetLoad(onlyOldestIsBusy())
			before := a.Get("Web")
			result := a.RollsBack(sandbox.Deployment{Template: unordered(c.template.With("Web.ServiceName = next"))})
			expectWords(t, result.Reason, "lowered", c.cause, "old service stays", "DependsOn")
			expectUntouched(t, a, before)
		})
	}
}

func TestAHandoffWaitsForWhatItRaised(t *testing.T) {
	twenty := handoff.With("Web.DesiredCount = 20")

	t.Run("a create whose tasks cannot start", func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{Room: 5})
		result := a.Try(sandbox.Deployment{Template: twenty.Wired()})
		expectWords(t, result.Status+result.Reason, "ROLLBACK_COMPLETE", "5 of 20 tasks are running")
	})
	t.Run("a predecessor that is not found", func(t *testing.T) {
		a := running(t, twenty.Wired(), 20)
		old := a.Get("Web")
		a.Succeeds(renamed(twenty).With("Site/Metadata.Headcount.PreviousLogicalIds = []").Wired())
		expectHandedOver(t, a, old, a.Get("Site"), 20)
	})
	t.Run("a count that the target has already lifted", func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{Room: 5})
		delay(a, "ecs:DescribeServices", 3*time.Second)
		result := a.Try(sandbox.Deployment{Template: unordered(twenty.With("Scaling.MinCapacity = 20"))})
		expectWords(t, result.Status+result.Reason, "ROLLBACK_COMPLETE", "5 of 20 tasks are running")
	})
	t.Run("an edit whose tasks cannot start", func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{Room: 5}).Running(counted("Handoff", "Apply", 4), 4)
		expectWords(t, a.RollsBack(sandbox.Deployment{Template: counted("Handoff", "Apply", 20)}).Reason, "5 of 20 tasks are running")
	})
}

func TestAFallThatNoPolicyExplainsPointsToCloudTrail(t *testing.T) {
	a := testkit.NewAccount(t, slowToServe).Running(handoff.Wired(), 50)
	old := a.Get("Web")
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if web := a.Get("Web"); web.Name != old.Name && web.Count() == 50 {
			a.Scale(web, 3)
		}
		if call.Action == "application-autoscaling:DescribeScalingActivities" {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "raised 10 times", "only 3", "CloudTrail")
}

// With the count in the template these creates would pass, and no old service is at stake.
func TestInANewStackAutoscalingHasTheLastWord(t *testing.T) {
	for minimum, want := range map[int]string{2: "CREATE_COMPLETE", 0: "ROLLBACK_COMPLETE"} {
		a := testkit.NewAccount(t, slowToServe)
		a.SetLoad(testkit.SteadyLoad(0))
		template := handoff.With(fmt.Sprint("Scaling.MinCapacity = ", minimum)).WithStep("In", testkit.Step{Type: "ExactCapacity", Below: 30})
		if result := a.Try(sandbox.Deployment{Template: unordered(template)}); result.Status != want {
			t.Errorf("with a minimum of %d: %+v", minimum, result)
		}
	}
}

func TestInAnOldStackAServiceThatWasNotFoundMayBeAtStake(t *testing.T) {
	template := handoff.WithStep("In", testkit.Step{Type: "ExactCapacity", Below: 30})
	a := testkit.NewAccount(t, slowToServe).Running(unordered(template), 50)
	a.SetLoad(onlyOldestIsBusy())
	unfound := unordered(template.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = []"))
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: unfound}).Reason, "raised 10 times")
}

func TestACountAboveTheMaximumIsNotDefended(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	expectAnswer(t, a.Succeeds(unordered(handoff.With("Scaling.MaxCapacity = 3"))).Answers[0], "create", "3")
	expectWrites(t, a.Get("Web"), 4)
}

func TestAReadOnlyProviderDoesNotRaiseAFall(t *testing.T) {
	a := testkit.NewAccount(t, slowToServe).Running(handoff.With("Scaling.MinCapacity = 1").Wired(), 1)
	a.Reinstall(func(o *resource.Options) { o.ReadOnly = true })
	old := a.Get("Web")
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ecs:DescribeServices" && strings.Contains(call.Body, "next") && strings.Contains(call.Body, old.Name) {
			a.Scale(old, 9)
		}
		return sandbox.NoFault
	})
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.With("Scaling.MinCapacity = 1").Wired()}).Reason, "ReadOnly=false")
	if writes := callsOf(a, "ecs:UpdateService"); len(writes) > 0 {
		t.Errorf("it wrote: %+v", writes)
	}
}
