package resource_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/awsclient"
	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var atTwo = shop.With("Web.DesiredCount = 2")

// dip returns how long a service was below a count, after it had first reached it.
func dip(s sandbox.Service, count int) (total time.Duration) {
	changes := s.History[slices.IndexFunc(s.History, func(c sandbox.Change) bool { return c.Count == count }):]
	for i, change := range changes[1:] {
		if changes[i].Count < count {
			total += change.At.Sub(changes[i].At)
		}
	}
	return total
}

func writes(s sandbox.Service) (counts []int) {
	for _, change := range s.History {
		if change.By == sandbox.ByAPI {
			counts = append(counts, change.Count)
		}
	}
	return counts
}

func expectWrites(t *testing.T, s sandbox.Service, want ...int) {
	t.Helper()
	if diff := cmp.Diff(want, writes(s)); diff != "" {
		t.Errorf("writes: %s, in %+v", diff, s.History)
	}
}

// afterRollbackAnswer runs act once the guard is watching.
func afterRollbackAnswer(a *testkit.Account, act func()) func() {
	return func() {
		for !strings.Contains(a.Log(), `"action":"rollback"`) {
			a.Sleep(100 * time.Millisecond)
		}
		act()
	}
}

func TestFailedDeployEndsAtTheLiveCount(t *testing.T) {
	for name, options := range map[string]sandbox.Options{
		"stored properties":  {},
		"fresh attribute":    {Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: true}},
		"many pages":         {PageSize: 1},
		"duplicate delivery": {DuplicateDelivery: true},
		"short ARNs":         {ShortARNs: true},
	} {
		for wiring, longest := range map[string]time.Duration{"Attribute": 2 * time.Second, "Handoff": 0} {
			t.Run(name+"/"+wiring, func(t *testing.T) {
				template := atTwo.With("Web/Metadata.Headcount.Wiring = " + wiring).Wired()
				a := testkit.NewAccount(t, options).Running(template, 50)
				for range 2 { // the second finds the first one's events in its way
					before := dip(a.Get("Web"), 50)
					a.RollsBack(sandbox.Deployment{Template: template.Broken()})
					if a.Expect("Web", 50); dip(a.Get("Web"), 50)-before > longest {
						t.Errorf("the dip was too long: %+v", a.Get("Web").History)
					}
				}
			})
		}
	}
}

func TestGuardWritesOnceAndOnlyTheCount(t *testing.T) {
	a := running(t, atTwo.Wired(), 50)
	a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Wired(), Meanwhile: afterRollbackAnswer(a, func() {
		a.Sleep(4 * time.Second)
		a.Scale(a.Get("Web"), 2) // a second fall is someone else's
	})})
	a.Expect("Web", 2)
	expectWrites(t, a.Get("Web"), 50)
	expectWords(t, a.Log(), `"outcome":"restored"`)
	for _, call := range a.TakeCalls() {
		want := fmt.Sprintf("{cluster: prod, service: %s, desiredCount: 50}", a.Get("Web").Name)
		if call.Action == "ecs:UpdateService" && !tree.Equal(testkit.Value(call.Body), testkit.Value(want)) {
			t.Errorf("got %s, want %s", call.Body, want)
		}
	}
}

func TestGuardFollowsScaling(t *testing.T) {
	for _, count := range []int{70, 30} {
		a := running(t, atTwo.Wired(), 50)
		a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Wired(), Meanwhile: afterRollbackAnswer(a, func() { a.Scale(a.Get("Web"), count) })})
		expectWrites(t, a.Get("Web"), count)
	}
}

func TestGuardNeverLowers(t *testing.T) {
	// The rollback starts a parked service, and the guard may not stop it again.
	a := running(t, atTwo.Wired(), 0)
	a.RollsBack(sandbox.Deployment{Template: atTwo.Image("shop:2").Wired(), FailAt: "Scaling"})
	a.Expect("Web", 2)
	expectWrites(t, a.Get("Web"))
	expectWords(t, a.Log(), `"outcome":"not needed"`)
}

func TestGuardRestoresFromAStoredZero(t *testing.T) {
	parked := shop.With("Web.DesiredCount = 0", "Scaling.MinCapacity = 0").Wired()
	a := running(t, parked, 50)
	a.RollsBack(sandbox.Deployment{Template: parked.Broken()})
	expectWrites(t, a.Get("Web"), 50)
}

