package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// searchCase is a deploy with a new service, whose count both plan and the Lambda must get right.
type searchCase struct {
	before, after testkit.Template
	live          map[string]int // by path
	counts        map[string]int // after the deploy
	words         string         // in the plan
	findings      string         // their codes
}

func (c searchCase) run(t *testing.T, a *testkit.Account) {
	t.Helper()
	a.Try(sandbox.Deployment{Stack: "base", Template: []byte("Resources: {C: {Type: AWS::ECS::Cluster, Properties: {ClusterName: prod}}}")})
	a.Succeeds(c.before.Wired())
	for path, tasks := range c.live {
		a.Scale(a.Get(path), tasks)
	}
	a.Sleep(time.Minute)
	p := forecast(t, a, plan.Deploy{Template: c.after.Wired()})
	a.Succeeds(c.after.Wired())

	said := messages(p)
	for _, s := range p.Services {
		said += "\n" + s.Path() + ": " + s.Reason
		want, isChecked := c.counts[s.Path()]
		if isChecked && (s.CountAfter == nil || *s.CountAfter != want) {
			t.Errorf("want %s at %d; the forecast is %s", s.Path(), want, summary(p))
		}
	}
	for path, tasks := range c.counts {
		a.Expect(path, tasks)
	}
	if codes(findingsOf(p)) != c.findings || !strings.Contains(said, c.words) {
		t.Errorf("want the findings [%s], and the words %q; got %s", c.findings, c.words, said)
	}
}

// fleet builds templates whose services have one wiring.
type fleet struct{ wiring string }

func eachWiring(t *testing.T, test func(*testing.T, fleet)) {
	for _, wiring := range []string{"Handoff", "Attribute"} {
		t.Run(wiring, func(t *testing.T) { test(t, fleet{wiring}) })
	}
}

var noServices = testkit.Template(`Conditions:
  Always: !Equals [a, a]
  Never: !Equals [a, b]
Resources:
  Queue: {Type: AWS::SQS::Queue}
`)

// add gives a template a service that starts at 4, and scales from 2 to 500.
func (s fleet) add(to testkit.Template, id, container string) testkit.Template {
	return to.With(
		id+"Task = {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: app, "+container+"}]}}",
		id+" = {Type: AWS::ECS::Service, Properties: {Cluster: prod, TaskDefinition: !Ref "+id+"Task, DesiredCount: 4}}",
		id+"/Metadata.Headcount = {Wiring: "+s.wiring+", OnReplacement: Live}",
		id+"Scaling = {Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {ServiceNamespace: ecs, "+
			"ScalableDimension: 'ecs:service:DesiredCount', ResourceId: !Sub 'service/prod/${"+id+".Name}', MinCapacity: 2, MaxCapacity: 500}}")
}

func (s fleet) one(id, container string) testkit.Template { return s.add(noServices, id, container) }

func when(template testkit.Template, id, condition string) testkit.Template {
	return template.With(id+"/Condition = "+condition, id+"Scaling/Condition = "+condition)
}

func listing(template testkit.Template, id, list string) testkit.Template {
	return template.With(id + "/Metadata.Headcount.PreviousLogicalIds = " + list)
}

const (
	shopImage  = "Image: 'shop:1'"
	otherImage = "Image: 'other:1'"
	serves     = shopImage + ", Command: [serve]"
	works      = shopImage + ", Command: [work]"
)

type counts = map[string]int

func runSearches(t *testing.T, cases map[string]searchCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { c.run(t, testkit.NewAccount(t, sandbox.Options{})) })
	}
}

