package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// ranged adds a service that starts at 1, with a task definition and a scalable target of its own.
func ranged(to testkit.Template, id, container string, maximum int) testkit.Template {
	return to.With(
		id+"Task = {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: app, "+container+"}]}}",
		id+" = {Type: AWS::ECS::Service, Properties: {Cluster: prod, DesiredCount: 1, TaskDefinition: !Ref "+id+"Task}}",
		id+"Scaling = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ServiceNamespace: ecs, ScalableDimension: 'ecs:service:DesiredCount'}}",
		id+"Scaling.ResourceId = !Sub 'service/prod/${"+id+".Name}'",
		id+"Scaling.MinCapacity = 1",
		fmt.Sprintf("%sScaling.MaxCapacity = %d", id, maximum))
}

// The CDK puts every image in one repository, so each new service is like each old one.
func TestSeveralNewServicesAreLikeAnOldOne(t *testing.T) {
	asset := func(tag string) string { return "Image: 'assets:" + tag + "'" }
	web := ranged(noServices, "Web", asset("a"), 500)
	site := ranged(noServices, "Site", asset("a"), 500)
	two := ranged(web, "Mail", asset("b"), 200)
	const bothGo = "; Web delete 100>0; Mail delete 1>0"
	scenarios := map[string]scenario{
		"both are renamed": {
			before: two, after: ranged(site, "Post", asset("b"), 200),
			want: "Site create ?>100; Post create ?>100" + bothGo, words: "takes over from Mail, at the count of Web",
		},
		"in the other order": {
			before: two, after: ranged(ranged(noServices, "Post", asset("b"), 200), "Site", asset("a"), 500),
			want: "Post create ?>100; Site create ?>100" + bothGo,
		},
		"and both are released": {
			before: two, after: ranged(ranged(noServices, "Site", asset("c"), 500), "Post", asset("d"), 200),
			want: "Site create ?>100; Post create ?>100" + bothGo,
		},
		"the small one has a small range": {before: two, after: ranged(site, "Post", asset("b"), 5), want: "Site create ?>100; Post create ?>5" + bothGo},
		"the large one has a small range": {
			before: two, after: ranged(ranged(noServices, "Site", asset("a"), 5), "Post", asset("b"), 200),
			want: "Site create ?>5 replacement-drop; Post create ?>100" + bothGo,
		},
		"only one has a successor": {before: two, after: site, want: "Site create ?>100" + bothGo + " service-deleted"},
		"the other is unlike":      {before: two, after: ranged(site, "Post", otherImage, 200), want: "Site create ?>100; Post create ?>1" + bothGo + " service-deleted"},
		"a new cron job":           {before: web, after: ranged(site, "Cron", asset("a")+", Command: [cron]", 1), want: "Site create ?>100; Cron create ?>1; Web delete 100>0"},
		"a new singleton":          {before: web, after: ranged(site, "Cron", asset("b"), 1), want: "Site create ?>100; Cron create ?>1; Web delete 100>0"},
		"the singleton is likelier": {
			before: web, after: ranged(ranged(noServices, "Site", asset("a"), 1), "Cron", asset("a")+", Command: [cron]", 200),
			want: "Site create ?>1 replacement-drop; Cron create ?>100; Web delete 100>0",
		},
	}
	for name, s := range scenarios {
		s.before = s.before.Protected()
		s.after = s.after.Protected()
		t.Run(name, s.run)
	}
}

func TestARenameWhoseHandoffIsSwitchedOff(t *testing.T) {
	before := ranged(noServices, "Web", shopImage, 500).With("WebScaling/Condition = Never")
	after := ranged(noServices, "Site", shopImage, 500).With("SiteScaling/Condition = Never")
	scenario{
		before: before.Protected(), after: after.Protected(),
		want: "Site create ?>1 replacement-drop likely-rename; Web delete 100>0", words: "off, so set DesiredCount to 100",
		remedied: after.With("Site.DesiredCount = 100").Protected(),
	}.run(t)
}