func TestReplacementRolledBack(t *testing.T) {
	for _, fresh := range []bool{false, true} {
		a := testkit.NewAccount(t, sandbox.Options{Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: fresh}}).Running(wired, 50)
		old := a.Get("Web")
		result := a.RollsBack(sandbox.Deployment{Template: shop.With("Web.ServiceName = next").Broken().Wired()})
		expectAnswer(t, result.Answers[1], "rollback", "50")
		if now := a.Get("Web"); now.ARN != old.ARN || now.Count() != 50 || dip(now, 50) > 0 || strings.Contains(a.Log(), `"guard"`) {
			t.Errorf("got %+v, and the log: %s", now, a.Log())
		}
	}
}

func TestReadOnlyGuardOnlyLogs(t *testing.T) {
	a := running(t, atTwo.Wired(), 50)
	a.Reinstall(func(o *resource.Options) { o.ReadOnly = true })
	a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Wired()})
	expectWrites(t, a.Get("Web"))
	expectAlarm(t, a, "read-only")
}

func TestGuardRestoresAFallThatItSeesAfterTheRollback(t *testing.T) {
	a := running(t, atTwo.Wired(), 50)
	a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Wired(), Meanwhile: afterRollbackAnswer(a, func() {
		a.Fail("ecs:DescribeServices", sandbox.Throttle)
		a.Sleep(2 * time.Minute)
		a.Inject(nil)
	})})
	expectWrites(t, a.Get("Web"), 50)
}

func TestGuardRestoresThoughCloudFormationNoLongerAnswers(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.Throttle, sandbox.Deny} {
		a := running(t, wired, 50)
		a.RollsBack(sandbox.Deployment{Template: wired.Broken(), Meanwhile: afterRollbackAnswer(a, func() {
			blindUntil := a.Now().Add(20 * time.Second)
			a.Inject(func(call sandbox.Call) sandbox.Fault {
				switch {
				case strings.HasPrefix(call.Action, "cloudformation:"):
					return fault
				case a.Now().Before(blindUntil):
					return sandbox.Throttle
				}
				return sandbox.NoFault
			})
		})})
		expectWrites(t, a.Get("Web"), 50)
	}
}

func TestRollbackFinishesWithoutASlowHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{WallClock: true, PageSize: 12}).Running(wired, 50)
		a.Inject(func(call sandbox.Call) sandbox.Fault {
			if strings.Contains(call.Body, "NextToken") {
				return sandbox.Throttle
			}
			return sandbox.NoFault
		})
		expectAnswer(t, a.RollsBack(sandbox.Deployment{Template: wired.Broken()}).Answers[1], "rollback", "50")
		a.Expect("Web", 50)
	})
}

func TestGuardLeavesBeforeItsDeadline(t *testing.T) {
	a := running(t, atTwo.Wired(), 50)
	a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Wired(), Meanwhile: afterRollbackAnswer(a, func() {
		a.TakeCalls()
		a.Fail("ecs:DescribeServices", sandbox.Throttle)
	})})
	expectAlarm(t, a, "out of time")
	calls := a.TakeCalls()
	polls := slices.DeleteFunc(slices.Clone(calls), func(c sandbox.Call) bool { return c.Action != "ecs:DescribeServices" })
	if watched := calls[len(calls)-1].At.Sub(calls[0].At); watched < 880*time.Second || watched > 890*time.Second || len(polls) > 300 {
		t.Errorf("it watched for %s, with %d reads", watched, len(polls))
	}
}

func TestGuardRetriesAThrottledWriteButNotADeniedOne(t *testing.T) {
	for fault, want := range map[sandbox.Fault][]int{sandbox.Throttle: {50}, sandbox.Deny: nil} {
		a := running(t, atTwo.Wired(), 50)
		var tries atomic.Int32
		a.Inject(func(call sandbox.Call) sandbox.Fault {
			if call.Action == "ecs:UpdateService" && tries.Add(1) == 1 {
				return fault
			}
			return sandbox.NoFault
		})
		a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Wired()})
		expectWrites(t, a.Get("Web"), want...)
		if want == nil {
			expectAlarm(t, a, "failed", "ecs:UpdateService")
		}
	}
}

func TestGuardReadsAgainBeforeItWrites(t *testing.T) {
	a := running(t, wired, 50)
	readsAs(a, func(count int) int {
		if count == 4 {
			a.Scale(a.Get("Web"), 70) // just after the read that shows the fall
		}
		return count
	})
	a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
	a.Expect("Web", 70)
	expectWrites(t, a.Get("Web"))
}

