package resource_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var replaced = handoff.With("Web.ServiceName = next")

// eachCarrier runs a test with the wait in the state machine, and again with the wait in the function.
func eachCarrier(t *testing.T, options sandbox.Options, test func(t *testing.T, a *testkit.Account)) {
	for name, adjust := range map[string]func(*resource.Options){
		"state machine": func(*resource.Options) {},
		"function":      func(o *resource.Options) { o.StateMachine = "" },
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, options).Running(handoff.Wired(), 50)
			a.Reinstall(adjust)
			test(t, a)
		})
	}
}

// expectHandedOver requires that the successor's tasks served when the old service went.
func expectHandedOver(t *testing.T, a *testkit.Account, old, successor sandbox.Service, count int) {
	t.Helper()
	history := a.Reread(old).History
	deletion := history[len(history)-1]
	if serving := a.Serving(successor, deletion.At); deletion.Count != 0 || serving < count {
		t.Errorf("%d tasks served when %s went to %d, want %d", serving, old.Name, deletion.Count, count)
	}
}

func callsOf(a *testkit.Account, action string) []sandbox.Call {
	return slices.DeleteFunc(a.TakeCalls(), func(call sandbox.Call) bool { return call.Action != action })
}

func TestTheOldServiceStaysUntilTheNewTasksAreHealthy(t *testing.T) {
	eachCarrier(t, sandbox.Options{TaskWarmUp: 4 * time.Minute}, func(t *testing.T, a *testkit.Account) {
		old := a.Get("Web")
		expectAnswer(t, a.Succeeds(replaced.Wired()).Answers[0], "replace", "50")
		expectHandedOver(t, a, old, a.Get("Web"), 50)
		expectNoAlarm(t, a)
	})
}

func TestTasksThatRunButAreUnhealthyKeepTheOldService(t *testing.T) {
	eachCarrier(t, sandbox.Options{HealthyLimit: 10}, func(t *testing.T, a *testkit.Account) {
		before := a.Get("Web")
		result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired()})
		expectWords(t, result.Reason, "do not serve", "50 of 50 tasks are running", "health checks")
		expectUntouched(t, a, before)
	})
}

func TestAWaitLastsUntilServiceTimeout(t *testing.T) {
	for timeout, advice := range map[int]string{3600: "deploy again. ", 1200: "raise the handoff's ServiceTimeout"} {
		a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
		start := a.Now()
		result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired().With(fmt.Sprint("WebHandoff.ServiceTimeout = ", timeout))})
		expectWords(t, result.Reason, advice)
		if took := callsOf(a, sandbox.Upload)[0].At.Sub(start); took < time.Duration(timeout-60)*time.Second {
			t.Errorf("with a ServiceTimeout of %d, it gave up after %s", timeout, took)
		}
	}
}

// CloudFormation's clock runs while a request queues for a Lambda slot.
func TestALateRequestIsStillAnsweredInTime(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
	var delay sync.Once
	a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		delay.Do(func() { a.Sleep(10 * time.Minute) })
		return a.Handler.Invoke(ctx, payload)
	}), nil)
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "do not serve")
}

func TestAClockThatIsAheadDoesNotLengthenAWait(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
	rewrite(a, "ListStackResources", regexpReplacer(`<LastUpdatedTimestamp>\d{4}`, "<LastUpdatedTimestamp>2999"))
	template := replaced.Wired().With("WebHandoff.ServiceTimeout = 120")
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: template}).Reason, "do not serve")
}

type functionFunc func(ctx context.Context, payload []byte) ([]byte, error)

func (f functionFunc) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	return f(ctx, payload)
}

func TestFiveQuietMinutesStandInForASteadyState(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 8 * time.Minute}).Running(handoff.Wired(), 50)
	rewrite(a, "DescribeServices", func(reply string) string { return strings.ReplaceAll(reply, "a steady state", "") })
	old := a.Get("Web")
	a.Succeeds(replaced.With("Web.HealthCheckGracePeriodSeconds = 600").Wired())
	raised := a.Get("Web").History[len(a.Get("Web").History)-1].At
	if waited := callsOf(a, sandbox.Upload)[0].At.Sub(raised); waited < 15*time.Minute || waited > 17*time.Minute {
		t.Errorf("it waited for %s", waited)
	}
	expectHandedOver(t, a, old, a.Get("Web"), 50)
}

func TestAWaitHoldsNoExecutionAndSlowsDown(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 40 * time.Minute}).Running(handoff.Wired(), 50)
	a.Sleep(time.Hour)
	var longest time.Duration
	a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		start := a.Now()
		defer func() { longest = max(longest, a.Now().Sub(start)) }()
		return a.Handler.Invoke(ctx, payload)
	}), nil)
	old, earlier := a.Get("Web"), len(a.Log())
	a.Succeeds(replaced.Wired())
	expectHandedOver(t, a, old, a.Get("Web"), 50)
	if reads := len(callsOf(a, "ecs:DescribeServices")); longest > time.Second || reads > 65 {
		t.Errorf("the longest invocation took %s, and ECS was read %d times", longest, reads)
	}
	if reports := strings.Count(a.Log()[earlier:], `"msg":"wait"`); reports < 35 || reports > 41 {
		t.Errorf("a wait of 40 minutes was reported %d times", reports)
	}
}

func TestARepeatedRequestJoinsTheWait(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{DuplicateDelivery: true, TaskWarmUp: 3 * time.Minute}).Running(handoff.Wired(), 50)
	a.Succeeds(replaced.Wired())
	if uploads := callsOf(a, sandbox.Upload); len(uploads) != 1 {
		t.Errorf("it answered %d times", len(uploads))
	}
	expectNoAlarm(t, a)
}

