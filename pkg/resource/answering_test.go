package resource_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/headcount/headcount/pkg/resource"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// inFakeTime runs a test in which deadlines and retries take no real time.
func inFakeTime(t *testing.T, name string, test func(t *testing.T, a *testkit.Account)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			test(t, testkit.NewAccount(t, sandbox.Options{WallClock: true}).Running(wired, 50))
		})
	})
}

// update is a request that replaces the service, and so makes every read of a deploy.
func update(extra string) []byte {
	return fmt.Appendf(nil, `{"RequestType": "Update", "RequestId": "r", "ResponseURL": "http://127.0.0.1/answers/r?Signature=s",
		"ResourceType": "Custom::DesiredCount", "StackId": "shop", "LogicalResourceId": "Count", "PhysicalResourceId": "kept",
		"OldResourceProperties": {"ServiceLogicalId": "Web", "Typo": [1]},
		"ResourceProperties": {"ServiceLogicalId": "Web", "Service": {"ServiceName": "next"}%s}}`, extra)
}

// invoke returns the last answer uploaded, and how long that took.
func invoke(t *testing.T, a *testkit.Account, payload []byte, lambdaTimeout time.Duration) (answer sandbox.Answer, took time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), lambdaTimeout)
	defer cancel()
	start := time.Now()
	if _, err := a.Handler.Invoke(ctx, payload); err != nil {
		t.Fatal(err)
	}
	for _, call := range a.TakeCalls() {
		if call.Action == sandbox.Upload {
			if err := json.Unmarshal([]byte(call.Body), &answer); err != nil || len(call.Body) > 4096 || !utf8.ValidString(call.Body) {
				t.Fatalf("bad body of %d bytes: %v", len(call.Body), err)
			}
			took = call.At.Sub(start)
		}
	}
	if answer.PhysicalResourceID != "kept" || answer.Status == "FAILED" && answer.Data != nil {
		t.Errorf("got %+v", answer)
	}
	return answer, took
}

var reads = []string{
	"cloudformation:DescribeStacks", "cloudformation:DescribeStackResource", "ecs:DescribeServices", "application-autoscaling:DescribeScalableTargets",
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for _, action := range append(reads, sandbox.Upload) {
		for fault, times := range map[sandbox.Fault]int32{sandbox.Throttle: 12, sandbox.ServerError: 12, sandbox.Hang: 2} {
			inFakeTime(t, fmt.Sprint(action, fault), func(t *testing.T, a *testkit.Account) {
				var failures atomic.Int32
				a.Inject(func(call sandbox.Call) sandbox.Fault {
					if call.Action == action && failures.Add(1) <= times {
						return fault
					}
					return sandbox.NoFault
				})
				answer, _ := invoke(t, a, update(""), time.Hour)
				if expectAnswer(t, answer, "replace", "2"); failures.Load() <= times {
					t.Errorf("only %d tries", failures.Load())
				}
			})
		}
	}
}

func TestLastingFaultsFailWithTheirCause(t *testing.T) {
	for _, action := range reads {
		for fault, word := range map[sandbox.Fault]string{
			sandbox.ServerError: "ServiceUnavailable", sandbox.Deny: "provider's role", sandbox.Hang: "in time",
		} {
			inFakeTime(t, fmt.Sprint(action, fault), func(t *testing.T, a *testkit.Account) {
				a.Fail(action, fault)
				answer, took := invoke(t, a, update(""), time.Hour)
				if expectWords(t, answer.Status+answer.Reason, "FAILED", action, word); took >= time.Minute {
					t.Errorf("answered after %s", took)
				}
			})
		}
	}
}

