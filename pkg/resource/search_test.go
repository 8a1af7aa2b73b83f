package resource_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/sandbox"
	"github.com/headcount/headcount/test/testkit"
)

// eachResource runs a test on the shop with OnReplacement: Live, for either resource.
func eachResource(t *testing.T, test func(t *testing.T, live testkit.Template)) {
	for _, wiring := range []string{"Attribute", "Handoff"} {
		t.Run(wiring, func(t *testing.T) {
			test(t, shop.With("Web/Metadata.Headcount = {OnReplacement: Live, Wiring: "+wiring+"}"))
		})
	}
}

// renamed gives the service, its task definition and its target new logical ids.
func renamed(template testkit.Template) testkit.Template {
	return template.Renamed("Web", "Site").Renamed("  Task:", "  Job:").Renamed("Ref Task", "Ref Job").Renamed("  Scaling:", "  Range:")
}

func TestARenamedServiceFindsItsPredecessor(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		for sign, c := range map[string]struct {
			before testkit.Template
			image  string
		}{
			"service name":      {live.With("Web.ServiceName = web"), "other:1"},
			"target group":      {live.With("Web.LoadBalancers = [{TargetGroupArn: 'arn:group', ContainerName: web, ContainerPort: 80}]"), "other:1"},
			"Cloud Map service": {live.With("Web.ServiceRegistries = [{RegistryArn: 'arn:registry'}]"), "other:1"},
			"task family":       {live.With("Task.Family = shop"), "other:1"},
			"image":             {live, "shop:1"},
			"image repository":  {live, "shop:2"},
		} {
			a := running(t, c.before.Wired(), 50)
			old := a.Get("Web")
			answer := a.Succeeds(renamed(c.before.Image(c.image).With("Cluster.ClusterName = next")).Wired()).Answers[0]
			expectAnswer(t, answer, "replace", "50")
			expectWords(t, answer.Data["Reason"], old.Name+", which has the same "+sign+",")
			expectHandedOver(t, a, old, a.Get("Site"), 50)
		}
	})
}

// withOthers adds services that run the given images.
func withOthers(template testkit.Template, images map[string]string) testkit.Template {
	for id, image := range images {
		template = template.With(
			id+"Task = {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: web, Image: '"+image+"'}]}}",
			id+" = {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref "+id+"Task, LaunchType: FARGATE}}")
	}
	return template
}

// A canary or a worker may have the new tag already.
func TestInOneRepositoryTheMostTasksWin(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		stays := map[string]string{"Stays": "shop:1"}
		a := running(t, withOthers(withOthers(live, stays), map[string]string{"Twin": "shop:1", "Older": "shop:0", "Unlike": "other:1"}).Wired(), 50)
		for id, count := range map[string]int{"Twin": 60, "Older": 70, "Unlike": 80, "Stays": 90} {
			a.Scale(a.Get(id), count)
		}
		a.Succeeds(withOthers(renamed(live), stays).Wired())
		a.Expect("Site", 70)
	})
}

func TestAStrongerSignWinsAndALargerServiceIsAWarning(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		both := withOthers(live, map[string]string{"Large": "shop:1"}).
			With("LargeTask.ContainerDefinitions = [{Name: web, Image: 'shop:1', Command: [serve]}]")
		for name, edits := range map[string][]string{
			"target group": {"Web.LoadBalancers = [{TargetGroupArn: 'arn:group'}]"},
			"family":       {"Task.Family = shop"},
			"command":      {"Task.ContainerDefinitions = [{Name: web, Image: 'shop:1', Command: [work]}]"},
		} {
			t.Run(name, func(t *testing.T) {
				a := running(t, both.With(edits...).Wired(), 10)
				large := a.Get("Large")
				a.Scale(large, 80)
				a.Succeeds(renamed(live.With(edits...)).Wired())
				a.Expect("Site", 10)
				expectWords(t, a.Log(), `"level":"WARN","msg":"decision"`, `"passedOver":"`+large.Name+`","passedOverCount":80`)
			})
		}
	})
}

func TestARenameMayChangeItsSidecars(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		a := running(t, live.With("Task.ContainerDefinitions = [{Name: web, Image: 'shop:1'}, {Name: trace, Image: 'xray:3'}]").Wired(), 50)
		a.Succeeds(renamed(live.With("Task.ContainerDefinitions = [{Name: proxy, Image: 'envoy:1'}, {Name: web, Image: 'shop:1'}]")).Wired())
		a.Expect("Site", 50)
	})
}

// ECS refuses a second service with the name, so only the attribute, which answers before that, meets this sign.
func TestAServiceConnectNameIsASignInItsOwnNamespace(t *testing.T) {
	inNamespace := func(name string) testkit.Template {
		return shop.With("Web/Metadata.Headcount = {OnReplacement: Live}",
			"Web.ServiceConnectConfiguration = {Enabled: true, Namespace: "+name+", Services: [{PortName: http}]}")
	}
	for namespace, reason := range map[string]string{"shop": "the same Service Connect name", "other": "The service is new"} {
		a := running(t, inNamespace("shop").Wired(), 50)
		result := a.Try(sandbox.Deployment{Template: renamed(inNamespace(namespace).Image("other:1")).Wired()})
		expectWords(t, result.Answers[0].Data["Reason"], reason)
	}
}

