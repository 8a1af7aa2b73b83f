package resource_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var handoff = shop.With("Web/Metadata.Headcount = {Wiring: Handoff, OnReplacement: Live}")

func TestHandoffRaisesANewService(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{DuplicateDelivery: true})
	expectAnswer(t, a.Succeeds(handoff.Wired()).Answers[0], "create", "4")
	expectWrites(t, a.Get("Web"), 4)
}

func TestHandoffHoldsTheOldServiceUntilTheNewOneRuns(t *testing.T) {
	for name, c := range map[string]struct {
		before, after testkit.Template
		id            string
		count         int
	}{
		"replacement":          {handoff.Wired(), handoff.With("Web.ServiceName = next"), "Web", 50},
		"new cluster":          {handoff.Wired(), handoff.With("Cluster.ClusterName = next"), "Web", 50},
		"at the live minimum":  {handoff.With("Scaling.MinCapacity = 9").Wired(), handoff.With("Web.ServiceName = next", "Web/Metadata.Headcount.OnReplacement ="), "Web", 9},
		"new logical id":       {handoff.Wired(), handoff.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]"), "Site", 50},
		"adopted in that move": {shop, handoff.With("Web.ServiceName = next"), "Web", 50},
	} {
		for _, short := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				a := testkit.NewAccount(t, sandbox.Options{ShortARNs: short}).Running(c.before, 50)
				old := a.Get("Web")
				if action := a.Succeeds(c.after.Wired()).Answers[0].Data["Action"]; action != "replace" {
					t.Errorf("got %s", action)
				}
				history := a.Reread(old).History
				if running := a.Get(c.id).RunningAt(history[len(history)-1].At); running != c.count {
					t.Errorf("%d tasks ran when the old service went, want %d", running, c.count)
				}
			})
		}
	}
}

func TestHandoffWhoseTasksNeverStart(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{TaskLimit: 10}).Running(handoff.Wired(), 50)
	before, start := a.Get("Web"), a.Now()
	result := a.RollsBack(sandbox.Deployment{Template: handoff.With("Web.ServiceName = next").Wired()})
	expectWords(t, result.Reason, "10 of 50", "unable to place a task")
	expectAnswer(t, result.Answers[1], "rollback", "50")
	if expectUntouched(t, a, before); a.Now().Sub(start) < 14*time.Minute {
		t.Errorf("it gave up after %s", a.Now().Sub(start))
	}
}

func TestHandoffWritesNothingToAServiceThatIsNotNew(t *testing.T) {
	a := running(t, shop, 2)
	expectAnswer(t, a.Succeeds(handoff.Image("shop:2").Wired()).Answers[0], "update", "2") // adoption
	edited := handoff.Image("shop:2").With("Web.DesiredCount = 9").Wired()
	expectAnswer(t, a.Succeeds(edited).Answers[0], "update", "2")
	a.Succeeds(shop.With("Web.DesiredCount ="))
	a.Expect("Web", 2)
	expectWrites(t, a.Get("Web"))
}

func TestHandoffNeverWritesToAnotherStacksService(t *testing.T) {
	a := running(t, shop, 2)
	theirs := a.Get("Web")
	mine := handoff.With("Web.ServiceName = mine").Wired()
	a.Try(sandbox.Deployment{Stack: "other", Template: mine})
	pointed := mine.With("WebHandoff.ServiceArn = " + theirs.ARN)
	expectWords(t, a.RollsBack(sandbox.Deployment{Stack: "other", Template: pointed}).Reason, "not a resource of this stack")
	expectWords(t, a.Try(sandbox.Deployment{Stack: "third", Template: pointed.Renamed("mine", "third")}).Reason, "not a resource of this stack")
	expectUntouched(t, a, theirs)
}

func TestReadOnlyHandoffFailsOnlyIfItMustWrite(t *testing.T) {
	a := running(t, shop, 50)
	a.Reinstall(func(o *resource.Options) { o.ReadOnly = true })
	a.Succeeds(handoff.Wired())
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: handoff.With("Web.ServiceName = next").Wired()}).Reason, "ReadOnly=false")
	if slices.Contains(a.Actions(), "ecs:UpdateService") {
		t.Error("it wrote")
	}
}

func TestHandoffRollbackNeverFails(t *testing.T) {
	for _, action := range []string{"ecs:DescribeServices", "ecs:UpdateService", "cloudformation:ListStackResources", "cloudformation:DescribeStacks"} {
		a := running(t, handoff.Wired(), 50)
		a.Fail(action, sandbox.Deny)
		expectWords(t, a.RollsBack(sandbox.Deployment{Template: handoff.With("Web.ServiceName = next").Wired()}).Reason, action)
		a.Expect("Web", 50)
	}
}

func TestHandoffThatCannotWriteNeedsNoStack(t *testing.T) {
	a := running(t, handoff.Wired(), 50)
	a.Fail("cloudformation:DescribeStacks", sandbox.Deny)
	expectAnswer(t, a.Succeeds(handoff.With("Scaling.MinCapacity = 3").Wired()).Answers[0], "update", "50")
}

// Lambda may deliver a request again minutes later, when autoscaling has had its say.
func TestHandoffWritesOnlyDuringADeploy(t *testing.T) {
	a := running(t, handoff.Wired(), 2)
	late := fmt.Appendf(nil, `{"RequestType": "Update", "RequestId": "r", "ResponseURL": "http://127.0.0.1/answers/r", "StackId": "shop",
		"ResourceType": "Custom::DesiredCountHandoff", "LogicalResourceId": "WebHandoff", "PhysicalResourceId": "p",
		"OldResourceProperties": {"ServiceArn": "arn:aws:ecs:us-east-1:123456789012:service/prod/earlier"},
		"ResourceProperties": {"ServiceArn": %q, "InitialDesiredCount": "40"}}`, a.Get("Web").ARN)
	_, err := a.Handler.Invoke(t.Context(), late)
	must(t, err)
	expectWords(t, a.TakeCalls()[2].Body, `"DesiredCount":"2"`)
	a.Expect("Web", 2)
}

func TestHandoffKeepsTheOldServiceIfTheNewOneVanishes(t *testing.T) {
	a := running(t, handoff.Wired(), 50)
	intercept(a, func(action string) (int, string) {
		if action == "DescribeServices" {
			return 200, `{"failures": [{"reason": "MISSING"}]}`
		}
		return passOn, ""
	})
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: handoff.With("Web.ServiceName = next").Wired()}).Reason, "deleted during the deploy")
	a.Expect("Web", 50)
}

func TestAHandoffThatCannotReadItsServiceGivesNoCount(t *testing.T) {
	a := running(t, handoff.Wired(), 50)
	a.Fail("ecs:DescribeServices", sandbox.Deny)
	answer := a.Succeeds(handoff.With("Scaling.MaxCapacity = 200").Wired()).Answers[0]
	if count, isGiven := answer.Data["DesiredCount"]; isGiven || answer.Data["Action"] != "update" {
		t.Errorf("got the count %q in %+v", count, answer)
	}
}