func TestThrottlingIsWaitedOutUntilTheDeadline(t *testing.T) {
	const timeout = `, "ServiceTimeout": "600"`
	for _, action := range reads {
		inFakeTime(t, action+" recovers", func(t *testing.T, a *testkit.Account) {
			recovers := time.Now().Add(9 * time.Minute)
			a.Inject(func(call sandbox.Call) sandbox.Fault {
				if call.Action == action && time.Now().Before(recovers) {
					return sandbox.Throttle
				}
				return sandbox.NoFault
			})
			answer, _ := invoke(t, a, update(timeout), 15*time.Minute)
			expectAnswer(t, answer, "replace", "2")
		})
		for lambda, limit := range map[time.Duration]time.Duration{15 * time.Minute: 10 * time.Minute, 5 * time.Minute: 5 * time.Minute} {
			inFakeTime(t, fmt.Sprint(action, " lasts ", limit), func(t *testing.T, a *testkit.Account) {
				a.Fail(action, sandbox.Throttle)
				answer, took := invoke(t, a, update(timeout), lambda)
				expectWords(t, answer.Status+answer.Reason, "FAILED", action, "Rate exceeded", "ServiceTimeout")
				if took >= limit || took < limit-20*time.Second {
					t.Errorf("answered after %s", took)
				}
			})
		}
	}
}

func TestEarliestDeadlineHolds(t *testing.T) {
	for name, c := range map[string]struct {
		properties    string
		lambda, limit time.Duration
	}{
		"ServiceTimeout": {`, "ServiceTimeout": "5"`, time.Hour, 5 * time.Second},
		"Lambda":         {`, "ServiceTimeout": "120"`, 3 * time.Second, 3 * time.Second},
	} {
		inFakeTime(t, name, func(t *testing.T, a *testkit.Account) {
			a.Fail("ecs:DescribeServices", sandbox.Hang)
			if answer, took := invoke(t, a, update(c.properties), c.lambda); answer.Status != "FAILED" || took >= c.limit {
				t.Errorf("got %+v after %s", answer, took)
			}
		})
	}
}

func TestBrokenProviderStillAnswers(t *testing.T) {
	stuck := func(*http.Request) (*http.Response, error) {
		time.Sleep(2 * time.Minute)
		return nil, errors.New("late")
	}
	for word, adjust := range map[string]func(*resource.Options){
		"panic: boom": func(o *resource.Options) {
			o.AWS.HTTPClient = clientFunc(func(*http.Request) (*http.Response, error) { panic("boom") })
		},
		"hung":            func(o *resource.Options) { o.AWS.HTTPClient = clientFunc(stuck) },
		"could not start": func(o *resource.Options) { o.StartupError = errors.New("no such profile") },
		"...":             func(o *resource.Options) { o.StartupError = errors.New(strings.Repeat("<é\xff\x00", 5000)) },
	} {
		inFakeTime(t, word, func(t *testing.T, a *testkit.Account) {
			a.Reinstall(adjust)
			answer, took := invoke(t, a, update(""), time.Hour)
			if expectWords(t, answer.Status+answer.Reason, "FAILED", word, "continue-update-rollback", "name its root"); took >= time.Minute {
				t.Errorf("answered after %s", took)
			}
			deleted, _ := invoke(t, a, []byte(strings.Replace(string(update("")), "Update", "Delete", 1)), time.Hour)
			expectWords(t, deleted.Status, "SUCCESS")
			time.Sleep(time.Hour) // for the stuck call to end
		})
	}
}

func TestMalformedRequestsFail(t *testing.T) {
	for word, edit := range map[string][2]string{
		"RequestType":        {`"Update"`, `"Upsert"`},
		"Custom::Count":      {"Custom::DesiredCount", "Custom::Count"},
		"ResourceProperties": {`"ResourceProperties": {`, `"ResourceProperties": 1, "x": {`},
		"does not exist":     {`"shop"`, `"gone"`},
	} {
		inFakeTime(t, word, func(t *testing.T, a *testkit.Account) {
			answer, _ := invoke(t, a, []byte(strings.Replace(string(update("")), edit[0], edit[1], 1)), time.Hour)
			expectWords(t, answer.Status+answer.Reason, "FAILED", word)
		})
	}
}

func TestUndeliveredAnswerKeepsItsBodyAndHidesItsURL(t *testing.T) {
	inFakeTime(t, "hang", func(t *testing.T, a *testkit.Account) {
		a.Fail(sandbox.Upload, sandbox.Hang)
		_, err := a.Handler.Invoke(t.Context(), update(""))
		if err == nil || strings.Contains(err.Error()+a.Log(), "Signature") {
			t.Errorf("got %v, and the log: %s", err, a.Log())
		}
		expectAlarm(t, a, "undelivered")
		bodies := map[string]int{}
		for _, call := range a.TakeCalls() {
			if call.Action == sandbox.Upload {
				bodies[call.Body]++
			}
		}
		for _, tries := range bodies {
			if len(bodies) != 1 || tries < 5 {
				t.Errorf("got %v", bodies)
			}
		}
	})
}

