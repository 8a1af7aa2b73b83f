package gate_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/gatekit"
	"github.com/headcount/headcount/test/testkit"
)

// resetAttempt returns a gate, and a request to it about a change set that it must refuse.
func resetAttempt(t testkit.T, options sandbox.Options, template testkit.Template, service string) (*gatekit.Account, string) {
	a := testkit.NewAccount(t, options)
	a.Succeeds(template)
	a.Scale(a.Get(service), 100)
	a.Sleep(time.Minute)
	g := gatekit.Install(a, sandbox.Hook{Warn: true})
	_, err := a.CreateChangeSet(sandbox.ChangeSet{Name: "next", Deployment: sandbox.Deployment{Stack: testkit.Stack, Template: template.With(newImage)}})
	check(err)
	if !g.Answers[0].Refuses() {
		t.Fatalf("got %+v", g.Answers)
	}
	g.GateLog.Reset()
	return g, g.Answers[0].Request
}

func ask(t testing.TB, g *gatekit.Account, request string) gatekit.Answer {
	_, err := g.Invoke(t.Context(), []byte(request))
	check(err)
	return g.Answers[len(g.Answers)-1]
}

func expectAlarm(t *testing.T, g *gatekit.Account, answer gatekit.Answer, words string) {
	t.Helper()
	isSaid := strings.Contains(answer.Message, "nothing was checked") && strings.Contains(answer.Message, words)
	if answer.Refuses() || !isSaid || !strings.Contains(g.GateLog.String(), `"level":"ERROR","msg":"verdict"`) {
		t.Errorf("want a pass that says %q, and an error in the log; got %+v\n%s", words, answer, &g.GateLog)
	}
	if strings.Contains(answer.Message+g.GateLog.String(), "Signature") {
		t.Errorf("the payload's URL got out: %s\n%s", answer.Message, &g.GateLog)
	}
}

func TestTroubleLetsTheDeployPassInTime(t *testing.T) {
	g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
	actions := append(slices.Compact(slices.Sorted(slices.Values(ask(t, g, request).Calls))), "s3:GetObject")
	for _, action := range actions {
		for name, fault := range map[string]sandbox.Fault{"denied": sandbox.Deny, "throttled": sandbox.Throttle, "failing": sandbox.ServerError, "hung": sandbox.Hang} {
			t.Run(action+" "+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					g, request := resetAttempt(t, sandbox.Options{WallClock: true}, shop, "Web")
					g.Fail(action, fault)
					start := time.Now()
					answer := ask(t, g, request)
					_, operation, _ := strings.Cut(action, ":")
					expectAlarm(t, g, answer, strings.Replace(operation, "GetObject", "payload", 1))
					if took := time.Since(start); took > 25*time.Second {
						t.Errorf("it took %s", took)
					}
				})
			})
		}
	}
}

func TestADeniedReadLetsTheDeployPassUnderEveryUnknown(t *testing.T) {
	underEveryUnknown(t, func(t testkit.T, hook sandbox.Hook, byChangeSet bool) {
		g := gatekit.Install(testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100), hook)
		g.Fail("ecs:DescribeServices", sandbox.Deny)
		answer := g.Submit(t, sandbox.Deployment{Template: shop.With(newImage)}, byChangeSet)
		isSaid := strings.Contains(answer.Message, "nothing was checked") && strings.Contains(answer.Message, "ecs:DescribeServices")
		if answer.Refuses() || !isSaid || !strings.Contains(g.GateLog.String(), `"level":"ERROR"`) {
			t.Fatalf("got %+v\n%s", answer, &g.GateLog)
		}
		g.Expect("Web", 4)
	})
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAFaultOfTheGateLetsTheDeployPass(t *testing.T) {
	// One call is made by the handler's own goroutine, and the other side by side with more.
	for _, target := range []string{"DescribeStacks", "DescribeServices"} {
		t.Run("a panic in "+target, func(t *testing.T) {
			g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
			g.Inject(func(call sandbox.Call) sandbox.Fault {
				if strings.HasSuffix(call.Action, target) {
					panic("boom")
				}
				return sandbox.NoFault
			})
			expectAlarm(t, g, ask(t, g, request), "boom")
		})
	}
	t.Run("a call that ignores its deadline", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			g, request := resetAttempt(t, sandbox.Options{WallClock: true}, shop, "Web")
			g.Gate.AWS.HTTPClient = &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
				time.Sleep(time.Minute)
				return nil, errors.New("late")
			})}
			start := time.Now()
			expectAlarm(t, g, ask(t, g, request), "time ran out")
			if took := time.Since(start); took > 25*time.Second {
				t.Errorf("it took %s", took)
			}
			time.Sleep(time.Hour)
		})
	})
	t.Run("a failed start", func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		g.Gate.StartupError = errors.New("no region")
		expectAlarm(t, g, ask(t, g, request), "no region")
	})
	t.Run("a request that is not JSON", func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		expectAlarm(t, g, ask(t, g, request[1:]), "invalid character")
	})
	t.Run("a payload past the limit", func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		expectAlarm(t, g, ask(t, g, withTemplate(g, request, strings.Repeat("x", 21<<20))), "too large")
	})
}

