package resource_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

const readEvents = "cloudformation:DescribeStackEvents"

var old = sandbox.Options{EarlierEvents: 10_000}

// mostCallsBeforeAnAnswer counts CloudFormation calls in a deploy that has one request at a time.
func mostCallsBeforeAnAnswer(calls []sandbox.Call) int {
	most := 0
	sinceAnswer := 0
	for _, call := range calls {
		if strings.HasPrefix(call.Action, "cloudformation:") {
			sinceAnswer++
		}
		if call.Action == sandbox.Upload {
			most = max(most, sinceAnswer)
			sinceAnswer = 0
		}
	}
	return most
}

func TestARequestMakesAtMostTenCalls(t *testing.T) {
	var queues, names []string
	for i := range 490 {
		queues = append(queues, fmt.Sprintf("Queue%d/Type = AWS::SQS::Queue", i))
		names = append(names, fmt.Sprint("Queue", i))
	}
	large := shop.With(queues...)
	byHandoff := large.With("Web/Metadata.Headcount.Wiring = Handoff")
	takesOver := large.Renamed("Web", "Site").With("Site/Metadata.Headcount.PreviousLogicalIds = [Web, " + strings.Join(names[:40], ", ") + "]")
	for name, c := range map[string]struct {
		before testkit.Template
		deploy sandbox.Deployment
	}{
		"an update":                   {large.Wired(), sandbox.Deployment{Template: large.Image("shop:2").Wired()}},
		"its rollback":                {large.Wired(), sandbox.Deployment{Template: large.Broken().Wired()}},
		"a rollback that came first":  {large.Wired(), sandbox.Deployment{Template: large.Image("shop:2").Wired(), FailAt: "Web"}},
		"many predecessors":           {large, sandbox.Deployment{Template: takesOver.Wired()}},
		"a handoff's adoption":        {large, sandbox.Deployment{Template: byHandoff.Wired()}},
		"adoption in a replacement":   {large, sandbox.Deployment{Template: byHandoff.With("Web.ServiceName = next").Wired()}},
		"a handoff with predecessors": {large, sandbox.Deployment{Template: takesOver.With("Site/Metadata.Headcount.Wiring = Handoff").Wired()}},
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, old).Running(c.before, 50)
			result := a.Try(c.deploy)
			most := mostCallsBeforeAnAnswer(a.TakeCalls())
			if most == 0 || most > 10 || !strings.HasSuffix(result.Status, "_COMPLETE") {
				t.Errorf("%d calls, and %+v", most, result)
			}
		})
	}
}

func TestUnreadableHistoryFailsNoRequest(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.Throttle, sandbox.ServerError, sandbox.Deny, sandbox.Hang} {
		a := testkit.NewAccount(t, sandbox.Options{})
		a.Fail(readEvents, fault)
		a.Succeeds(handoff.Wired())
		a.Expect("Web", 4)
		a.Succeeds(handoff.With("Queue/Type = AWS::SQS::Queue", "Other = {Type: AWS::ECS::Service, Metadata: {Headcount: {Wiring: Handoff, InitialDesiredCount: 7}}}").Wired())
		a.Expect("Other", 7)

		a = running(t, shop, 2)
		a.Fail(readEvents, fault)
		expectAnswer(t, a.Succeeds(handoff.Wired()).Answers[0], "update", "2")

		a = running(t, wired, 50)
		a.Fail(readEvents, fault)
		expectAnswer(t, a.RollsBack(sandbox.Deployment{Template: wired.Broken()}).Answers[1], "rollback", "50")
		a.Expect("Web", 50)
	}
}

func TestThrottledHistoryIsNotAskedAgain(t *testing.T) {
	a := running(t, wired, 50)
	a.Fail(readEvents, sandbox.Throttle)
	a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
	if asked := strings.Count(strings.Join(a.Actions(), " "), readEvents); asked != 1 {
		t.Errorf("asked %d times", asked)
	}
}