func TestAFoundPredecessorNeverGivesLessThanTheInitialCount(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		a := running(t, live.Wired(), 2)
		expectAnswer(t, a.Succeeds(renamed(live).Wired()).Answers[0], "replace", "4")

		a = running(t, live.Wired(), 2)
		named := renamed(live.With("Web/Metadata.Headcount.PreviousLogicalIds = [OLD]")).Renamed("OLD", "Web")
		expectAnswer(t, a.Succeeds(named.Wired()).Answers[0], "replace", "2")
	})
}

func TestWhatMakesNoSearch(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		for _, edit := range []string{"PreviousLogicalIds = []", "OnReplacement = Minimum", "OnReplacement = Initial"} {
			a := running(t, live.Wired(), 50)
			expectAnswer(t, a.Succeeds(renamed(live.With("Web/Metadata.Headcount." + edit)).Wired()).Answers[0], "create", "4")
			if calls := callsOf(a, "ecs:DescribeTaskDefinition"); len(calls) > 0 {
				t.Errorf("%s: %v", edit, calls)
			}
		}
		callsOfACreate := func(template testkit.Template) []string {
			a := testkit.NewAccount(t, sandbox.Options{})
			a.Succeeds(withOthers(template, map[string]string{"Other": "shop:1"}).Wired())
			return slices.Sorted(slices.Values(a.Actions()))
		}
		if diff := cmp.Diff(callsOfACreate(live.With("Web/Metadata.Headcount.OnReplacement =")), callsOfACreate(live)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnUnlikeServiceIsNoPredecessor(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		a := running(t, live.Wired(), 50)
		expectAnswer(t, a.Succeeds(renamed(live.Image("other:1")).Wired()).Answers[0], "create", "4")
	})
}

func TestAServiceIsFoundAcrossNestedStacks(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		a := testkit.NewAccount(t, sandbox.Options{})
		root := testkit.Template("Resources:\n  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: prod}}\n")
		child := live.With("Cluster =", "Web.Cluster = prod", "Scaling.ResourceId = !Sub service/prod/${Web.Name}").Wired()
		a.Running(live.Wired(), 50)
		old := a.Get("Web")
		for _, move := range []struct {
			template testkit.Template
			id       string
		}{
			{root.With("App = " + a.Nested(child)), "App/Web"},
			{root.With("Outer = " + a.Nested(inChild(a, child))), "Outer/App/Web"},
			{live.Wired(), "Web"},
		} {
			a.Succeeds(move.template)
			expectHandedOver(t, a, old, a.Get(move.id), 50)
			old = a.Get(move.id)
		}
	})
}

func TestASearchThatCannotReadFails(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		a := running(t, live.Wired(), 50)
		before := a.Get("Web")
		a.Fail("ecs:DescribeTaskDefinition", sandbox.Deny)
		expectWords(t, a.RollsBack(sandbox.Deployment{Template: renamed(live).Wired()}).Reason, "ecs:DescribeTaskDefinition", "PreviousLogicalIds: []")
		expectUntouched(t, a, before)
	})
}

func TestThePredecessorsCountIsReadLast(t *testing.T) {
	eachResource(t, func(t *testing.T, live testkit.Template) {
		for slowRead, next := range map[string]testkit.Template{
			"ecs:DescribeTaskDefinition": renamed(live),
			"application-autoscaling:DescribeScalableTargets": renamed(live).With("Site/Metadata.Headcount.OnReplacement = Minimum",
				"Site/Metadata.Headcount.PreviousLogicalIds = [Web]"),
		} {
			a := running(t, live.Wired(), 50)
			old := a.Get("Web")
			a.Inject(func(call sandbox.Call) sandbox.Fault {
				if call.Action == slowRead {
					a.Scale(old, 70)
				}
				return sandbox.NoFault
			})
			a.Succeeds(next.Wired())
			expectWords(t, a.Log(), `"predecessorCount":70`)
		}
	})
}

func TestAServiceWithAShortARNIsNotTakenForItsNamesake(t *testing.T) {
	named := handoff.With("Web.ServiceName = web")
	a := testkit.NewAccount(t, sandbox.Options{ShortARNs: true}).Running(named.Wired(), 50)
	a.Succeeds(renamed(named.With("Cluster.ClusterName = next")).Wired())
	a.Expect("Site", 50)
}

func TestAServiceWithNoTaskDefinitionHidesNoPredecessor(t *testing.T) {
	external := "Api = {Type: AWS::ECS::Service, Properties: {DeploymentController: {Type: EXTERNAL}}}"
	a := running(t, handoff.Wired().With(external), 50)
	a.Succeeds(renamed(handoff).Wired())
	a.Expect("Site", 50)
}
