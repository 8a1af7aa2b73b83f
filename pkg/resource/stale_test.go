package resource_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

func onStaleReads(t *testing.T, test func(t *testing.T, options sandbox.Options)) {
	for name, options := range map[string]sandbox.Options{
		"flipping":       {StaleReads: 8 * time.Second},
		"old throughout": {StaleReads: 25 * time.Second, StaleReadsNeverFlip: true},
	} {
		t.Run(name, func(t *testing.T) { test(t, options) })
	}
}

func TestHandoffDoesNotTakeAStaleReadForAScaleIn(t *testing.T) {
	onStaleReads(t, func(t *testing.T, options sandbox.Options) {
		a := testkit.NewAccount(t, options).Running(handoff.Wired(), 100)
		outgoing := a.Get("Web")
		expectAnswer(t, a.Succeeds(handoff.With("Web.ServiceName = next").Wired()).Answers[0], "replace", "100")
		history := a.Reread(outgoing).History
		if running := a.Get("Web").RunningAt(history[len(history)-1].At); running != 100 {
			t.Errorf("%d tasks ran when the old service went", running)
		}
	})
}

func TestHandoffWaitsForANewServiceToAppear(t *testing.T) {
	onStaleReads(t, func(t *testing.T, options sandbox.Options) {
		options.OptimisticStabilization = true
		a := testkit.NewAccount(t, options)
		a.Succeeds(handoff.Wired())
		a.Expect("Web", 4)
	})
}

func TestHandoffRetriesAWriteThatFindsNoService(t *testing.T) {
	for refusals, wantStatus := range map[int]string{20: "CREATE_COMPLETE", 1000: "ROLLBACK_COMPLETE"} {
		a := testkit.NewAccount(t, sandbox.Options{})
		tries := 0
		intercept(a, func(action string) (int, string) {
			if action == "UpdateService" {
				tries++
			}
			if action == "UpdateService" && tries <= refusals {
				return 400, `{"__type": "ServiceNotFoundException"}`
			}
			return passOn, ""
		})
		result := a.Try(sandbox.Deployment{Template: handoff.Wired()})
		if result.Status != wantStatus {
			t.Errorf("after %d tries: %+v", tries, result)
		}
	}
}

func TestAServiceThatSeemsMissingKeepsItsCount(t *testing.T) {
	a := running(t, wired, 50)
	reappears := a.Now().Add(25 * time.Second)
	intercept(a, func(action string) (int, string) {
		if action == "DescribeServices" && a.Now().Before(reappears) {
			return 200, `{"failures": [{"reason": "MISSING"}]}`
		}
		return passOn, ""
	})
	hurried := wired.With("WebDesiredCount.ServiceTimeout = 15")
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: hurried.Image("shop:2")}).Reason, "stale read")
	reappears = a.Now().Add(25 * time.Second)
	expectAnswer(t, a.Succeeds(shop.Image("shop:2").Wired()).Answers[0], "update", "50")
}

func TestGuardRestoresThroughStaleReads(t *testing.T) {
	onStaleReads(t, func(t *testing.T, options sandbox.Options) {
		a := testkit.NewAccount(t, options).Running(wired, 50)
		a.RollsBack(sandbox.Deployment{Template: wired.Broken()})
		a.Expect("Web", 50)
		a.RollsBack(sandbox.Deployment{Template: shop.With("Web.Tags = [{Key: k, Value: v}]").Wired(), FailAt: "Scaling"})
		a.Expect("Web", 50)
	})
}

func TestAStaleReadDoesNotUseUpTheRestore(t *testing.T) {
	for name, d := range map[string]sandbox.Deployment{
		"a new image, and no stored count": {Template: wired.Broken()},

		"a new image": {Template: wired.Broken()},
		"a new tag":   {Template: shop.With("Web.Tags = [{Key: k, Value: v}]").Wired(), FailAt: "Scaling"},
	} {
		t.Run(name, func(t *testing.T) {
			a := running(t, wired, 50)
			if strings.HasSuffix(name, "no stored count") {
				a.Fail(readEvents, sandbox.Throttle)
			}
			stale := false
			readsAs(a, func(count int) int {
				if stale {
					return 4
				}
				return count
			})
			// The guard's first look comes before the rollback's write, and shows the stored count.
			d.Meanwhile = afterRollbackAnswer(a, func() {
				stale = true
				a.Sleep(1200 * time.Millisecond)
				stale = false
			})
			a.RollsBack(d)
			a.Expect("Web", 50)
			expectWrites(t, a.Get("Web"), 50, 50)
		})
	}
}

func TestGuardKeepsAScaleOutThoughReadsFlipBack(t *testing.T) {
	a := running(t, wired, 50)
	var script []int
	readsAs(a, func(count int) int {
		if len(script) == 0 {
			return count
		}
		next := script[0]
		script = script[1:]
		return next
	})
	a.RollsBack(sandbox.Deployment{Template: wired.Broken(), Meanwhile: afterRollbackAnswer(a, func() {
		a.Scale(a.Get("Web"), 70)
		script = []int{70, 50}
	})})
	expectWrites(t, a.Get("Web"), 70)
}

func TestAMissingServiceIsNotAskedForWithoutPause(t *testing.T) {
	a := running(t, wired, 50)
	must(t, a.DeleteService(a.Get("Web")))
	a.TakeCalls()
	a.Succeeds(wired.With("WebDesiredCount.OnReplacement = Live"))
	if reads := len(callsOf(a, "ecs:DescribeServices")); reads < 2 || reads > 20 {
		t.Errorf("ECS was read %d times", reads)
	}
}