func TestTimesTellWhetherTheServiceWasTouched(t *testing.T) {
	tagged := shop.With("Web.Tags = [{Key: k, Value: v}]").Wired()
	for failAt, wantGuard := range map[string]bool{"Web": false, "Scaling": true} {
		a := running(t, wired, 50)
		a.Fail(readEvents, sandbox.Throttle)
		a.RollsBack(sandbox.Deployment{Template: tagged, FailAt: failAt})
		a.Expect("Web", 50)
		if strings.Contains(a.Log(), `"msg":"guard"`) != wantGuard {
			t.Errorf("failing at %s: %s", failAt, a.Log())
		}
	}
}

func TestRollbackOfAReplacementReadsOn(t *testing.T) {
	options := sandbox.Options{PageSize: 1, CloudFormationRate: 1}
	options.RollbackUsesFreshAttributes = true
	a := testkit.NewAccount(t, options).Running(wired, 50)
	result := a.RollsBack(sandbox.Deployment{Template: shop.With("Web.ServiceName = next").Wired(), FailAt: "Scaling"})
	expectAnswer(t, result.Answers[1], "rollback", "50")
	a.Expect("Web", 50)
}

func TestRollbackFinishesOnALongHistoryWhileECSIsDenied(t *testing.T) {
	a := testkit.NewAccount(t, old).Running(wired, 50)
	a.Fail("ecs:DescribeServices", sandbox.Deny)
	expectAnswer(t, a.RollsBack(sandbox.Deployment{Template: wired.Image("shop:2")}).Answers[1], "rollback", "4")
	a.Expect("Web", 50)
}

func TestAStackEventInTheMiddleIsNotTheStartOfADeploy(t *testing.T) {
	options := sandbox.Options{OptimisticStabilization: true}
	a := testkit.NewAccount(t, options)
	a.Succeeds(handoff.With("Scaling =").Wired())
	a.Expect("Web", 4)

	// Only the events hold the predecessor of a replacement that adopts the handoff.
	a = testkit.NewAccount(t, options).Running(shop, 50)
	a.Succeeds(handoff.With("Web.ServiceName = next").Wired())
	a.Expect("Web", 50)
}

func TestTheRunningReleaseTellsWhereTheTimesMislead(t *testing.T) {
	a := running(t, wired, 50)
	lastUpdated := regexp.MustCompile(`<LastUpdatedTime>\d{4}`)
	rewrite(a, "DescribeStacks", func(reply string) string { return lastUpdated.ReplaceAllString(reply, "<LastUpdatedTime>2999") })
	a.Fail(readEvents, sandbox.Throttle)
	a.RollsBack(sandbox.Deployment{Template: wired.Image("shop:2"), FailAt: "Scaling"})
	expectWrites(t, a.Get("Web"), 50)
}

func TestSlowHistoryLeavesTimeForTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{WallClock: true, EarlierEvents: 2000}).Running(wired, 50)
		a.Inject(func(call sandbox.Call) sandbox.Fault {
			if call.Action == readEvents {
				time.Sleep(7 * time.Second)
			}
			return sandbox.NoFault
		})
		a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
		a.Expect("Web", 50)
	})
}

func TestOutsideReleasesDoNotStrandARollback(t *testing.T) {
	a := running(t, shop.ByMacro(), 50)
	must(t, a.Edit(a.Get("Web"), "TaskDefinition: pipeline:7"))
	a.Fail(readEvents, sandbox.Throttle)
	start := a.Now()
	result := a.RollsBack(sandbox.Deployment{Template: shop.ByMacro()})
	expectWords(t, result.Reason, readEvents)
	a.Expect("Web", 50)
	if rollbackTook := a.Now().Sub(start) - 10*time.Minute; rollbackTook > 30*time.Second {
		t.Errorf("the rollback took %s", rollbackTook)
	}
}
