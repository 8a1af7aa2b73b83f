package audit_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/awsclient/identity"
	"github.com/headcount/headcount/pkg/forecast/checks"
	"github.com/headcount/headcount/pkg/report"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// bothWays holds the options for each way of finding the stacks.
var bothWays = map[string]audit.Options{"from the services": {}, "from the stacks": {Stacks: []string{"*"}}}

func TestEveryKindOfService(t *testing.T) {
	for arns, options := range map[string]sandbox.Options{
		"long ARNs":     {PageSize: 2},
		"short ARNs":    {ShortARNs: true},
		"migrated ARNs": {ShortARNs: true, MigratedARNs: true},
	} {
		e := newEstate(t, options)
		e.running("busy", shop, 60)
		e.running("calm", shop, 4)
		e.running("steady", shop.With("/Resources.Scaling ="), 4)
		e.running("left-out", leftOut, 50)
		e.running("handoff", handoff, 50)
		e.running("macro", shop.ByMacro(), 50)
		e.running("refreshed", shop.Refreshed(), 50)
		e.running("wired", shop.Wired(), 50)
		e.deploy("daemon", leftOut.With("/Resources.Scaling =", "Web.SchedulingStrategy = DAEMON", "Web.LaunchType ="))
		e.deploy("empty", noService)
		e.deploy("nested", e.nesting("middle", e.nesting("leaf", shop)))
		e.Scale(e.service("nested", "App/App/Web"), 90)
		e.running("elsewhere", shop.With("/Resources.Scaling ="), 4)
		if err := e.SetRange(e.service("elsewhere", "Web"), 10, 20); err != nil {
			t.Fatal(err)
		}

		for way, options := range bothWays {
			t.Run(arns+" "+way, func(t *testing.T) {
				expect(t, e.audit(t, options),
					"nested App/App/Web fixed 2-100 90>4 count-reset",
					"busy Web fixed 2-100 60>4 count-reset",
					"elsewhere Web fixed 10-20 10>4 count-reset",
					"calm Web fixed 2-100 4>4 fixed-count",
					"wired Web attribute 2-100 50>50 no-refresh",
					"handoff Web handoff 2-100 50>50",
					"left-out Web left-out 2-100 50>50",
					"macro Web attribute 2-100 50>50",
					"refreshed Web attribute 2-100 50>50",
					"steady Web fixed ?-? 4>4",
				)
				if others := e.audit(t, options).Regions[0].OtherServices; others != nil {
					t.Errorf("%v are said to be in no stack", others)
				}
			})
		}
	}
}

func TestServicesOfNoStackAreNamed(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	stray, err := e.CreateService("prod", "stray", 3)
	if err != nil {
		t.Fatal(err)
	}
	expectStray := func(result audit.Report) {
		t.Helper()
		if diff := cmp.Diff([]string{stray.ARN}, result.Regions[0].OtherServices); diff != "" {
			t.Error(diff)
		}
	}
	expectStray(e.audit(t, audit.Options{}))
	e.running("shop", shop, 50)
	expectStray(e.audit(t, audit.Options{}))
}

// answering changes some of the sandbox's answers.
type answering func(*http.Request) (*http.Response, error)

func (a answering) Do(request *http.Request) (*http.Response, error) { return a(request) }

func TestStacksAreFoundWhereNoLookUpWorks(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("shop", shop, 50)
	e.deny("cloudformation:DescribeStackResources", "")
	expect(t, e.audit(t, audit.Options{}), "shop Web fixed 2-100 50>4 count-reset")
}

func TestAnAnswerOfADeletedStackIsNotBelieved(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("shop", shop, 50)
	// The service is said to be the stack old's, which has been deleted.
	config := e.Config()
	config.HTTPClient = answering(func(request *http.Request) (*http.Response, error) {
		form, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(form))
		answer := httptest.NewRecorder()
		switch {
		case bytes.Contains(form, []byte("PhysicalResourceId=")):
			_, _ = answer.WriteString("<r><DescribeStackResourcesResult><StackResources><member><StackId>old</StackId>" +
				"</member></StackResources></DescribeStackResourcesResult></r>")
		case bytes.Contains(form, []byte("StackName=old")):
			_, _ = answer.WriteString("<r><DescribeStacksResult><Stacks><member><StackId>old</StackId>" +
				"<StackStatus>DELETE_COMPLETE</StackStatus></member></Stacks></DescribeStacksResult></r>")
		default:
			return e.Client().Do(request)
		}
		return answer.Result(), nil
	})
	result, err := audit.Run(t.Context(), []identity.Profile{{Config: config}}, audit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, result, "shop Web fixed 2-100 50>4 count-reset")
}

