package plan_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/cfn/tree"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// resetAttempt returns a gate, and a request to it about a change set that it must refuse.
func resetAttempt(t testkit.T, options sandbox.Options, template testkit.Template, service string) (*gated, string) {
	a := testkit.NewAccount(t, options)
	a.Succeeds(template)
	a.Scale(a.Get(service), 100)
	a.Sleep(time.Minute)
	g := installGate(a, sandbox.Hook{Warn: true})
	createChangeSet(t, a, sandbox.Deployment{Template: template.With(newImage)})
	if !g.answers[0].refuses() {
		t.Fatalf("got %+v", g.answers)
	}
	g.log.Reset()
	return g, g.answers[0].request
}

func (g *gated) ask(t testing.TB, request string) hookAnswer {
	_, err := g.Invoke(t.Context(), []byte(request))
	check(err)
	return g.answers[len(g.answers)-1]
}

func (g *gated) expectAlarm(t *testing.T, answer hookAnswer, words string) {
	t.Helper()
	isSaid := strings.Contains(answer.Message, "nothing was checked") && strings.Contains(answer.Message, words)
	if answer.refuses() || !isSaid || !strings.Contains(g.log.String(), `"level":"ERROR","msg":"verdict"`) {
		t.Errorf("want a pass that says %q, and an error in the log; got %+v\n%s", words, answer, &g.log)
	}
	if strings.Contains(answer.Message+g.log.String(), "Signature") {
		t.Errorf("the payload's URL got out: %s\n%s", answer.Message, &g.log)
	}
}

func TestTroubleLetsTheDeployPassInTime(t *testing.T) {
	g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
	actions := append(slices.Compact(slices.Sorted(slices.Values(g.ask(t, request).calls))), "s3:GetObject")
	for _, action := range actions {
		for name, fault := range map[string]sandbox.Fault{"denied": sandbox.Deny, "throttled": sandbox.Throttle, "failing": sandbox.ServerError, "hung": sandbox.Hang} {
			t.Run(action+" "+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					g, request := resetAttempt(t, sandbox.Options{WallClock: true}, shop, "Web")
					g.Fail(action, fault)
					start := time.Now()
					answer := g.ask(t, request)
					_, operation, _ := strings.Cut(action, ":")
					g.expectAlarm(t, answer, strings.Replace(operation, "GetObject", "payload", 1))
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
		g := installGate(testkit.NewAccount(t, sandbox.Options{}).Running(shop, 100), hook)
		g.Fail("ecs:DescribeServices", sandbox.Deny)
		answer := g.deploy(t, sandbox.Deployment{Template: shop.With(newImage)}, byChangeSet)
		isSaid := strings.Contains(answer.Message, "nothing was checked") && strings.Contains(answer.Message, "ecs:DescribeServices")
		if answer.refuses() || !isSaid || !strings.Contains(g.log.String(), `"level":"ERROR"`) {
			t.Fatalf("got %+v\n%s", answer, &g.log)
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
			g.expectAlarm(t, g.ask(t, request), "boom")
		})
	}
	t.Run("a call that ignores its deadline", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			g, request := resetAttempt(t, sandbox.Options{WallClock: true}, shop, "Web")
			g.handler.AWS.HTTPClient = &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
				time.Sleep(time.Minute)
				return nil, errors.New("late")
			})}
			start := time.Now()
			g.expectAlarm(t, g.ask(t, request), "time ran out")
			if took := time.Since(start); took > 25*time.Second {
				t.Errorf("it took %s", took)
			}
			time.Sleep(time.Hour)
		})
	})
	t.Run("a failed start", func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		g.handler.StartupError = errors.New("no region")
		g.expectAlarm(t, g.ask(t, request), "no region")
	})
	t.Run("a request that is not JSON", func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		g.expectAlarm(t, g.ask(t, request[1:]), "invalid character")
	})
	t.Run("a payload past the limit", func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
		g.expectAlarm(t, g.ask(t, g.withTemplate(request, strings.Repeat("x", 21<<20))), "too large")
	})
}

// withTemplate puts another template in a request's payload.
func (g *gated) withTemplate(request, text string) string {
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
		answer := g.ask(t, g.withTemplate(request, text))
		isSaid := strings.Contains(answer.Message, "checked") && strings.Contains(answer.Message, words)
		if answer.refuses() || !isSaid || strings.Contains(g.log.String(), "ERROR") {
			t.Errorf("%s: got %+v\n%s", words, answer, &g.log)
		}
	}
}