func TestGuardWritesOnlyToTheStacksOwnService(t *testing.T) {
	a := running(t, wired, 50)
	disowned := false
	rewrite(a, "DescribeStackResource", func(reply string) string {
		if disowned {
			return strings.ReplaceAll(reply, "service/prod/", "service/prod/another-")
		}
		return reply
	})
	a.RollsBack(sandbox.Deployment{Template: wired.Broken(), Meanwhile: afterRollbackAnswer(a, func() {
		disowned = true
		a.Fail("ecs:DescribeServices", sandbox.Throttle)
		a.Sleep(20 * time.Second)
		a.Inject(nil)
	})})
	expectWrites(t, a.Get("Web"))
	expectAlarm(t, a, "no longer owns")
}

func TestGuardGivesItsSlotBack(t *testing.T) {
	fresh := sandbox.Options{Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: true}}
	slow := fresh
	slow.TaskLimit = 10
	for name, c := range map[string]struct {
		options          sandbox.Options
		live             int
		earliest, latest time.Duration
	}{
		"the stored count is not below the live one": {sandbox.Options{}, 4, 0, 0},
		"it has restored the fall":                   {sandbox.Options{}, 50, time.Second, 3 * time.Second},
		"no fall comes":                              {fresh, 50, 40 * time.Second, 45 * time.Second},
		"nor does the rollback end":                  {slow, 50, time.Minute, 62 * time.Second},
	} {
		a := testkit.NewAccount(t, c.options).Running(wired, c.live)
		a.Try(sandbox.Deployment{Template: wired.Broken()})
		var answered, lastCall time.Time
		for _, call := range a.TakeCalls() {
			lastCall = call.At
			if call.Action == sandbox.Upload {
				answered = call.At
			}
		}
		if stayed := lastCall.Sub(answered); stayed < c.earliest || stayed > c.latest {
			t.Errorf("%s: it stayed for %s", name, stayed)
		}
		expectNoAlarm(t, a)
	}
}

func TestGuardLeavesAfterARestoreThoughCloudFormationIsSilent(t *testing.T) {
	a := running(t, wired, 50)
	tagged := shop.With("Web.Tags = [{Key: k, Value: v}]").Wired()
	start := a.Now()
	a.RollsBack(sandbox.Deployment{Template: tagged, FailAt: "Scaling", Meanwhile: afterRollbackAnswer(a, func() {
		a.Fail("cloudformation:DescribeStackResource", sandbox.Throttle)
	})})
	expectWrites(t, a.Get("Web"), 50)
	if took := a.Now().Sub(start); took > 2*time.Minute {
		t.Errorf("it stayed for %s", took)
	}
}

func TestGuardLeavesTheNextDeployAlone(t *testing.T) {
	fresh := sandbox.Options{Assumptions: sandbox.Assumptions{RollbackUsesFreshAttributes: true}}
	a := testkit.NewAccount(t, fresh).Running(wired, 50)
	rewrite(a, "DescribeStacks", func(reply string) string {
		return strings.ReplaceAll(reply, "UPDATE_ROLLBACK_COMPLETE<", "UPDATE_IN_PROGRESS<")
	})
	a.RollsBack(sandbox.Deployment{Template: wired.Broken(), Meanwhile: afterRollbackAnswer(a, func() {
		a.Sleep(30 * time.Second)
		a.Scale(a.Get("Web"), 4)
	})})
	expectWrites(t, a.Get("Web"))
}

// With one slot, each second delivery runs after its service's rollback, while others still wait for theirs.
func TestSecondDeliveriesDoNotStrandARollback(t *testing.T) {
	f := newFleet(t, sandbox.Options{DuplicateDelivery: true, LambdaConcurrency: 1}, shop, 3)
	tagged := shop.With("Web.Tags = [{Key: k, Value: v}]").Times(3).With(afterAll(3), "Web2/DependsOn = Web1", "Web1/DependsOn = Web0")
	f.RollsBack(sandbox.Deployment{Template: tagged.ByMacro(), FailAt: "Last"})
	f.expect(f.count)
}

// A partial copy lets the resource answer minutes before the service's turn comes.
func TestGuardWaitsForARollbackThatBeginsLate(t *testing.T) {
	template := wired
	for i := range 12 {
		template = template.With(fmt.Sprintf("Step%d = {Type: AWS::ECS::Service, DependsOn: Step%d, Properties: {TaskDefinition: !Ref Task}}", i, i+1))
	}
	template = template.With("Step12/Type = AWS::SQS::Queue", "Web/DependsOn = Step0")
	a := running(t, template, 50)
	a.RollsBack(sandbox.Deployment{Template: template.Image("shop:2"), FailAt: "Scaling"})
	expectWrites(t, a.Get("Web"), 50)
}

func TestThirtyGuardsUnderTheReadLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{WallClock: true})
		a.Succeeds(atTwo.Times(30).ByMacro())
		for i := range 30 {
			a.Scale(a.Get(fmt.Sprint("Web", i)), 10+i)
		}
		// Another reader uses up the burst just as the guards begin.
		useUpBurst := func() {
			other := awsclient.New(a.Config()).Once()
			for range 200 {
				if _, err := other.Service(t.Context(), awsclient.Address{Cluster: "prod", Name: "other"}); awsclient.Transient(err) {
					return
				}
			}
			t.Error("ECS never throttled")
		}
		a.RollsBack(sandbox.Deployment{Template: atTwo.Broken().Times(30).ByMacro(), Meanwhile: afterRollbackAnswer(a, useUpBurst)})
		for i := range 30 {
			a.Expect(fmt.Sprint("Web", i), 10+i)
			expectWrites(t, a.Get(fmt.Sprint("Web", i)), 10+i)
		}
	})
}

// A forward request that comes again during the rollback looks like the rollback's, and must not keep that one queued.
func TestALateForwardRequestGivesItsSlotBack(t *testing.T) {
	f := newFleet(t, sandbox.Options{DuplicateDelivery: true, LambdaConcurrency: 1, CloudFormationRate: 1}, shop, 2)
	f.RollsBack(sandbox.Deployment{Template: shop.Image("shop:2").Times(2).With("Web1/DependsOn = Web0").ByMacro(), FailAt: "Web0"})
	f.expect(f.count)
}

func TestGuardHearsASlowCloudFormation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := sandbox.Options{WallClock: true}
		options.RollbackUsesFreshAttributes = true
		a := testkit.NewAccount(t, options).Running(wired, 50)
		a.Inject(func(call sandbox.Call) sandbox.Fault {
			if strings.HasPrefix(call.Action, "cloudformation:") {
				time.Sleep(2500 * time.Millisecond)
			}
			return sandbox.NoFault
		})
		a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
		expectWords(t, a.Log(), "not needed")
	})
}

func TestGuardWithNoStoredCountLeavesTheNextDeploysEdit(t *testing.T) {
	a := running(t, wired, 50)
	a.Fail(readEvents, sandbox.Throttle)
	nextDeploy := false
	rewrite(a, "DescribeStacks", func(reply string) string {
		if nextDeploy {
			return strings.ReplaceAll(reply, "UPDATE_ROLLBACK_COMPLETE<", "UPDATE_IN_PROGRESS<")
		}
		return reply
	})
	tagged := shop.With("Web.Tags = [{Key: k, Value: v}]").Wired()
	a.RollsBack(sandbox.Deployment{Template: tagged, FailAt: "Scaling", Meanwhile: afterRollbackAnswer(a, func() {
		a.Sleep(20 * time.Second)
		nextDeploy = true
		a.Scale(a.Get("Web"), 10)
	})})
	a.Expect("Web", 10)
	expectNoAlarm(t, a)
}

func TestGuardAlarmsIfItNeverSeesTheService(t *testing.T) {
	a := running(t, wired, 50)
	intercept(a, func(action string) (int, string) {
		if action == "DescribeServices" && strings.Contains(a.Log(), `"action":"rollback"`) {
			return 200, `{"failures": [{"reason": "MISSING"}]}`
		}
		return passOn, ""
	})
	a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
	expectAlarm(t, a, "no longer active")
}

func TestAHungCloudFormationDoesNotLengthenTheDip(t *testing.T) {
	for delay := range 12 {
		options := sandbox.Options{}
		options.RollbackUsesFreshAttributes = true
		a := testkit.NewAccount(t, options).Running(wired, 50)
		a.RollsBack(sandbox.Deployment{Template: shop.Broken().Wired(), Meanwhile: afterRollbackAnswer(a, func() {
			a.Inject(func(call sandbox.Call) sandbox.Fault {
				if strings.HasPrefix(call.Action, "cloudformation:") {
					return sandbox.Hang
				}
				return sandbox.NoFault
			})
			a.Sleep(time.Duration(20+delay) * time.Second)
			a.Scale(a.Get("Web"), 4) // as a slow rollback would
		})})
		if a.Expect("Web", 50); dip(a.Get("Web"), 50) > time.Second {
			t.Errorf("the dip took %s", dip(a.Get("Web"), 50))
		}
	}
}