func TestTheFunctionWaitsIfNoStateMachineStarts(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.Deny, sandbox.Throttle, sandbox.ServerError} {
		a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 3 * time.Minute}).Running(handoff.Wired(), 50)
		a.Fail("states:StartExecution", fault)
		old := a.Get("Web")
		a.Succeeds(replaced.Wired())
		expectHandedOver(t, a, old, a.Get("Web"), 50)
		expectAlarm(t, a, "states:StartExecution")
	}
}

func TestAWaitInTheFunctionDoesNotAdviseALongerTimeout(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
	a.Reinstall(func(o *resource.Options) { o.StateMachine = "" })
	result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired().With("WebHandoff.ServiceTimeout = 900")})
	expectWords(t, result.Reason, "no state machine")
}

func TestACancelEndsTheWait(t *testing.T) {
	for name, stack := range map[string]func(*testkit.Account, testkit.Template) testkit.Template{
		"root":   func(_ *testkit.Account, template testkit.Template) testkit.Template { return template },
		"nested": inChild,
	} {
		t.Run(name, func(t *testing.T) {
			a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 10 * time.Minute})
			a.Succeeds(stack(a, handoff.Wired()))
			web := a.Get(map[string]string{"root": "Web", "nested": "App/Web"}[name])
			a.Scale(web, 50)
			a.TakeCalls()
			var cancelled time.Time
			result := a.RollsBack(sandbox.Deployment{Template: stack(a, replaced.Wired()), Meanwhile: func() {
				a.Sleep(15 * time.Minute)
				cancelled = a.Now()
				_, err := cloudformation.NewFromConfig(a.Config()).CancelUpdateStack(t.Context(), &cloudformation.CancelUpdateStackInput{StackName: new(testkit.Stack)})
				must(t, err)
			}})
			expectWords(t, result.Answers[0].Reason, "cancelled")
			if took := callsOf(a, sandbox.Upload)[0].At.Sub(cancelled); took > time.Minute || a.Reread(web).Count() != 50 {
				t.Errorf("the cancel took %s, and left %+v", took, a.Reread(web))
			}
		})
	}
}

func TestANestedStackThatFailsEndsTheWaitBeforeItsRootHears(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 10 * time.Minute})
	a.Succeeds(inChild(a, handoff.Wired()))
	a.Scale(a.Get("App/Web"), 50)
	hasFailed := false
	rewrite(a, "DescribeStacks", func(reply string) string {
		if hasFailed && strings.Contains(reply, "<RootId>arn") {
			return strings.ReplaceAll(reply, "UPDATE_IN_PROGRESS<", "UPDATE_ROLLBACK_IN_PROGRESS<")
		}
		return reply
	})
	result := a.RollsBack(sandbox.Deployment{Template: inChild(a, replaced.Wired()), Meanwhile: duringWait(a, func() { hasFailed = true })})
	expectWords(t, result.Answers[0].Reason, "cancelled")
}

func TestAShortServiceTimeoutStillLeavesTimeToWait(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 5 * time.Second}).Running(handoff.Wired(), 50)
	a.Succeeds(replaced.Wired().With("WebHandoff.ServiceTimeout = 30"))
	a.Expect("Web", 50)
}

// inChild returns a root template whose only resource is a nested stack, App.
func inChild(a *testkit.Account, child testkit.Template) testkit.Template {
	return testkit.Template("Resources:\n  App: " + a.Nested(child))
}

func TestAFailedDeploymentEndsTheWait(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
	rewrite(a, "DescribeServices", regexpReplacer(`"rolloutState":"\w+"`, `"rolloutState":"FAILED"`))
	start := a.Now()
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "ECS has failed the deployment")
	if a.Now().Sub(start) > 2*time.Minute {
		t.Errorf("it took %s", a.Now().Sub(start))
	}
}

func regexpReplacer(pattern, replacement string) func(string) string {
	return func(reply string) string { return regexp.MustCompile(pattern).ReplaceAllString(reply, replacement) }
}

// duringWait runs act once a wait has begun.
func duringWait(a *testkit.Account, act func()) func() {
	earlier := len(a.Log())
	return func() {
		for !strings.Contains(a.Log()[earlier:], `"msg":"wait"`) {
			a.Sleep(time.Second)
		}
		act()
	}
}

func TestAWaitOutlastsPassingFaults(t *testing.T) {
	eachCarrier(t, sandbox.Options{TaskWarmUp: 2 * time.Minute}, func(t *testing.T, a *testkit.Account) {
		result := a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() {
			a.Inject(func(call sandbox.Call) sandbox.Fault {
				if call.Action == readKey {
					return sandbox.NoFault
				}
				return sandbox.ServerError
			})
			a.Sleep(5 * time.Minute)
			a.Inject(nil)
		})})
		expectAnswer(t, result.Answers[0], "replace", "50")
		expectWords(t, a.Log(), `"msg":"skipped"`)
	})
}

func TestAWaitEndsWhenTheServiceIsDeletedOrCannotBeRead(t *testing.T) {
	for reason, act := range map[string]func(a *testkit.Account){
		"deleted during the deploy":      func(a *testkit.Account) { must(t, a.DeleteService(a.Get("Web"))) },
		"ecs:DescribeServices is denied": func(a *testkit.Account) { a.Fail("ecs:DescribeServices", sandbox.Deny) },
	} {
		a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
		result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() { act(a) })})
		expectWords(t, result.Answers[0].Reason, reason)
	}
}