func TestAStackWhoseServiceWasDeletedByHand(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("shop", shop, 50)
	if err := e.DeleteService(e.service("shop", "Web")); err != nil {
		t.Fatal(err)
	}
	expect(t, e.audit(t, audit.Options{Stacks: []string{"*"}}), "shop Web fixed ?-? ?>? will-fail")
}

func TestStackPattern(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("prod-shop", shop, 50)
	e.running("test-shop", shop, 60)
	e.deny("cloudformation:ListStackResources", "test-shop")
	expect(t, e.audit(t, audit.Options{Stacks: []string{"prod-*"}}), "prod-shop Web fixed 2-100 50>4 count-reset")

	e.Inject(nil)
	expect(t, e.audit(t, audit.Options{Stacks: []string{"prod-*", "test-shop", "*-shop"}}),
		"test-shop Web fixed 2-100 60>4 count-reset", "prod-shop Web fixed 2-100 50>4 count-reset")

	// Neither another pattern's match, nor its finding, hides a wrong one.
	e.deny("cloudformation:GetTemplate", "test-shop")
	for pattern, want := range map[string]string{"prod": `no root stack matches "prod"`, "": `no root stack matches ""`, "[": "is not a pattern"} {
		_, err := audit.Run(t.Context(), []identity.Profile{{Config: e.Config()}}, audit.Options{Stacks: []string{pattern, "test-*"}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestOneShortARNInSeveralClusters(t *testing.T) {
	for _, options := range []sandbox.Options{{ShortARNs: true}, {ShortARNs: true, MigratedARNs: true}} {
		e := newEstate(t, options)
		for i, cluster := range []string{"blue", "green", "red"} {
			e.running(cluster, shop.With("Web.ServiceName = web").Renamed("prod", cluster), 50-i)
		}
		if _, err := e.CreateService("stray", "web", 3); err != nil {
			t.Fatal(err)
		}
		result := e.audit(t, audit.Options{})
		expect(t, result, "blue Web fixed 2-100 50>4 count-reset", "green Web fixed 2-100 49>4 count-reset", "red Web fixed 2-100 48>4 count-reset")
		if others := result.Regions[0].OtherServices; len(others) != 1 {
			t.Errorf("%v are said to be in no stack", others)
		}
	}
}

func TestADeniedStackStopsNoOther(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("open", shop, 50)
	e.running("secret", shop, 60)
	for _, action := range []string{"cloudformation:DescribeStacks", "cloudformation:GetTemplate", "cloudformation:ListStackResources"} {
		e.deny(action, "secret")
		for _, options := range bothWays {
			result := e.audit(t, options)
			expect(t, result, "open Web fixed 2-100 50>4 count-reset", "not-examined secret")
			if got := result.Findings[0]; !strings.Contains(got.Message, action+" is denied") || got.Severity != "error" {
				t.Errorf("got %+v", got)
			}
		}
	}
}

func TestADeniedServiceSpoilsNoOtherOfItsBatch(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("open", shop, 50)
	e.running("secret", shop.With("Web.ServiceName = secret"), 60)
	e.deploy("site", e.nesting("leaf", leftOut))
	e.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "ecs:DescribeServices" && strings.Contains(call.Body, "secret") {
			return sandbox.Deny
		}
		return sandbox.NoFault
	})
	expect(t, e.audit(t, audit.Options{}), "open Web fixed 2-100 50>4 count-reset", "site App/Web left-out 2-100 2>2", "not-examined secret")
}

func TestADeniedChildIsNamed(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.deploy("site", e.nesting("leaf", shop))
	e.deny("cloudformation:GetTemplate", "site-")
	expect(t, e.audit(t, audit.Options{}), "not-examined site")
}

func TestADeniedReadIsNeverSilence(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("open", shop, 50)
	e.running("shop", shop.With("Web.ServiceName = web"), 50)
	for action, body := range map[string]string{
		"ecs:ListClusters":     "",
		"ecs:ListServices":     "",
		"ecs:DescribeServices": "",
		"application-autoscaling:DescribeScalableTargets": "",
		"cloudformation:DescribeStackResources":           "%2Fweb",
	} {
		e.Inject(func(call sandbox.Call) sandbox.Fault {
			if call.Action == action && strings.Contains(call.Body, body) {
				return sandbox.Deny
			}
			return sandbox.NoFault
		})
		result := e.audit(t, audit.Options{})
		named := slices.ContainsFunc(result.Findings, func(f report.Finding) bool {
			return f.Code == "not-examined" && strings.Contains(f.Message, action)
		})
		if !named {
			t.Errorf("%s: got %+v", action, result)
		}
	}
}

func TestADeniedRegionStopsNoOther(t *testing.T) {
	regions := map[string]estate{}
	names := []string{"us-east-1", "eu-west-1", "ap-south-1"}
	for i, name := range names {
		regions[name] = newEstate(t, sandbox.Options{Region: name})
		regions[name].running("shop", shop, 50+i)
	}
	regions["ap-south-1"].Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Deny })
	config := regions["us-east-1"].Config()
	config.HTTPClient = answering(func(request *http.Request) (*http.Response, error) {
		signedFor := strings.Split(request.Header.Get("Authorization"), "/")[2]
		return regions[signedFor].Client().Do(request)
	})

	result, err := audit.Run(t.Context(), []identity.Profile{{Config: config}}, audit.Options{Regions: append(names, "us-east-1")})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, result, "shop Web fixed 2-100 51>4 count-reset", "shop Web fixed 2-100 50>4 count-reset", "not-examined")
	got := []string{result.Services[0].Region, result.Services[1].Region, result.Findings[0].Region, string(result.Regions[0].Provider.State)}
	if diff := cmp.Diff([]string{"eu-west-1", "us-east-1", "ap-south-1", "unknown"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAStackMidDeployIsReadLikeAnyOther(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("shop", leftOut, 50)
	var result audit.Report
	e.Try(sandbox.Deployment{Template: leftOut.Broken(), Meanwhile: func() {
		e.Sleep(5 * time.Second)
		result = e.audit(t, audit.Options{})
	}})
	expect(t, result, "shop Web left-out 2-100 50>50")
}

// auditAtStart audits as a deploy begins, when the stack has its new template and its old resources.
func (e estate) auditAtStart(t *testing.T, template testkit.Template) (result audit.Report) {
	e.Try(sandbox.Deployment{Template: template, Meanwhile: func() { result = e.audit(t, audit.Options{}) }})
	return result
}

func TestAServiceThatIsBeingWired(t *testing.T) {
	for want, wired := range map[string]testkit.Template{
		"shop Web attribute 2-100 50>50": shop.ByMacro(),
		"shop Web handoff 2-100 50>50":   handoff,
	} {
		e := newEstate(t, sandbox.Options{})
		e.running("shop", shop, 50)
		expect(t, e.auditAtStart(t, wired), want)
	}
}

func TestAServiceThatIsBeingRemovedIsNamed(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("shop", shop, 50)
	result := e.auditAtStart(t, shop.Renamed("Web", "Api"))
	expect(t, result, "not-examined shop")
	if got := result.Findings[0]; !strings.Contains(got.Message, "holds Web") || got.Severity != "warning" {
		t.Errorf("got %+v", got)
	}
}

func TestAStackThatIsBeingCreated(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	var result audit.Report
	e.Try(sandbox.Deployment{Template: shop.Refreshed(), Meanwhile: func() {
		for len(result.Services) == 0 && len(result.Findings) == 0 {
			e.Sleep(time.Second)
			result = e.audit(t, audit.Options{})
		}
	}})
	expect(t, result, "shop Web attribute ?-? 4>4")
}

func TestCountsThatAreNotPlain(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("hidden", shop.With("/Parameters.Count = {Type: Number, Default: 4, NoEcho: true}", "Web.DesiredCount = !Ref Count"), 50)
	e.running("stale", shop.Wired().With("WebDesiredCount.Service.TaskDefinition ="), 50)
	e.deploy("express", testkit.Template("Resources: {Site: {Type: AWS::ECS::ExpressGatewayService}}"))
	expect(t, e.audit(t, audit.Options{Stacks: []string{"*"}}),
		"stale Web attribute 2-100 50>4 count-reset stale-copy no-refresh",
		"hidden Web fixed 2-100 50>? possible-reset",
		"not-examined express",
	)
}

func TestProviderState(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("fixed", shop, 4)
	e.running("prod", shop.Refreshed(), 50)
	e.running("test", shop.Renamed("prod", "test").Refreshed(), 50)
	e.running("asleep", handoff.Renamed("prod", "test"), 50)
	expectProvider := func(want audit.Provider, failing ...string) {
		t.Helper()
		result := e.audit(t, audit.Options{})
		got := result.Regions[0].Provider
		if (got.Reason != "") != (want.State == "unknown") {
			t.Errorf("the reason is %q", got.Reason)
		}
		got.Reason = ""
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		for _, s := range result.Services {
			fails := slices.ContainsFunc(s.Findings, func(f report.Finding) bool { return f.Code == "will-fail" })
			if fails != slices.Contains(failing, s.Stack) {
				t.Errorf("under %+v, got %+v", want, s)
			}
		}
	}

	e.SetProvider(sandbox.Provider{Version: "v1.2.3", Clusters: "pro*,other", ReadOnly: true})
	expectProvider(audit.Provider{
		State: "installed", Stack: sandbox.ProviderStack, Version: "v1.2.3",
		Clusters: []string{"pro*", "other"}, ReadOnly: true, Wired: 3, ShutOut: 2,
	}, "test", "asleep")

	e.deny("cloudformation:DescribeStacks", sandbox.ProviderStack)
	expectProvider(audit.Provider{State: "unknown", Wired: 3})

	e.Inject(nil)
	e.RemoveProvider()
	expectProvider(audit.Provider{State: "missing", Wired: 3}, "prod", "test")
}

func TestCancellingEndsTheAuditAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEstate(t, sandbox.Options{WallClock: true})
		e.fill(10)
		for _, action := range []string{"ecs:ListServices", "cloudformation:DescribeStackResources", "cloudformation:GetTemplate", "ecs:DescribeServices"} {
			e.Fail(action, sandbox.Hang)
			ctx, cancel := context.WithCancel(t.Context())
			start := time.Now()
			time.AfterFunc(time.Second, cancel)
			_, err := audit.Run(ctx, []identity.Profile{{Config: e.Config()}}, audit.Options{})
			if !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
				t.Errorf("%s: got %v after %s", action, err, time.Since(start))
			}
		}
	})
}

