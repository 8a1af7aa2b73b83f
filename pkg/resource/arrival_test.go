package resource_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func TestAdoptionInAReplacingDeployNeedsTheEvents(t *testing.T) {
	a := running(t, shop, 50)
	a.Fail("cloudformation:DescribeStackEvents", sandbox.ServerError)
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "cloudformation:DescribeStackEvents")
	a.Expect("Web", 50)
}

func TestAdoptionInAReplacingDeployReadsAsFarAsItTakes(t *testing.T) {
	f := newFleet(t, sandbox.Options{PageSize: 2}, shop.With("Web/Metadata.Headcount.Wiring = Attribute"), 12)
	f.Succeeds(handoff.With("Cluster.ClusterName = next").Times(12).ByMacro())
	f.expect(f.count)
}

var (
	ecsReads   = []string{"ecs:DescribeServices"}
	stackReads = []string{"cloudformation:DescribeStacks", "cloudformation:ListStackResources", "cloudformation:DescribeStackEvents"}
)

// The rollback of a failed adoption would send the template's count.
func TestAnAdoptionNeedsOnlyOneOfECSAndCloudFormation(t *testing.T) {
	for _, action := range slices.Concat(ecsReads, stackReads) {
		for _, fault := range []sandbox.Fault{sandbox.Deny, sandbox.ServerError, sandbox.Hang} {
			a := running(t, shop, 100)
			a.Fail(action, fault)
			a.Succeeds(handoff.Wired())
			a.Expect("Web", 100)
			expectWrites(t, a.Get("Web"))
			expectAlarm(t, a, `"msg":"adoption"`, action, a.Get("Web").Name)
		}
	}
}

func TestAnAdoptionThatReadsBothSetsOffNoAlarm(t *testing.T) {
	a := running(t, shop, 100)
	expectAnswer(t, a.Succeeds(handoff.Wired()).Answers[0], "update", "100")
	expectNoAlarm(t, a)
}

func TestWithoutCloudFormationAServiceIsToldByItsTasksOrItsAge(t *testing.T) {
	for _, c := range []struct {
		count, tasks int
		age          time.Duration
		want         string
	}{
		{4, 4, time.Hour, "UPDATE_COMPLETE"},
		{4, 3, time.Hour, "UPDATE_ROLLBACK_COMPLETE"},
		{4, 3, 5 * time.Hour, "UPDATE_COMPLETE"},
		{1, 1, time.Hour, "UPDATE_ROLLBACK_COMPLETE"},
		{1, 2, time.Hour, "UPDATE_COMPLETE"},
	} {
		edits := []string{fmt.Sprint("Web.DesiredCount = ", c.count), fmt.Sprint("Scaling.MinCapacity = ", c.tasks)}
		a := running(t, shop.With(edits...), c.tasks)
		a.Sleep(c.age)
		a.Fail("cloudformation:DescribeStacks", sandbox.Deny)
		if result := a.Try(sandbox.Deployment{Template: handoff.With(edits...).Wired()}); result.Status != c.want || a.Get("Web").Count() < c.tasks {
			t.Errorf("%+v: %+v", c, result)
		}
	}
}

func TestANewServiceIsNeverTakenForAnAdoptedOne(t *testing.T) {
	for _, action := range slices.Concat(ecsReads, stackReads) {
		for name, options := range map[string]sandbox.Options{"quick": {}, "slow": {TaskWarmUp: 2 * time.Hour}} {
			a := testkit.NewAccount(t, options).Running(shop, 100)
			a.Fail(action, sandbox.Deny)
			reason := a.RollsBack(sandbox.Deployment{Template: unordered(replaced)}).Reason
			expectWords(t, reason, "service next", action)
			if strings.Contains(reason, "Clusters") != slices.Contains(ecsReads, action) {
				t.Errorf("%s: only ECS's refusal is for the Clusters parameter to mend: %s", name, reason)
			}
			a.Expect("Web", 100)
		}
	}
}

// An earlier delivery of the request has raised it, and its tasks do not serve yet.
func TestARaisedServiceIsNotTakenForAnAdoptedOne(t *testing.T) {
	for _, options := range []sandbox.Options{{TaskLimit: 10}, {HealthyLimit: 10}} {
		a := testkit.NewAccount(t, options).Running(shop, 100)
		a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
			if bytes.Contains(payload, []byte(`"Create"`)) {
				a.Scale(a.Get("Web"), 100)
				a.Sleep(5 * time.Minute)
			}
			return a.Handler.Invoke(ctx, payload)
		}), nil)
		a.Fail("cloudformation:DescribeStacks", sandbox.Deny)
		expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "cloudformation:DescribeStacks")
	}
}