func TestAListEndsTheSearchOnlyWithAServiceThatGoes(t *testing.T) {
	eachWiring(t, func(t *testing.T, s fleet) {
		web := s.one("Web", shopImage)
		site := s.one("Site", shopImage)
		// The target scales one of two services, and wiring lists each as the other's predecessor.
		sharing := func(template testkit.Template, id string) testkit.Template {
			return s.add(template, "Twin", otherImage).With("TwinScaling =",
				id+"Scaling.ResourceId = !If [Always, !Sub 'service/prod/${"+id+".Name}', !Sub 'service/prod/${Twin.Name}']")
		}
		runSearches(t, map[string]searchCase{
			"a typo": {before: web, after: listing(site, "Site", "[Wbe]"), live: counts{"Web": 100}, counts: counts{"Site": 100},
				words: "Site: is new; takes over from Web (same image)"},
			"a path to nowhere": {before: web, after: listing(site, "Site", "[App/Web, Queue/Web]"), live: counts{"Web": 100}, counts: counts{"Site": 100}},
			"a leftover with no tasks": {before: s.add(web, "Old", otherImage).With("OldScaling.MinCapacity = 0"), after: listing(site, "Site", "[Old]"),
				live: counts{"Web": 100, "Old": 0}, counts: counts{"Site": 100}},
			"a twin that is off": {before: sharing(web, "Web").With("Twin/Condition = Never"), after: sharing(site, "Site").With("Twin/Condition = Never"),
				live: counts{"Web": 100}, counts: counts{"Site": 100}},
			"a smaller one that stays": {before: s.add(web, "Twin", otherImage), after: listing(s.add(site, "Twin", otherImage), "Site", "[Twin]"),
				live: counts{"Web": 100, "Twin": 5}, counts: counts{"Site": 100}},
			"a larger one that stays": {before: s.add(web, "Twin", otherImage), after: listing(s.add(site, "Twin", otherImage), "Site", "[Twin]"),
				live: counts{"Web": 10, "Twin": 50}, counts: counts{"Site": 50}, words: "takes over from Web, at the count of Twin (named)"},
			"a smaller one that goes": {before: s.add(web, "Small", otherImage), after: listing(site, "Site", "[Small]"),
				live: counts{"Web": 100, "Small": 5}, counts: counts{"Site": 5}, words: "takes over from Small (named)", findings: "service-deleted"},
			"an empty list": {before: web, after: listing(site, "Site", "[]"), live: counts{"Web": 100}, counts: counts{"Site": 4},
				findings: "replacement-drop likely-rename"},
		})
	})
}

func TestAServiceWithAConditionIsACandidate(t *testing.T) {
	eachWiring(t, func(t *testing.T, s fleet) {
		pair := s.add(s.one("Blue", shopImage), "Green", "Image: 'shop:2'")
		blue := when(when(pair, "Blue", "Always"), "Green", "Never")
		green := when(when(pair, "Blue", "Never"), "Green", "Always")
		withCanary := func(template testkit.Template, id string) testkit.Template {
			return when(s.add(template, "Canary", shopImage), "Canary", "Always").With("CanaryTask.Family = next", id+"Task.Family = next")
		}
		web := s.one("Web", shopImage)
		runSearches(t, map[string]searchCase{
			"blue to green": {before: blue, after: green, live: counts{"Blue": 100}, counts: counts{"Green": 100},
				words: "takes over from Blue (same image repository)"},
			"one that stays hides none that is switched off": {before: withCanary(blue, "Green"), after: withCanary(green, "Green"),
				live: counts{"Blue": 100}, counts: counts{"Green": 100}},
			"nor one that is renamed": {before: withCanary(web, "Canary"), after: withCanary(s.one("Site", shopImage), "Site"),
				live: counts{"Web": 100}, counts: counts{"Site": 100}},
			"plan says that it stays": {before: blue, after: when(blue, "Green", "Always"), live: counts{"Blue": 100}, counts: counts{"Green": 100},
				words: "Green: is new; starts at the count of Blue (same image repository)"},
			"two new ones take nothing from each other": {before: noServices, after: when(blue, "Green", "Always").With("Blue.DesiredCount = 9", "Green/DependsOn = Blue"),
				counts: counts{"Blue": 9, "Green": 4}},
		})

		a := testkit.NewAccount(t, sandbox.Options{})
		stacks := noServices.With("Blue = "+a.Nested(web.Wired()), "Green = "+a.Nested(web.Wired()))
		searchCase{
			before: stacks.With("Blue/Condition = Always", "Green/Condition = Never"),
			after:  stacks.With("Blue/Condition = Never", "Green/Condition = Always"),
			live:   counts{"Blue/Web": 100}, counts: counts{"Green/Web": 100},
		}.run(t, a)
	})
}

