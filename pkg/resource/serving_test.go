package resource_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

var slowToServe = sandbox.Options{TaskWarmUp: 2 * time.Minute}

func TestAScaleInStandsOnlyAsFarAsTheOldServiceHasScaledInToo(t *testing.T) {
	for _, c := range []struct{ old, fallen, want int }{{50, 0, 50}, {50, 49, 50}, {30, 29, 50}, {30, 30, 30}, {0, 4, 4}, {0, 3, 50}} {
		a := testkit.NewAccount(t, slowToServe).Running(handoff.Wired(), 50)
		old := a.Get("Web")
		answer := a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() {
			a.Sleep(time.Minute)
			a.Scale(old, c.old)
			a.Scale(a.Get("Web"), c.fallen)
		})}).Answers[0]
		expectAnswer(t, answer, "replace", fmt.Sprint(c.want))
		expectHandedOver(t, a, old, a.Get("Web"), c.want)
		if c.want < 50 {
			expectWords(t, answer.Data["Reason"], fmt.Sprintf("It has %d now", c.want))
		}
	}
}

func TestAnOldServiceThatIsDeletedMeanwhileDoesNotEndTheWait(t *testing.T) {
	a := testkit.NewAccount(t, slowToServe).Running(handoff.Wired(), 50)
	old := a.Get("Web")
	a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() { must(t, a.DeleteService(old)) })})
	if serving := a.Serving(a.Get("Web"), callsOf(a, sandbox.Upload)[0].At); serving != 50 {
		t.Errorf("it answered when %d tasks served", serving)
	}
}

func TestAScaleOutOfTheOldServiceIsHandedOver(t *testing.T) {
	for scaledTo, want := range map[int]int{90: 90, 130: 100} {
		eachCarrier(t, slowToServe, func(t *testing.T, a *testkit.Account) {
			old := a.Get("Web")
			result := a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() { a.Scale(old, scaledTo) })})
			expectAnswer(t, result.Answers[0], "replace", fmt.Sprint(want))
			expectWrites(t, a.Get("Web"), 50, want)
			expectHandedOver(t, a, old, a.Get("Web"), want)
		})
	}
}

func TestCatchingUpNeverLowersTheNewService(t *testing.T) {
	a := testkit.NewAccount(t, slowToServe).Running(handoff.Wired(), 50)
	old := a.Get("Web")
	a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() {
		a.Scale(old, 70)
		a.Scale(a.Get("Web"), 80)
	})})
	expectWrites(t, a.Get("Web"), 50)
	expectHandedOver(t, a, old, a.Get("Web"), 70)
}

func TestAnOldServiceThatKeepsGrowingIsOvertaken(t *testing.T) {
	a := testkit.NewAccount(t, slowToServe).Running(handoff.Wired(), 50)
	old := a.Get("Web")
	a.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ecs:UpdateService" {
			a.Scale(old, a.Reread(old).Count()+5)
		}
		return sandbox.NoFault
	})
	a.Succeeds(replaced.Wired())
	expectWrites(t, a.Get("Web"), 50, 55, 65)
	expectHandedOver(t, a, old, a.Get("Web"), 65)
}

func TestASmallPredecessorDoesNotShortenTheWaitForTheTemplatesCount(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{Room: 20}).Running(handoff.Wired(), 10)
	merged := renamed(handoff).With("Site.DesiredCount = 20").Wired()
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: merged}).Reason, "10 of 20 tasks are running")
}

func TestATimeoutNamesItsCause(t *testing.T) {
	withholdSteadyState := func(reply string) string { return strings.ReplaceAll(reply, "has reached a steady state", "") }

	t.Run("unhealthy tasks", func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{HealthyLimit: 10}).Running(handoff.Wired(), 50)
		expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "steady state", "last report of unhealthy tasks", "failed container health checks")
	})
	t.Run("a long grace period", func(t *testing.T) {
		a := running(t, handoff.Wired(), 50)
		rewrite(a, "DescribeServices", withholdSteadyState)
		result := a.RollsBack(sandbox.Deployment{Template: replaced.With("Web.HealthCheckGracePeriodSeconds = 3600").Wired()})
		expectWords(t, result.Reason, "grace period of 1h0m0s, and the wait ends before that")
	})
	t.Run("tasks that are replaced with no report", func(t *testing.T) {
		a := running(t, handoff.Wired(), 50)
		rewrite(a, "DescribeServices", func(reply string) string {
			started := fmt.Sprintf(`"events":[{"message":"has started 1 tasks","createdAt":%d},`, a.Now().Unix())
			return strings.Replace(withholdSteadyState(reply), `"events":[`, started, 1)
		})
		expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "It last replaced tasks")
	})
	t.Run("ECS cannot be read", func(t *testing.T) {
		a := testkit.NewAccount(t, slowToServe).Running(handoff.Wired(), 50)
		result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: duringWait(a, func() { a.Fail("ecs:DescribeServices", sandbox.Throttle) })})
		expectWords(t, result.Reason, "cannot tell whether the tasks", "cannot read service")
	})
}

func TestAShortServiceTimeoutGetsAnAnswer(t *testing.T) {
	for _, timeout := range []int{1, 2, 5, 11, 30} {
		eachCarrier(t, slowToServe, func(t *testing.T, a *testkit.Account) {
			result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired().With(fmt.Sprint("WebHandoff.ServiceTimeout = ", timeout))})
			expectWords(t, result.Reason, "raise the handoff's ServiceTimeout")
		})
	}
}
