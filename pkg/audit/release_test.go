package audit_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/audit"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

const (
	storedParameter  = "/Parameters.Value = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /value}"
	refreshParameter = "/Parameters.Value = {Type: 'AWS::SSM::Parameter::Value<String>', Default: /headcount/refresh}"
	storedReference  = `"{{resolve:ssm:/value}}"`
)

// release is a stack whose service runs 50 tasks, with what the audit says of it and what a release then does.
type release struct {
	template     testkit.Template
	child        testkit.Template // if set, the nested stack App, which is given the parameter Value
	stored, next string           // /value at the last deploy, and now
	want         string
	after        int
}

func (r release) check(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	path := "Web"
	if r.child != nil {
		path = "App/Web"
	}
	deploy := func(image string) {
		template := r.template.Renamed("shop:1", image)
		if r.child != nil {
			child := r.child.Renamed("shop:1", image).With("/Parameters.Value = {Type: String}")
			template = e.nesting(image, child).With("App.Parameters = {Value: !Ref Value}", "/Parameters = "+string(template.Get("/Parameters").JSON()))
		}
		e.deploy("shop", template)
	}
	e.SetSSMValue("/value", r.stored)
	deploy("shop:1")
	e.Scale(e.service("shop", path), 50)
	e.Sleep(time.Minute)
	e.SetSSMValue("/value", r.next)

	expect(t, e.audit(t, audit.Options{}), "shop "+path+" "+r.want)
	deploy("shop:2")
	service, _ := e.Service("shop", path)
	after := 0
	if service.ARN != "" {
		after = service.Count()
	}
	if after != r.after {
		t.Errorf("the release left %d tasks, want %d", after, r.after)
	}
}

func TestValuesThatEachDeployReadsAnew(t *testing.T) {
	stored := shop.With(storedParameter)
	inStoredCluster := leftOut.With(storedParameter, "Web.Cluster = !Ref Value", "Scaling.ResourceId = !Sub service/${Value}/${Web.Name}")
	switchable := leftOut.With(storedParameter, "/Resources.Scaling =", "/Conditions.IsOn = !Equals [!Ref Value, up]", "Web/Condition = IsOn")
	for name, release := range map[string]release{
		"a count": {
			template: stored.With("Web.DesiredCount = !Ref Value"), stored: "50", next: "3",
			want: "fixed 2-100 50>3 count-reset", after: 3,
		},
		"a count that a parent passes down": {
			template: stored, child: shop.With("Web.DesiredCount = !Ref Value"), stored: "50", next: "3",
			want: "fixed 2-100 50>3 count-reset", after: 3,
		},
		"a maximum": {
			template: leftOut.With(storedParameter, "Scaling.MaxCapacity = !Ref Value"), stored: "100", next: "10",
			want: "left-out 2-100 50>10 count-reset", after: 10,
		},
		"a maximum that still leaves room": {
			template: leftOut.With(storedParameter, "Scaling.MaxCapacity = !Ref Value"), stored: "100", next: "60",
			want: "left-out 2-100 50>50", after: 50,
		},
		"a maximum by dynamic reference": {
			template: leftOut.With("Scaling.MaxCapacity = " + storedReference), stored: "100", next: "10",
			want: "left-out 2-100 50>? possible-reset", after: 10,
		},
		"a cluster": {
			template: inStoredCluster, stored: "prod", next: "other",
			want: "left-out 2-100 50>2 count-reset", after: 2,
		},
		"a cluster by dynamic reference": {
			template: leftOut.With("/Resources.Scaling =", "Web.Cluster = "+storedReference), stored: "prod", next: "other",
			want: "left-out ?-? 50>? possible-reset", after: 1,
		},
		"a service's condition": {
			template: switchable, stored: "up", next: "down",
			want: "left-out ?-? 50>0 count-reset", after: 0,
		},
	} {
		t.Run(name, release.check)
	}
}

func TestANestedStackThatTheNextDeploySwitchesOff(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.SetSSMValue("/value", "up")
	e.deploy("shop", e.nesting("leaf", leftOut).With(storedParameter, "/Conditions.IsOn = !Equals [!Ref Value, up]", "App/Condition = IsOn"))
	e.SetSSMValue("/value", "down")
	expect(t, e.audit(t, audit.Options{}), "shop App/Web left-out 2-100 2>0 count-reset")
}