func TestWhatAnImageShows(t *testing.T) {
	eachWiring(t, func(t *testing.T, s fleet) {
		const asset = "Image: host/cdk-hnb659fds-container-assets-1-us-east-1:"
		old := func(web, worker string) testkit.Template { return s.add(s.one("Web", web), "Worker", worker) }
		renamed := func(web, worker string) testkit.Template { return s.add(s.one("Site", web), "Jobs", worker) }
		live := counts{"Web": 100, "Worker": 5}
		runSearches(t, map[string]searchCase{
			"another asset of the CDK": {before: s.one("Web", asset+"a"), after: s.one("Site", asset+"b"), live: counts{"Web": 100}, counts: counts{"Site": 100}},
			"both sides state a command": {before: old(serves, works), after: renamed(serves, works), live: live, counts: counts{"Site": 100, "Jobs": 5},
				words: "takes over from Worker (same image and command)"},
			"a command moves into the image": {before: old(serves, shopImage), after: renamed(shopImage, works), live: live, counts: counts{"Site": 100, "Jobs": 100}},
			"the predecessor states none":    {before: old(shopImage, serves), after: s.one("Site", serves), live: live, counts: counts{"Site": 100}},
			"the worker's maximum holds": {before: old(shopImage, works), after: renamed(shopImage, works).With("JobsScaling.MaxCapacity = 10"), live: live,
				counts: counts{"Site": 100, "Jobs": 10}, words: "takes over from Worker, at the count of Web (same image)"},
			"a new singleton": {before: s.one("Web", shopImage), after: s.one("Cron", works).With("CronScaling =", "Cron.DesiredCount = 1"),
				live: counts{"Web": 400}, counts: counts{"Cron": 1}, findings: "service-deleted"},
			"a singleton of the same family": {before: s.one("Cron", works).With("CronScaling =", "CronTask.Family = cron"),
				after: s.one("Timer", works).With("TimerScaling =", "TimerTask.Family = cron"), live: counts{"Cron": 6}, counts: counts{"Timer": 6}},
		})
	})
}

func TestTheRemedyForAMoveBetweenStacksWorks(t *testing.T) {
	eachWiring(t, func(t *testing.T, s fleet) {
		web := s.one("Web", shopImage)
		inStacks := func(a *testkit.Account, api, site testkit.Template) testkit.Template {
			return noServices.With("App = "+a.Nested(noServices.With("Api = "+a.Nested(api.Wired()))), "Site = "+a.Nested(site.Wired()))
		}
		move := func(moved testkit.Template, c searchCase) {
			a := testkit.NewAccount(t, sandbox.Options{})
			c.before = inStacks(a, web, noServices)
			c.after = inStacks(a, noServices, moved)
			c.live = counts{"App/Api/Web": 100}
			c.run(t, a)
		}
		move(web, searchCase{counts: counts{"Site/Web": 4}, findings: "replacement-drop likely-rename", words: "set PreviousLogicalIds: [App/Api/Web] in"})
		move(listing(web, "Web", "[App/Api/Web]"), searchCase{counts: counts{"Site/Web": 100}, words: "takes over from App/Api/Web (named)"})

		// With no search, a service of the root stack must be named too.
		fromRoot := func(moved testkit.Template, c searchCase) {
			a := testkit.NewAccount(t, sandbox.Options{})
			c.before = web
			c.after = noServices.With("Site = " + a.Nested(moved.Wired()))
			c.live = counts{"Web": 100}
			c.run(t, a)
		}
		fromRoot(listing(web, "Web", "[]"), searchCase{counts: counts{"Site/Web": 4}, findings: "replacement-drop likely-rename", words: "set PreviousLogicalIds: [/Web] in"})
		fromRoot(listing(s.one("Web", otherImage), "Web", "[/Web]"), searchCase{counts: counts{"Site/Web": 100}})
	})
}
