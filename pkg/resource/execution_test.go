package resource_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

const readKey = "secretsmanager:GetSecretValue"

// started is what the function gives StartExecution.
type started struct{ Name, Input string }

func lastStarted(t *testing.T, a *testkit.Account) (s started) {
	calls := callsOf(a, "states:StartExecution")
	must(t, json.Unmarshal([]byte(calls[len(calls)-1].Body), &s))
	return s
}

func (s started) asCheck() []byte {
	return fmt.Appendf(nil, `{"Execution": {"Name": %q, "State": %s}}`, s.Name, s.Input)
}

func (s started) asAborted() []byte {
	return fmt.Appendf(nil, `{"executionArn": "arn", "name": %q, "status": "ABORTED", "input": %q, "output": null}`, s.Name, s.Input)
}

func (s started) sealed(t *testing.T) []byte {
	sealed, err := base64.StdEncoding.DecodeString(testkit.Value(s.Input).Get("Sealed").Text())
	must(t, err)
	return sealed
}

func (s started) withSealed(sealed []byte) started {
	text := tree.String(base64.StdEncoding.EncodeToString(sealed))
	return started{s.Name, string(testkit.Value(s.Input).With("Sealed", text).JSON())}
}

func isCheck(payload []byte) bool { return bytes.Contains(payload, []byte(`"Execution"`)) }

// slowShop runs at 50, and its new tasks need three minutes to serve.
func slowShop(t *testing.T) *testkit.Account {
	a := testkit.NewAccount(t, sandbox.Options{TaskWarmUp: 3 * time.Minute}).Running(handoff.Wired(), 50)
	a.Sleep(5 * time.Minute)
	return a
}

// onceWaiting runs act when the next execution has begun.
func onceWaiting(t *testing.T, a *testkit.Account, act func(started)) func() {
	return func() {
		var calls []sandbox.Call
		for len(calls) == 0 {
			a.Sleep(time.Second)
			calls = callsOf(a, "states:StartExecution")
		}
		var s started
		must(t, json.Unmarshal([]byte(calls[0].Body), &s))
		act(s)
	}
}

func TestTheStateMachineNeverSeesTheResponseURL(t *testing.T) {
	for name, trouble := range map[string]string{"no trouble": "", "no upload": sandbox.Upload, "no ECS": "ecs:DescribeServices", "no key": readKey} {
		t.Run(name, func(t *testing.T) {
			a := slowShop(t)
			var history []string
			a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
				reply, err := a.Handler.Invoke(ctx, payload)
				if isCheck(payload) {
					history = append(history, fmt.Sprintf("%s %s %v", payload, reply, err))
				}
				return reply, err
			}), nil)
			_, err := a.Deploy(sandbox.Deployment{Stack: testkit.Stack, Template: replaced.Wired(), Meanwhile: onceWaiting(t, a, func(s started) {
				history = append(history, s.Name, s.Input, string(s.sealed(t)))
				a.Fail(trouble, sandbox.Deny)
			})})
			must(t, err)
			all := strings.Join(history, "\n") + a.Log()
			expectWords(t, all, `"Execution"`)
			if strings.Contains(all, "/answers/") || strings.Contains(all, "X-Amz-Signature") {
				t.Errorf("the URL is in %s", all)
			}
		})
	}
}

func TestAnExecutionSaysWhatItWaitsFor(t *testing.T) {
	a := slowShop(t)
	a.Succeeds(replaced.Wired())
	subject := testkit.Value(lastStarted(t, a).Input).Get("WaitsFor")
	expectWords(t, string(subject.JSON()), "stack/shop/", `"WebHandoff"`, `"prod"`, `"next"`, `"Until"`)
}

func TestAStateThatIsNotTheExecutionsOwnIsRefused(t *testing.T) {
	for name, forge := range map[string]func(started) started{
		"a copy":  func(s started) started { return started{"another", s.Input} },
		"no seal": func(s started) started { return s.withSealed(nil) },
		"a cut":   func(s started) started { return s.withSealed(s.sealed(t)[:100]) },
		"one bit": func(s started) started {
			sealed := s.sealed(t)
			sealed[len(sealed)/2] ^= 1
			return s.withSealed(sealed)
		},
		"a request": func(s started) started {
			return started{s.Name, `{"RequestType": "Delete", "ResponseURL": "http://127.0.0.1/answers/r"}`}
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := slowShop(t)
			result := a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: onceWaiting(t, a, func(s started) {
				for _, payload := range [][]byte{forge(s).asCheck(), forge(s).asAborted()} {
					a.TakeCalls()
					_, err := a.Handler.Invoke(t.Context(), payload)
					if actions := a.Actions(); err == nil || !slices.Equal(actions, []string{readKey}) {
						t.Errorf("it called %v, and returned %v", actions, err)
					}
				}
			})})
			expectAnswer(t, result.Answers[0], "replace", "50")
			expectAlarm(t, a, "state is refused")
		})
	}
}