func TestTheGateReadsOnlyItsBuckets(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	children{"app": shop, "next": shop.With(newImage)}.upload(a)
	a.Succeeds(parent)
	a.Scale(a.Get("App/Web"), 100)
	g := installGate(a, sandbox.Hook{})
	g.handler.Buckets = []string{""}
	answer := g.deploy(t, sandbox.Deployment{Template: parent.With("App = " + holding("next"))}, false)
	if answer.refuses() || !strings.Contains(answer.Message, "TemplateBuckets") || slices.Contains(answer.calls, "s3:GetObject") {
		t.Errorf("got %+v", answer)
	}
}

func TestTheGateIgnoresWhatCannotResetACount(t *testing.T) {
	g, request := resetAttempt(t, sandbox.Options{}, shop, "Web")
	for _, other := range []*strings.Replacer{
		strings.NewReplacer("CHANGE_SET", "STACK"), strings.NewReplacer("CHANGE_SET", "STACK", "CREATE_", "DELETE_"), strings.NewReplacer("CHANGE_SET", "RESOURCE"),
	} {
		if answer := g.ask(t, other.Replace(request)); answer.refuses() || answer.calls != nil {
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
	answer := g.ask(t, request)
	if len(answer.Message) > 900 || len(answer.Annotations) != 40 || !strings.Contains(answer.Message, "HeadcountAccept. And 39 more") {
		t.Errorf("%d annotations, and %s", len(answer.Annotations), answer.Message)
	}

	hostile := `"a\n\u001b[31m` + strings.Repeat("é", 900) + `"`
	answer = g.ask(t, g.withTemplate(request, string(shop.With("/Transform = "+hostile))))
	if len(answer.Message) > 900 || !utf8.ValidString(answer.Message) || strings.ContainsAny(answer.Message, "\n\x1b") {
		t.Errorf("got %q", answer.Message)
	}
}

func TestTheGateAnswersAtFiveCallsASecond(t *testing.T) {
	testkit.SkipUnderRace(t)
	synctest.Test(t, func(t *testing.T) {
		g, request := resetAttempt(t, sandbox.Options{WallClock: true, CloudFormationRate: 5}, shop.Times(100), "Web99")
		start := time.Now()
		answer := g.ask(t, request)
		if took := time.Since(start); !answer.refuses() || took > 25*time.Second {
			t.Errorf("after %s: %+v", took, answer)
		}
	})
}

func TestTheGatesRoleIsExactlyTheCallsMade(t *testing.T) {
	made := map[string]bool{"s3:GetObjectVersion": true} // GetObject, by its name for a URL with a version
	record := func(g *gated, d sandbox.Deployment, byChangeSet bool) {
		g.deploy(t, d, byChangeSet)
		for _, answer := range g.answers {
			for _, action := range answer.calls {
				made[action] = true
			}
		}
	}
	for _, byChangeSet := range []bool{false, true} {
		a, _ := everyRead(t)
		g := installGate(a, sandbox.Hook{Warn: true})
		next := everyReadTemplate.With(settings+".OnReplacement = Live", "Queue.DelaySeconds = 1", "Child = "+a.Nested(leftOut.With("Cluster.ClusterName = other")))
		record(g, sandbox.Deployment{Template: next.With(newName)}, byChangeSet)
		record(g, sandbox.Deployment{Template: next.Renamed("Web", "Site")}, byChangeSet)

		counted := shop.With("/Parameters.Count = {Type: Number, Default: 4}", "Web.DesiredCount = !Ref Count")
		g = installGate(testkit.NewAccount(t, sandbox.Options{}).Running(counted, 100), sandbox.Hook{})
		record(g, sandbox.Deployment{Template: counted.With(newImage)}, byChangeSet)
		record(g, sandbox.Deployment{Template: counted.With(newImage, settings+".OnReplacement = Live").ByMacro().Renamed("Web", "Site")}, byChangeSet)
	}

	var allowed []string
	policy := testkit.Template(testkit.Read(t, "gate.yaml")).Get("GateRole.Policies").Item(0)
	for _, statement := range policy.Get("PolicyDocument", "Statement").Items() {
		if branches := statement.Get("Fn::If"); branches != nil {
			statement = branches.Item(1)
		}
		if statement.Get("Effect").Text() == "Allow" && statement.Get("Sid").Text() != "Log" {
			allowed = append(allowed, statement.Get("Action").Texts()...)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(allowed)), slices.Sorted(maps.Keys(made))); diff != "" {
		t.Error(diff)
	}
}
