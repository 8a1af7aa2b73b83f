package rehearse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/test/testkit"
)

const (
	webLoses   = "As written, a deploy can take running tasks away from Web."
	webDips    = "As written, a deploy can take tasks away from Web for a moment."
	webKeeps   = "As written, none of these deploys takes tasks away from Web."
	webShrinks = "As written, a replacement or a rename would shrink Web."
	nextPlan   = "Next, run headcount plan to forecast a deploy of your real stack."

	wireWeb = "To protect Web, add Headcount to the template's Transform, or run headcount wire -w FILE."
)

var protected = testkit.Shop.BareMacro()

func expectConclusion(t *testing.T, template testkit.Template, sentences ...string) {
	t.Helper()
	report := run(t, template, rehearse.Options{})
	if diff := cmp.Diff(sentences, report.Conclusion); diff != "" {
		t.Error(diff)
	}
	if !strings.HasSuffix(report.String(), strings.Join(sentences, "\n")+"\n") {
		t.Errorf("the conclusion should end:\n%s", report)
	}
}

func TestFollowingTheAdviceEndsTheLoss(t *testing.T) {
	const settings = "/Metadata.Headcount = "
	set := func(entry string) string {
		return "To protect Web, set " + entry + " in the service's Metadata.Headcount"
	}
	leftOut := testkit.Shop.With("Web.DesiredCount =")
	minimum := testkit.Shop.With(settings + "{OnReplacement: Minimum}")
	optedOut := protected.With(settings + "{Wiring: None}")
	stale := protected.With(settings + "{Wiring: Attribute, Refresh: OnChange}")
	for name, c := range map[string]struct {
		before          testkit.Template
		verdict, remedy string
		followed        testkit.Template
		after           string
	}{
		"macro":          {testkit.Shop, webLoses, wireWeb, protected, webKeeps},
		"wire":           {testkit.Shop, webLoses, wireWeb, testkit.Shop.Protected(), webKeeps},
		"count left out": {leftOut, webShrinks, wireWeb, leftOut.BareMacro(), webKeeps},
		"minimum": {minimum.BareMacro(), webShrinks, set("OnReplacement: Live") + ".",
			minimum.BareMacro().With("Web/Metadata.Headcount.OnReplacement = Live"), webKeeps},
		"minimum in the file": {minimum.Protected(), webShrinks, set("OnReplacement: Live") + " and run headcount wire -w.",
			minimum.Protected().With("Web/Metadata.Headcount.OnReplacement = Live").Protected(), webKeeps},
		"opted out":  {optedOut, webLoses, set("Wiring: Handoff") + ".", optedOut.With("Web/Metadata.Headcount.Wiring = Handoff"), webKeeps},
		"no refresh": {stale, webLoses, set("Refresh: EveryDeploy") + ".", stale.With("Web/Metadata.Headcount.Refresh = EveryDeploy"), webDips},
	} {
		t.Run(name, func(t *testing.T) {
			expectConclusion(t, c.before, c.verdict, c.remedy)
			expectConclusion(t, c.followed, c.after, nextPlan)
		})
	}
}

func TestAdviceIsSaidOnceOfAllThatNeedIt(t *testing.T) {
	const names = "Web0, Web1, Web2, Web3 and 3 more"
	seven := testkit.Shop.Times(7)
	expectLines(t, seven, rehearse.Options{}, strings.Replace(wireWeb, "Web", names, 1))
	expectLines(t, seven.BareMacro(), rehearse.Options{}, "none of these deploys takes tasks away from "+names+".")
}

func TestTheAdviceSaysWhereTheMacroGoes(t *testing.T) {
	source, options := folder{"root.yaml": "Transform: Headcount\nResources: {App: " + stackAt("shop.yaml") + "}", "shop.yaml": string(testkit.Shop)}.save(t)
	expectLines(t, source, options, strings.Replace(wireWeb, "Web", "App/Web in the nested stack's own template", 1))
}

func TestAFailingDeployIsInTheConclusion(t *testing.T) {
	expectLines(t, testkit.Shop.With("Web.InitialDesiredCount = 7"), rehearse.Options{}, "As written, a deploy of Web fails.")
}

func TestAServiceThatNeverScaledOutIsNotCalledSafe(t *testing.T) {
	expectConclusion(t, testkit.Shop.With("Scaling.MaxCapacity = 4"),
		"With these parameters, MaxCapacity leaves Web no room to scale out, so no loss can show.", nextPlan)
}

