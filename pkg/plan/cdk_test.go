package plan_test

import (
	"regexp"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// byCDK marks a template's resources as the CDK does.
func byCDK(t testkit.Template) testkit.Template {
	var edits []string
	for _, resource := range t.Get("/Resources").Fields() {
		edits = append(edits, resource.Key+"/Metadata.aws:cdk:path = Shop/"+resource.Key)
	}
	return t.With(edits...)
}

var templateEdits = regexp.MustCompile(`headcount wire|Transform|HeadcountAccept|DeploymentConfiguration$`)

// speaksCDK requires that no remedy edits a template, which the next synthesis would overwrite.
func speaksCDK(t testkit.T, p plan.Plan) {
	for _, f := range findingsOf(p) {
		if templateEdits.MatchString(f.Message) {
			t.Fatalf("a CDK app was told: %s", f.Message)
		}
	}
}

func TestRemediesSpeakCDK(t *testing.T) {
	const reset = "Web update 100>4 count-reset unguarded-rollback?"
	app := byCDK(shop)
	protected := protect(app, "Web")
	half := protected.With(percentages(50, 200))
	parked := app.With("Web.DesiredCount = 0")
	small := protect(app, "Web", "OnReplacement = Minimum")
	forgotten := byCDK(leftOut).With("/Metadata.Headcount.Wiring = Handoff")
	tags := map[string]string{"a": "b"}
	for name, s := range map[string]scenario{
		"a fixed count":    {before: app, after: app.With(newImage), want: reset, words: "call Headcount.protect(service), or call Headcount.release(service)"},
		"protect goes":     {before: protected, after: app, want: "Web update 100>4 count-reset", words: "Headcount.release(service)"},
		"a replacement":    {before: app, after: app.With(newName), want: "Web replace 100>4 replacement-drop", words: "call Headcount.protect(service);"},
		"that starts low":  {before: small, after: small.With(newName), want: "Web replace 100>2 replacement-drop?", words: "{ onReplacement: OnReplacement.LIVE }), with any other"},
		"a rename":         {before: app, after: app.Renamed("Web", "Site"), want: "Site create ?>4 replacement-drop likely-rename; Web delete 100>0", words: `{ previousLogicalIds: ["Web"] }`},
		"an ignored edit":  {before: protected, live: 5, after: protect(app.With("Web.DesiredCount = 8"), "Web", "OnCountEdit = Keep"), want: "Web none 5>5 count-edit-ignored", words: "OnCountEdit.APPLY"},
		"a range":          {before: protected, after: protect(app.With("Scaling.MaxCapacity = 9"), "Web"), want: "Web none 100>9 range-cut"},
		"the CDK's 50%":    {before: half, after: half.With(newImage), want: "Web update 100>100 rollout-dip", words: "minHealthyPercent: 100"},
		"a deletion":       {before: app, after: app.With("Web =", "Scaling ="), want: "Web delete 100>0 service-deleted", words: `call Headcount.accept(stack, "Web", "service-deleted")`},
		"a count of 0":     {before: parked, after: parked.With(newImage), want: "Web update 100>0 count-reset unguarded-rollback? stopped", words: "call Headcount.protect(service)"},
		"unused settings":  {before: forgotten, after: forgotten, want: "Web none 100>100 settings-unused", words: "into a call of Headcount.protect"},
		"its own resource": {before: app.Wired(), after: app.Wired(), tags: tags, want: "Web update 100>4 count-reset stale-copy unguarded-rollback", words: "take WebDesiredCount out of the app"},
		// protect refuses a stack that has the macro.
		"with the macro": {before: app.ByMacro(), after: app.With(newName).ByMacro(), want: "Web replace 100>2 replacement-drop", words: "in the service's Metadata.Headcount;"},
	} {
		t.Run(name, func(t *testing.T) {
			s.run(t)
			speaksCDK(t, s.plan(t, s.arrange(t), s.after))
		})
	}
}

func TestIgnoringByConstructPath(t *testing.T) {
	a := testkit.NewAccount(t, sandbox.Options{})
	a.Succeeds(shop.Times(2))
	p := forecast(t, a, plan.Deploy{Template: byCDK(shop.Times(2))})
	p.Ignore("fixed-count:Shop/Web1")
	if got := summary(p); got != "Web0 none 4>4 fixed-count; Web1 none 4>4" {
		t.Errorf("got %s", got)
	}
}

// The CDK keeps all of an account's images in one repository.
func TestTheAssetRepositoryIsLikeAnyOther(t *testing.T) {
	running := func(repository, tag string) testkit.Template {
		return protect(byCDK(shop.Image("host/"+repository+":"+tag)), "Web")
	}
	another := func(repository string) testkit.Template {
		return running(repository, "2").Renamed("Web", "Mail").Renamed("  Task:", "  Job:").Renamed("Ref Task", "Ref Job").Renamed("  Scaling:", "  Bounds:")
	}
	const assets = "cdk-hnb659fds-container-assets-1-us-east-1"
	runAll(t, map[string]scenario{
		"assets":     {before: running(assets, "1"), after: another(assets), want: "Mail create ?>100; Web delete 100>0", words: "takes over from Web (same image repository)"},
		"the shop's": {before: running("shop", "1"), after: another("shop"), want: "Mail create ?>100; Web delete 100>0"},
	})
}