func TestASealOpensUnderNoOtherKey(t *testing.T) {
	a := slowShop(t)
	a.Succeeds(replaced.Wired())
	check := lastStarted(t, a).asCheck()
	rewrite(a, "GetSecretValue", regexpReplacer("sealing key", "other key"))
	_, err := a.Handler.Invoke(t.Context(), check)
	expectWords(t, fmt.Sprint(err), "state is refused")
}

func TestAnOldExecutionThatRunsAgainTouchesNoService(t *testing.T) {
	a := slowShop(t)
	a.Succeeds(replaced.Wired())
	check := lastStarted(t, a).asCheck()
	a.Sleep(time.Hour)
	_, err := a.Handler.Invoke(t.Context(), check)
	must(t, err)
	calls := a.TakeCalls()
	if len(calls) != 2 || !strings.Contains(calls[1].Body, `"FAILED"`) {
		t.Errorf("the calls are %+v", calls)
	}
}

func TestTheFunctionWaitsIfItCannotReadTheKey(t *testing.T) {
	for name, spoil := range map[string]func(*testkit.Account){
		"denied":    func(a *testkit.Account) { a.Fail(readKey, sandbox.Deny) },
		"throttled": func(a *testkit.Account) { a.Fail(readKey, sandbox.Throttle) },
		"hung":      func(a *testkit.Account) { a.Fail(readKey, sandbox.Hang) },
		"binary": func(a *testkit.Account) {
			rewrite(a, "GetSecretValue", func(string) string { return `{"SecretBinary": "AAAA"}` })
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := slowShop(t)
			spoil(a)
			old := a.Get("Web")
			a.Succeeds(replaced.Wired())
			expectHandedOver(t, a, old, a.Get("Web"), 50)
			expectAlarm(t, a, a.SealingKey())
			if starts := callsOf(a, "states:StartExecution"); len(starts) > 0 {
				t.Errorf("it started %+v", starts)
			}
		})
	}
}

func TestAWaitOutlastsAKeyThatCannotBeReadForAWhile(t *testing.T) {
	a := slowShop(t)
	result := a.Try(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: onceWaiting(t, a, func(started) {
		a.Fail(readKey, sandbox.Deny)
		a.Sleep(10 * time.Minute)
		a.Inject(nil)
	})})
	expectAnswer(t, result.Answers[0], "replace", "50")
	expectAlarm(t, a, readKey+" is denied")
}

func TestAnUpdateReadsNoKey(t *testing.T) {
	for _, template := range []testkit.Template{shop, handoff} {
		a := running(t, template.Wired(), 50)
		a.Succeeds(template.Image("shop:2").With("Scaling.MaxCapacity = 90").Wired())
		if actions := a.Actions(); slices.Contains(actions, readKey) || !slices.Contains(actions, sandbox.Upload) {
			t.Errorf("it called %v", actions)
		}
	}
}

func TestAnExecutionThatGivesUpAnswersFailed(t *testing.T) {
	a := slowShop(t)
	a.Install(functionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		if isCheck(payload) && !bytes.Contains(payload, []byte(`"Failure"`)) {
			return nil, errors.New("out of memory")
		}
		return a.Handler.Invoke(ctx, payload)
	}), nil)
	expectWords(t, a.RollsBack(sandbox.Deployment{Template: replaced.Wired()}).Reason, "state machine ended the wait (States.TaskFailed)")
}

func TestAnExecutionThatIsStoppedAnswersFailed(t *testing.T) {
	a := slowShop(t)
	result := a.RollsBack(sandbox.Deployment{Template: replaced.Wired(), Meanwhile: onceWaiting(t, a, func(s started) {
		a.Fail(readKey, sandbox.Deny)
		if _, err := a.Handler.Invoke(t.Context(), s.asAborted()); err == nil {
			t.Error("with no key it returns no error, so Lambda would not try again")
		}
		a.Inject(nil)
		_, err := a.Handler.Invoke(t.Context(), s.asAborted())
		must(t, err)
	})})
	expectWords(t, result.Reason, "state machine ended the wait (ABORTED)")
}

func TestACheckThatCannotDeliverItsAnswerFails(t *testing.T) {
	a := slowShop(t)
	a.Succeeds(replaced.Wired())
	check := lastStarted(t, a).asCheck()
	a.Fail(sandbox.Upload, sandbox.Deny)
	_, err := a.Handler.Invoke(t.Context(), check)
	expectWords(t, fmt.Sprint(err), "cannot deliver")
}

func TestAPassingFaultDoesNotKeepAWaitFromTheStateMachine(t *testing.T) {
	for _, action := range []string{readKey, "states:StartExecution"} {
		a := slowShop(t)
		failAtFirst(a, action, 2)
		a.Succeeds(replaced.Wired())
		expectNoAlarm(t, a)
	}
}