func TestGoodNewsNamesWhatItDoesNotCover(t *testing.T) {
	const api = "Api = {Type: AWS::ECS::Service, "
	template := protected.With("/Conditions.Never = !Equals [a, b]")
	for _, edit := range []string{
		api + "Properties: {TaskDefinition: 'api:1', DesiredCount: 2, DeploymentController: {Type: CODE_DEPLOY}}}",
		api + "Condition: Never, Properties: {TaskDefinition: 'api:1'}}",
		api + "Properties: !If [Never, {TaskDefinition: 'api:1'}, {TaskDefinition: 'api:2', DesiredCount: 2}]}",
		api + "Properties: {'Fn::Transform': {Name: AWS::Include}}}",
		"Api = {Type: AWS::CloudFormation::Stack, Condition: Never, Properties: {TemplateURL: api.yaml}}",
		"Api = {Type: AWS::ECS::ExpressGatewayService}",
		"Api = {Type: Shop::Ecs::Service::MODULE}",
		"Api = {'Fn::Transform': {Name: AWS::Include}}",
	} {
		expectConclusion(t, template.With(edit), webKeeps, nextPlan, "This says nothing of what was not rehearsed: Api.")
	}
	expectConclusion(t, template.With("Fn::Transform = {Name: AWS::Include}"), webKeeps, nextPlan, "This says nothing of what was not rehearsed: Fn::Transform.")
	expectConclusion(t, template.With(api+"Properties: {SchedulingStrategy: DAEMON}}"), webKeeps, nextPlan)
}

func TestSettingsThatNothingActsOnAreNamed(t *testing.T) {
	asked := testkit.Shop.With("/Metadata.Headcount.Wiring = Handoff")
	for template, want := range map[string]bool{string(asked): true, string(asked.ByMacro()): false} {
		report, err := rehearse.Run([]byte(template), rehearse.Options{})
		if err != nil || strings.Contains(fmt.Sprint(report), "neither the macro nor wire has acted") != want {
			t.Errorf("got %v, %v", report, err)
		}
	}
}

func TestOnlyWhatSomethingScalesIsAtRisk(t *testing.T) {
	expectConclusion(t, plusAPI(testkit.Shop, 2),
		"At risk: 1 of 2 services.",
		webLoses,
		"Not counted as at risk: 1 service with no scalable target here.",
		"If something else scales a service, its table shows what it would lose.",
		wireWeb)
}

func TestAResultThatRestsOnAGuessIsCannotTell(t *testing.T) {
	const giveValues = "Give real values with --parameter-overrides, or run headcount audit on the deployed stack."
	expectConclusion(t, protected.With("Web.DesiredCount = !ImportValue count"),
		"Cannot tell for Web: the result rests on guesses (WebHandoff.InitialDesiredCount).", giveValues, nextPlan)

	limited := testkit.Shop.With("/Parameters.Max.Type = Number", "Scaling.MaxCapacity = !Ref Max")
	expectLines(t, plusAPI(limited, 2), rehearse.Options{},
		"At risk: 0 of 2 services, and perhaps 1 more.", "Cannot tell for Web: the result rests on guesses (Max=100).")
	expectLines(t, limited, rehearse.Options{Parameters: map[string]string{"Max": "30"}}, webLoses)

	// The target may well be for Web, on AWS.
	expectLines(t, testkit.Shop.With("Scaling.ResourceId = !ImportValue id"), rehearse.Options{},
		"Cannot tell for Web: the result rests on guesses (which service Scaling scales).")

	expectLines(t, testkit.Shop.With("Scaling =", "Web.DesiredCount = !ImportValue count"), rehearse.Options{},
		"Not counted as at risk: 1 service with no scalable target here.")
}

func TestAServiceThatTurnsOutToStartAtZeroStartsThereWithHeadcount(t *testing.T) {
	template := testkit.Shop.With("/Parameters.Count = {Type: Number, Default: 2}", "Web.DesiredCount = !Ref Count", "Scaling.MinCapacity = 0")
	expectLines(t, template, rehearse.Options{Parameters: map[string]string{"Count": "0"}}, "create | 0 | 1 | 0", "new image | 0 ! | 100 | 100")
}

func TestACDKServiceIsToldToCallProtect(t *testing.T) {
	expectLines(t, testkit.Shop.With("Web/Metadata = {'aws:cdk:path': Shop/Web/Service}"), rehearse.Options{},
		"To protect Shop/Web/Service, call Headcount.protect(service).")
}