func TestFailedRollbackSaysHowToContinue(t *testing.T) {
	a := running(t, wired, 50)
	outgoing := a.Get("Web")
	a.Fail("cloudformation:DescribeStackEvents", sandbox.Deny)
	result := a.Try(sandbox.Deployment{Template: shop.With("Web.ServiceName = next").Broken().Wired()})
	expectWords(t, result.Status+result.Answers[1].Reason, "UPDATE_ROLLBACK_FAILED", "cloudformation:DescribeStackEvents", "continue-update-rollback --stack-name arn:")
	if count := a.Reread(outgoing).Count(); count != 50 {
		t.Errorf("the old service has %d", count)
	}
}

func TestRollbackFinishesWhileECSIsDenied(t *testing.T) {
	a := running(t, wired, 50)
	a.Fail("ecs:DescribeServices", sandbox.Deny)
	before := a.Get("Web")
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: wired.Image("shop:2")}).Reason, "ecs:DescribeServices", "Clusters parameter")
	expectUntouched(t, a, before)
}

func TestOrdinaryUpdateTakesTwoRoundTrips(t *testing.T) {
	inFakeTime(t, "a second a call", func(t *testing.T, a *testkit.Account) {
		a.Inject(func(sandbox.Call) sandbox.Fault { time.Sleep(time.Second); return sandbox.NoFault })
		answer, took := invoke(t, a, []byte(strings.Replace(string(update("")), "ServiceName", "PropagateTags", 1)), time.Hour)
		if expectAnswer(t, answer, "update", "50"); took != 2*time.Second {
			t.Errorf("the answer left after %s", took)
		}
	})
}

func TestThirtyServicesUnderThrottling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := testkit.NewAccount(t, sandbox.Options{WallClock: true, DuplicateDelivery: true})
		a.Succeeds(shop.Times(30).ByMacro())
		for i := range 30 {
			a.Scale(a.Get(fmt.Sprint("Web", i)), 10+i)
		}
		var calls atomic.Int32
		a.Inject(func(sandbox.Call) sandbox.Fault {
			if n := calls.Add(1); n < 150 || n%2 == 0 {
				return sandbox.Throttle
			}
			return sandbox.NoFault
		})
		a.Succeeds(shop.Image("shop:2").Times(30).ByMacro())
		for i := range 30 {
			a.Expect(fmt.Sprint("Web", i), 10+i)
		}
	})
}

func TestAShortDeadlineLeavesTimeToDecide(t *testing.T) {
	inFakeTime(t, "a second a call", func(t *testing.T, a *testkit.Account) {
		delay(a, "ecs:DescribeServices", time.Second)
		answer, _ := invoke(t, a, update(`, "ServiceTimeout": "9"`), time.Hour)
		expectAnswer(t, answer, "replace", "2")
	})
}

func TestThrottlingAdvisesNoTimeoutThatLambdaWouldCutShort(t *testing.T) {
	inFakeTime(t, "15 minutes", func(t *testing.T, a *testkit.Account) {
		a.Fail("ecs:DescribeServices", sandbox.Throttle)
		answer, _ := invoke(t, a, update(`, "ServiceTimeout": "900"`), time.Minute)
		expectWords(t, answer.Reason, "; deploy fewer stacks at once")
	})
}

func TestAnUndeliveredAnswerIsReportedBeforeLambdaEndsTheFunction(t *testing.T) {
	inFakeTime(t, "hang", func(t *testing.T, a *testkit.Account) {
		a.Fail(sandbox.Upload, sandbox.Hang)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		_, err := a.Handler.Invoke(ctx, update(""))
		if err == nil || ctx.Err() != nil {
			t.Errorf("it returned %v, and its context %v", err, ctx.Err())
		}
	})
}