func TestTheManualsPolicyIsExactlyTheCallsMade(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.running("refreshed", shop.Refreshed(), 50)
	e.running("wired", shop.Wired(), 50)
	e.running("placed", shop.With("Web.LaunchType = EC2", "Web.PlacementConstraints = [{Type: memberOf, Expression: attribute:a == b}]", "Web.DesiredCount = 0", "Scaling.MinCapacity = 0"), 0)
	e.running("outside", shop.With("Web.TaskDefinition = shop:1"), 50)
	e.deploy("nested", e.nesting("leaf", handoff))
	e.SetSSMValue("/count", "4")
	e.running("stored", shop.With(`Web.DesiredCount = "{{resolve:ssm:/count}}"`), 50)
	e.running("stale", shop.Wired().With("WebDesiredCount.Service.TaskDefinition ="), 50)
	// IAM asks for this beside DescribeStacks, where that names no stack.
	called := []string{"cloudformation:ListStacks"}
	for _, options := range bothWays {
		e.audit(t, options)
		called = append(called, e.Actions()...)
	}
	called = slices.Compact(slices.Sorted(slices.Values(called)))

	policy := testkit.Read(t, "template/cli-policies.yaml")
	allowed := testkit.Template(policy).Get("AuditPolicy.PolicyDocument.Statement").Item(0).Get("Action").Texts()
	if diff := cmp.Diff(allowed, called); diff != "" {
		t.Error(diff)
	}
	onlyReads := regexp.MustCompile(`:(Describe|Get|List)`)
	for _, action := range called {
		if !onlyReads.MatchString(action) {
			t.Errorf("%s is no read", action)
		}
	}
}

func TestEveryCodeIsInTheManual(t *testing.T) {
	for _, code := range checks.AuditCodes() {
		if !strings.Contains(string(testkit.Read(t, "docs/check.md")), "`"+code+"`") {
			t.Errorf("docs/check.md lacks %s", code)
		}
	}
}