func TestATargetInASiblingFollowsAHiddenName(t *testing.T) {
	const key = "/Parameters.Key = {Type: String, NoEcho: true, Default: '3'}"
	root := siblings.With(key, "App.Parameters.Key = !Ref Key", "Range.Parameters.Key = !Ref Key")
	renamed := apart(hiding.With("Web.ServiceName = !If [Three, web, other]"))
	for _, changeSet := range []bool{false, true} {
		t.Run(fmt.Sprint("change set ", changeSet), scenario{
			before: root, after: root, service: "App/Web", changeSet: changeSet,
			children: apart(hiding), childrenAfter: renamed.with("app", renamed["app"].With(settings+".PreviousLogicalIds = []").ByMacro()),
			then: func(a *testkit.Account) { a.Scale(a.Get("App/Web"), 0) },
			want: "App/Web replace 0>2",
		}.run)
	}
}

func TestAMoveIntoAChildThatLacksTheMacro(t *testing.T) {
	const line = "to keep the count, add Transform: Headcount to the template of nested stack App"
	moved := scenario{
		before: shop.BareMacro(), after: parent.BareMacro(), childrenAfter: children{"app": shop},
		want: "Web delete 100>0; App/Web create ?>4 replacement-drop likely-rename", words: line,
	}
	a := moved.arrange(t)
	p := moved.plan(t, a, moved.after)
	if said := messages(p); strings.Count(said, line) != 2 || strings.Contains(said, "PreviousLogicalIds") {
		t.Fatal(said)
	}
	moved.childrenAfter = children{"app": shop.BareMacro()}
	moved.want = "Web delete 100>0; App/Web create ?>100"
	moved.words = "takes over from Web"
	moved.run(t)
}

func TestAMoveBetweenChildrenNamesTheOldService(t *testing.T) {
	both := parent.With("Next = " + holding("next"))
	empty := testkit.Template("Resources: {Q: {Type: AWS::SQS::Queue}}")
	moved := scenario{
		before: both, after: both.With("App/DependsOn = Next"), service: "App/Web",
		children: children{"app": shop.BareMacro(), "next": empty}, childrenAfter: children{"app": empty, "next": shop},
	}
	const remedy = "set PreviousLogicalIds: [App/Web] in the service's Metadata.Headcount, and add Transform: Headcount to the template of nested stack Next"
	if said := messages(moved.plan(t, moved.arrange(t), moved.after)); !strings.Contains(said, remedy) {
		t.Fatal(said)
	}
	moved.childrenAfter["next"] = shop.With(settings + ".PreviousLogicalIds = [App/Web]").BareMacro()
	moved.want = "Next/Web create ?>100; App/Web delete 100>0"
	moved.run(t)
}

func TestTheStepsOfAMoveToAnotherRootStack(t *testing.T) {
	named := shop.With("Web.ServiceName = web")
	emptied := named.With("Web =", "Scaling =")
	a := testkit.NewAccount(t, sandbox.Options{}).Running(named.Protected(), 100)
	said := messages(forecast(t, a, plan.Deploy{Template: emptied}))
	if !strings.Contains(said, "there with a count of 100 and that as its minimum, under another ServiceName, then remove it here, and last lower") {
		t.Fatal(said)
	}
	there := named.With("Web.ServiceName = next", "Web.DesiredCount = 100", "Cluster.ClusterName = other")
	for _, step := range []sandbox.Deployment{
		{Stack: "other", Template: there.With("Scaling.MinCapacity = 100").Protected()},
		{Template: emptied},
		{Stack: "other", Template: there.Protected()},
	} {
		result := a.Try(step)
		if moved, _ := a.Service("other", "Web"); !result.Succeeded() || moved.Count() != 100 {
			t.Fatalf("%d tasks after %+v", moved.Count(), result)
		}
	}
}