// withTemplate puts another template in a request's payload.
func withTemplate(g *gatekit.Account, request, text string) string {
	var fields struct{ ClientRequestToken string }
	check(json.Unmarshal([]byte(request), &fields))
	g.PutObject("hook-payloads", fields.ClientRequestToken, tree.Pair("template", tree.String(text)).JSON())
	return request
}

func TestWhatTheGateCannotReadPassesAsNotChecked(t *testing.T) {
	for words, text := range map[string]string{
		"cannot read the template": "Resources: [",
		"Theirs":                   string(shop.With(newImage, "/Transform = Theirs")),
	} {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		answer := ask(t, g, withTemplate(g, request, text))
		isSaid := strings.Contains(answer.Message, "checked") && strings.Contains(answer.Message, words)
		if answer.Refuses() || !isSaid || strings.Contains(g.GateLog.String(), "ERROR") {
			t.Errorf("%s: got %+v\n%s", words, answer, &g.GateLog)
		}
	}
}

func TestTheGateReadsOnlyItsBuckets(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	children{"app": shop, "next": shop.With(newImage)}.upload(a)
	a.Succeeds(parent)
	a.Scale(a.Get("App/Web"), 100)
	g := gatekit.Install(a, sandbox.Hook{})
	g.Gate.Buckets = []string{""}
	answer := g.Submit(t, sandbox.Deployment{Template: parent.With("App = " + holding("next"))}, false)
	if answer.Refuses() || !strings.Contains(answer.Message, "TemplateBuckets") || slices.Contains(answer.Calls, "s3:GetObject") {
		t.Errorf("got %+v", answer)
	}
}

func TestTheGateIgnoresWhatCannotResetACount(t *testing.T) {
	g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
	for _, other := range []*strings.Replacer{
		strings.NewReplacer("CHANGE_SET", "STACK"), strings.NewReplacer("CHANGE_SET", "STACK", "CREATE_", "DELETE_"), strings.NewReplacer("CHANGE_SET", "RESOURCE"),
	} {
		if answer := ask(t, g, other.Replace(request)); answer.Refuses() || answer.Calls != nil {
			t.Errorf("got %+v", answer)
		}
	}
}

func TestTheMessageFitsAndStaysText(t *testing.T) {
	long := "Web" + strings.Repeat("x", 240)
	g, request := resetAttempt(t, sandbox.Options{}, shop.Times(40).Renamed("Web", long), long+"0")
	for i := range 40 {
		g.Scale(g.Get(fmt.Sprint(long, i)), 100)
	}
	answer := ask(t, g, request)
	if len(answer.Message) > 900 || len(answer.Annotations) != 40 || !strings.Contains(answer.Message, "HeadcountAccept. And 39 more") {
		t.Errorf("%d annotations, and %s", len(answer.Annotations), answer.Message)
	}

	hostile := `"a\n\u001b[31m` + strings.Repeat("é", 900) + `"`
	answer = ask(t, g, withTemplate(g, request, string(shop.With("/Transform = "+hostile))))
	if len(answer.Message) > 900 || !utf8.ValidString(answer.Message) || strings.ContainsAny(answer.Message, "\n\x1b") {
		t.Errorf("got %q", answer.Message)
	}
}

func TestTheGateAnswersAtFiveCallsASecond(t *testing.T) {
	testkit.SkipUnderRace(t)
	synctest.Test(t, func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{WallClock: true, CloudFormationRate: 5}, shop.Times(100), "Web99")
		start := time.Now()
		answer := ask(t, g, request)
		if took := time.Since(start); !answer.Refuses() || took > 25*time.Second {
			t.Errorf("after %s: %+v", took, answer)
		}
	})
}