func TestADeniedValueMattersOnlyWhereItReachesACount(t *testing.T) {
	e := newEstate(t, sandbox.Options{})
	e.SetSSMValue("/value", "100")
	e.running("capped", leftOut.With(storedParameter, "Scaling.MaxCapacity = !Ref Value"), 50)
	e.running("tagged", leftOut.With(storedParameter, "Web.Tags = [{Key: build, Value: !Ref Value}]"), 50)
	e.running("refreshed", shop.Refreshed(), 50)
	e.Fail("ssm:GetParameter", sandbox.Deny)
	report := e.audit(t, audit.Options{})
	expect(t, report, "capped Web left-out 2-100 50>? possible-reset", "refreshed Web attribute 2-100 50>50", "tagged Web left-out 2-100 50>50")
	if message := report.Services[0].Findings[0].Message; !strings.Contains(message, "ssm:GetParameter") {
		t.Errorf("got %s", message)
	}
}

func TestWhatWakesAnAttribute(t *testing.T) {
	const stale = "attribute 2-100 50>4 count-reset stale-copy no-refresh"
	withoutCopy := shop.Wired().With("WebDesiredCount.Service =")
	byValue := withoutCopy.With("WebDesiredCount.Refresh = !Ref Value")
	for name, release := range map[string]release{
		"the provider's parameter": {
			template: byValue.With(refreshParameter),
			want:     "attribute 2-100 50>50", after: 50,
		},
		"the provider's parameter, passed down": {
			template: shop.With(refreshParameter), child: byValue,
			want: "attribute 2-100 50>50", after: 50,
		},
		"its name as plain text": {
			template: byValue.With("/Parameters.Value = {Type: String, Default: /headcount/refresh}"),
			want:     stale, after: 4,
		},
		"a part of the task definition's name that stays": {
			template: byValue.With("/Parameters.Value = {Type: String, Default: prod}", "Web.TaskDefinition = !Sub ${Value}-shop:1"),
			want:     stale, after: 4,
		},
		"a copy that spells the task definition another way": {
			template: shop.Wired().With("WebDesiredCount.Service.TaskDefinition = !GetAtt Task.TaskDefinitionArn"),
			want:     "attribute 2-100 50>50 no-refresh", after: 50,
		},
		"a Refresh that the macro leaves alone": {
			template: shop.Wired().With("WebDesiredCount.Refresh = v1", "Web/Metadata.Headcount.Refresh = OnChange").ByMacro(),
			want:     "attribute 2-100 50>50 no-refresh", after: 50,
		},
	} {
		t.Run(name, release.check)
	}
}

func TestPropertiesUnderAHiddenCondition(t *testing.T) {
	properties := shop.Get("Web/Properties")
	e := newEstate(t, sandbox.Options{})
	e.running("shop", shop.With(
		"/Parameters.Stage = {Type: String, NoEcho: true, Default: prod}",
		"/Conditions.IsProd = !Equals [!Ref Stage, prod]",
		"Web/Properties = !If [IsProd, "+string(properties.JSON())+", "+string(properties.With("DesiredCount", nil).JSON())+"]",
	), 50)
	web := e.audit(t, audit.Options{}).Services[0]
	if web.Wiring != "fixed" || web.CountAfter != nil || len(web.Findings) != 1 || web.Findings[0].Code != "possible-reset" {
		t.Errorf("got %+v", web)
	}
}

func TestRolloutsSettingsAndAcceptances(t *testing.T) {
	half := leftOut.With("Web.DeploymentConfiguration.MinimumHealthyPercent = 50")
	const languages = "/Transform = AWS::LanguageExtensions"
	e := newEstate(t, sandbox.Options{})
	e.running("half", half, 50)
	e.running("accepted", half.With("/Metadata.HeadcountAccept.Web = [rollout-dip]"), 50)
	e.running("forgotten", leftOut.With("/Metadata.Headcount.Wiring = Handoff"), 50)
	e.running("filled-in", shop.Refreshed().With(languages), 50)
	e.running("hard-coded", shop.Wired().With(languages, "WebDesiredCount.Refresh = headcount-refresh-1"), 50)
	report := e.audit(t, audit.Options{})
	expect(t, report,
		"forgotten Web left-out 2-100 50>50 settings-unused",
		"half Web left-out 2-100 50>50 rollout-dip",
		"hard-coded Web attribute 2-100 50>50 no-refresh",
		"accepted Web left-out 2-100 50>50 rollout-dip",
		"filled-in Web attribute 2-100 50>50",
	)
	if report.Services[1].Findings[0].Accepted || !report.Services[3].Findings[0].Accepted {
		t.Errorf("got %+v", report.Services)
	}
}