func TestWhereECSAndCloudFormationDisagreeTheServiceIsNew(t *testing.T) {
	// So it is after an attempt with rollback disabled.
	a := running(t, shop, 50)
	rewrite(a, "DescribeStacks", regexpReplacer(`<LastUpdatedTime>\d{4}`, "<LastUpdatedTime>2999"))
	expectAnswer(t, a.Succeeds(replaced.Wired()).Answers[0], "replace", "50")

	a = running(t, shop, 2)
	rewrite(a, "DescribeStacks", regexpReplacer(`<LastUpdatedTime>\d{4}`, "<LastUpdatedTime>1999"))
	expectAnswer(t, a.Succeeds(handoff.Wired()).Answers[0], "create", "4")
}

func TestAnEditOfTheRangeNeedsNoAnswerFromAWS(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.ServerError, sandbox.Deny, sandbox.Throttle, sandbox.Hang} {
		a := running(t, handoff.Wired(), 80)
		a.Inject(func(call sandbox.Call) sandbox.Fault {
			if call.Action == sandbox.Upload {
				return sandbox.NoFault
			}
			return fault
		})
		a.Succeeds(handoff.With("Scaling.MaxCapacity = 200").Wired())
		a.Expect("Web", 80)
	}
}

func TestAServiceWithAShortARNThatWasDeletedByHandCanBeReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		before, after testkit.Template
		id            string
	}{
		"replacement": {handoff.Wired(), replaced, "Web"},
		"adoption":    {shop, replaced, "Web"},
		"named":       {handoff.Wired(), renamed(handoff).With("Site/Metadata.Headcount.PreviousLogicalIds = [Web]"), "Site"},
		"search":      {handoff.Wired(), renamed(handoff), "Site"},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{ShortARNs: true}).Running(c.before, 50)
			must(t, a.DeleteService(a.Get("Web")))
			expectAnswer(t, a.Succeeds(c.after.Wired()).Answers[0], "create", "4")
			a.Expect(c.id, 4)
		})
	}
}

func TestAHooksEventsStartNoDeployAndTouchNothing(t *testing.T) {
	hooked := sandbox.Options{HookEvents: true}
	a := testkit.NewAccount(t, hooked).Running(shop, 50)
	a.Succeeds(replaced.Wired())
	a.Expect("Web", 50)

	a = testkit.NewAccount(t, hooked).Running(wired, 50)
	a.RollsBack(sandbox.Deployment{Template: shop.Broken().Wired()})
	a.Expect("Web", 50)
}

func TestAWriteThatKeepsFailingLeavesTheOldService(t *testing.T) {
	a := running(t, handoff.Wired(), 50)
	a.Fail("ecs:UpdateService", sandbox.ServerError)
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "ecs:UpdateService", "old service stays")
	a.Expect("Web", 50)
}

func TestAnAdoptionAtZeroSucceedsThoughItCannotFinishAnEdit(t *testing.T) {
	a := running(t, shop.With("Web.DesiredCount = 0", "Scaling.MinCapacity = 0"), 0)
	a.Fail("application-autoscaling:DescribeScalableTargets", sandbox.Deny)
	a.Succeeds(handoff.With("Scaling.MinCapacity = 0").Wired().With("WebHandoff.MaxCapacity =", "WebHandoff.OnCountEdit ="))
	expectWrites(t, a.Get("Web"))
	expectAlarm(t, a, `"msg":"adoption"`, "DescribeScalableTargets")
}

// ECS takes it for an old one, as after an attempt with rollback disabled.
func TestANewServiceWithNoTasksIsNotTakenForAnAdoptedOne(t *testing.T) {
	a := running(t, shop, 100)
	rewrite(a, "DescribeStacks", regexpReplacer(`<LastUpdatedTime>\d{4}`, "<LastUpdatedTime>2999"))
	a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		if bytes.Contains(payload, []byte(`"Create"`)) {
			a.Scale(a.Get("Web"), 0)
		}
		return a.Handler.Invoke(ctx, payload)
	}), nil)
	a.Fail("application-autoscaling:DescribeScalableTargets", sandbox.Deny)
	template := unordered(replaced).With("WebHandoff.OnReplacement = Minimum", "WebHandoff.OnCountEdit =", "Scaling.MinCapacity = 0")
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: template}).Reason, "DescribeScalableTargets")
	a.Expect("Web", 100)
}
